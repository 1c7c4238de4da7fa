import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import counterplay as cp
from counterplay.explorer.page import offline_page


@pytest.fixture(scope="module")
def heist(tmp_path_factory):
    episode = cp.compile("heist").run(policy="random", seed=1)
    path = tmp_path_factory.mktemp("pages") / "heist.html"
    path.write_text(offline_page(episode, episode.counterfactual(["pacer#0.alive=false@10"])), "utf-8")
    return path.as_uri()


def one(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector, read="each.getAttribute('aria-label') ?? each.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(each => {read})"
    return browser.execute_script(script, selector)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def wait_for(browser, selector, text):
    WebDriverWait(browser, 30, 0.05).until(lambda _: any(text in each for each in texts(browser, selector)))


def test_a_rule_an_edge_and_a_sprite_light_up_their_counterparts(visit, heist):
    browser = visit(heist)
    one(browser, '[data-line="17"]').click()
    assert "guard → avatar" in texts(browser, "#overview .lit")
    assert "gem → avatar" not in texts(browser, "#overview .lit")
    assert {"line 17" in each for each in texts(browser, "#steps .lit")} == {True}
    assert set(texts(browser, "#legend .lit")) == {"avatar", "pacer", "sentry"}
    one(browser, "#show-variables").click()
    assert any(
        each.startswith("pacer.position → avatar.alive (line 17)") for each in texts(browser, "#slices g")
    )

    one(browser, "#show-types").click()
    browser.execute_script("arguments[0].focus()", one(browser, '#overview [aria-label="gem → avatar"]'))
    press(browser, Keys.ENTER)
    assert texts(browser, "#lines .lit .number") == ["15"]

    board = one(browser, "canvas")
    model = cp.compile("heist")
    van = next(each for each in model.run().states[0].sprites if each.type == "van")
    cell = board.size["width"] / model.level.width
    offset = [
        (at + 0.5) * cell - side / 2
        for at, side in zip(van.position, (board.size["width"], board.size["height"]), strict=True)
    ]
    ActionChains(browser).move_to_element_with_offset(board, *offset).click().perform()
    assert one(browser, "#selection").text.startswith("van#0: van at")
    assert texts(browser, "#lines .lit .number") == ["4", "16", "20", "27"]


def test_scrubbing_marks_where_the_worlds_differ(visit, heist):
    browser = visit(heist)
    pictures = "return [...document.querySelectorAll('canvas')].map(each => each.toDataURL())"
    one(browser, "#scrub").send_keys(Keys.ARROW_RIGHT * 9)
    assert one(browser, "#tick").text == "tick 9 of 30, 0 differ"
    assert len(set(browser.execute_script(pictures))) == 1
    press(browser, "]")
    assert one(browser, "#tick").text == "tick 10 of 30, 1 differs"
    assert len(set(browser.execute_script(pictures))) == 2
    press(browser, Keys.END)
    assert ["lost" in each for each in texts(browser, ".status")] == [True, False]
    press(browser, "[", "[", "p")
    wait_for(browser, "#tick", "tick 30")


def test_an_event_shows_its_why_and_leads_to_its_rule(visit, heist):
    browser = visit(heist)
    step = browser.find_element("xpath", "//details[@open]/button[contains(., 'pacer#0 touched avatar#0')]")
    step.click()
    assert texts(browser, "#lines .lit .number") == ["17"]
    assert one(browser, "#tick").text.startswith("tick 30")


def test_the_page_fits_a_laptop_and_every_panel_is_a_few_tabs_away(visit, heist):
    browser = visit(heist)
    assert texts(browser, "html", "each.scrollWidth <= innerWidth && each.scrollHeight <= innerHeight") == [
        True
    ]
    reached = set()
    for _ in range(32):
        press(browser, Keys.TAB)
        reached.add(browser.execute_script("return document.activeElement.closest('section')?.id"))
    assert reached >= {"play", "source", "why", "graph", "equations"}
    one(browser, '[data-line="1"]').send_keys(Keys.ARROW_DOWN * 3, Keys.ENTER)
    assert texts(browser, "#lines .lit .number") == ["4"]


def test_playing_and_intervening_live(visit, serve):
    model = cp.compile("heist").with_level_text("wwwwwww\nwA***Vw\nwwwwwww")
    browser = visit(serve(model.run()).url)
    press(browser, Keys.ARROW_RIGHT * 4)
    wait_for(browser, ".status", "won at tick 4")

    one(browser, "#do").send_keys("gem#9.alive=false@0", Keys.ENTER)
    wait_for(browser, "#problem", "only gem#0 to gem#2")
    one(browser, "#do").clear()
    one(browser, "#do").send_keys("gem#1.alive=false@1", Keys.ENTER)
    wait_for(browser, "#parting", "The worlds part at tick 1")
    assert browser.switch_to.active_element == one(browser, "canvas")
    assert texts(browser, ".status") == ["score 8 · after RIGHT · won at tick 4", "score 2 · after RIGHT"]

    browser.find_element("xpath", "//summary[contains(., 'why not won')]").click()
    wait_for(browser, "#events", "avatar#0.resource.gem was 2, and had to be at least 3")

    one(browser, "canvas").send_keys("[", "[", Keys.ARROW_LEFT)
    wait_for(browser, ".status", "score 2 · after LEFT")
    assert one(browser, "#tick").text.startswith("tick 3 of 3")


HOSTILE = "<script<!--<img&amp;&nothing;\"'\\N"
COMMENT = "</script><img src=x onerror=alert(1)><!-- {{ 7 * 7 }}"


def test_markup_stays_text(visit, tmp_path):
    text = cp.compile("paper").game.text.replace("enemy", HOSTILE).replace("# The", f"# {COMMENT}")
    episode = cp.compile_text(text, "wwwww\nwAegw\nwwwww").run(
        ["RIGHT"], do=[f"{HOSTILE}#0.position=2,1@0.."]
    )
    (tmp_path / "page.html").write_text(offline_page(episode), "utf-8")
    browser = visit((tmp_path / "page.html").as_uri())
    one(browser, '[data-line="11"]').click()
    assert f"{HOSTILE} → avatar" in texts(browser, "#overview .lit")
    one(browser, "#show-variables").click()
    assert COMMENT in texts(browser, "#lines .text")[0]
    for panel in ("header", "#legend", "#events", "#steps", "#slices text", "#overview text"):
        assert any(HOSTILE in each for each in texts(browser, panel, "each.textContent")), panel
    assert len(browser.find_elements("css selector", "script")) == 2
    assert not browser.find_elements("css selector", "[onerror], [onload], img:not([src^='data:'])")
