import pytest
from selenium.webdriver import Keys

import counterplay as cp
from counterplay.explorer.page import offline_page


@pytest.fixture(scope="module")
def heist(tmp_path_factory):
    episode = cp.compile("heist").run(policy="random", seed=1)
    path = tmp_path_factory.mktemp("pages") / "heist.html"
    path.write_text(offline_page(episode, episode.counterfactual(["pacer#0.alive=false@10"])), "utf-8")
    return path.as_uri()


def test_a_rule_an_edge_and_a_sprite_light_up_their_counterparts(visit, heist):
    page = visit(heist)
    page.click('[data-line="17"]')
    assert "guard → avatar" in page.texts("#overview .lit")
    assert "gem → avatar" not in page.texts("#overview .lit")
    assert {"line 17" in each for each in page.texts("#steps .lit")} == {True}
    assert set(page.texts("#legend .lit")) == {"avatar", "pacer", "sentry"}
    page.click("#show-slices")
    page.wait_for("#slices g", "pacer.position → avatar.alive (line 17)")

    page.click("#show-overview")
    page.until(lambda: page.texts("#overview .lit"))
    page.browser.execute_script("""document.querySelector('[aria-label="gem → avatar"]').focus()""")
    page.press(Keys.ENTER)
    assert page.texts("#lines .lit .number") == ["15"]

    page.click_cell("canvas", 1, 5, columns=11)
    assert page.one("#selection").text.startswith("van#0: van at (1,5)")
    assert page.texts("#lines .lit .number") == ["4", "16", "20", "27"]


def test_an_inner_types_line_selects_the_equations_of_its_descendants(visit, heist):
    page = visit(heist)
    page.click('[data-line="6"]')
    assert page.texts("#lines .lit .number") == ["6", "7", "8"]
    for name in ("pacer", "sentry"):
        assert any(f"{name} updates" in each for each in page.texts("#steps .lit"))


def test_scrubbing_marks_where_the_worlds_differ(visit, heist):
    page = visit(heist)
    page.one("#scrub").send_keys(Keys.HOME, Keys.ARROW_RIGHT * 9)
    assert page.one("#tick").text == "tick 9 of 30, 0 differ"
    page.until(lambda: len(set(page.pictures)) == 1)
    page.press("]")
    assert page.one("#tick").text == "tick 10 of 30, 1 differs"
    assert len(set(page.pictures)) == 2
    assert page.one("#marks").text == "differs only in the other world"
    page.press(Keys.END)
    assert ["lost" in each for each in page.statuses] == [True, False]
    page.press("[", "[", "p")
    page.wait_for("#tick", "tick 30")


def test_an_event_shows_its_why_and_leads_to_its_rule(visit, heist):
    page = visit(heist)
    page.choose("answer", "pacer#0 touched wall#22")
    assert page.texts("#lines .lit .number") == ["13"]
    assert page.one("#tick").text.startswith("tick 14")


def test_the_mistake_is_marked_and_the_remedy_wins(visit, heist):
    page = visit(heist)
    assert [each.partition(",")[0] for each in page.texts("#chance .mistake")] == ["tick 29: UP"]
    page.click("#remedy")
    page.press("p")
    page.one("#scrub").send_keys(Keys.END)
    assert [each.split()[0] for each in page.statuses] == ["lost", "won"]
    page.click("#remedy")
    assert page.texts("#made code") == ["pacer#0.alive=false@10"]


def test_every_panel_is_a_few_tabs_away(visit, heist):
    page, reached = visit(heist), set()
    assert page.flaws == []
    for _ in range(32):
        page.press(Keys.TAB)
        reached.add(page.browser.execute_script("return document.activeElement.closest('section')?.id"))
    assert reached >= {"play", "source", "why", "graph", "equations"}
    page.one('[data-line="1"]').send_keys(Keys.ARROW_DOWN * 3, Keys.ENTER)
    assert page.texts("#lines .lit .number") == ["4"]


HOSTILE = "<script<!--<img&amp;&nothing;\"'\\N"
COMMENT = "</script><img src=x onerror=alert(1)><!-- {{ 7 * 7 }}"


def test_markup_stays_text(visit, tmp_path):
    text = cp.compile("paper").game.text.replace("enemy", HOSTILE).replace("# The", f"# {COMMENT}")
    episode = cp.compile_text(text, "wwwww\nwAegw\nwwwww").run(
        ["RIGHT"], do=[f"{HOSTILE}#0.position=2,1@0.."]
    )
    (tmp_path / "page.html").write_text(offline_page(episode), "utf-8")
    page = visit((tmp_path / "page.html").as_uri())
    page.click('[data-line="11"]')
    assert f"{HOSTILE} → avatar" in page.texts("#overview .lit")
    page.click("#show-slices")
    page.wait_for("#slices text", HOSTILE)
    assert COMMENT in page.texts("#lines .comment")[0]
    for panel in ("header", "#legend", "#answer", "#steps", "#overview text"):
        assert any(HOSTILE in each for each in page.texts(panel, "each.textContent")), panel
    assert len(page.texts("script")) == 2
    assert not page.texts("[onerror], [onload], img:not([src^='data:'])")
