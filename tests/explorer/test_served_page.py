"""The workbench in a browser."""

import pytest
from selenium.webdriver import Keys

import counterplay as cp

LEFT, RIGHT, DOWN = Keys.ARROW_LEFT, Keys.ARROW_RIGHT, Keys.ARROW_DOWN


@pytest.fixture
def page(visit, served_heist):
    return visit(served_heist.url)


def lose(page):
    """The pacer catches the avatar, and two more keys are pressed."""
    page.press(RIGHT * 8, DOWN * 2, LEFT * 3)
    assert page.statuses[0].startswith("lost")
    return int(page.statuses[0].split()[3])


def test_a_game_survives_a_reload_and_can_be_undone(page):
    page.press(RIGHT * 3, LEFT)
    page.enter("#do", "avatar#0.position = (1, 5)")
    page.press(RIGHT)
    shown = page.statuses, page.texts("#moves button"), page.texts("#made code")
    assert shown[1:] == (
        ["RIGHT*3 from tick 0", "LEFT from tick 3", "RIGHT from tick 4"],
        ["avatar#0.position=1,5@4"],
    )

    page.reload()
    assert (page.statuses, page.texts("#moves button"), page.texts("#made code")) == shown
    page.click("#undo")
    assert page.one("#tick").text == "tick 4 of 4, 1 differs"
    page.click("#undo")
    assert (len(page.statuses), page.texts("#made code")) == (1, [])
    page.click("#redo")
    assert page.texts("#made code") == shown[2]


def test_a_move_from_an_earlier_state_is_announced_and_can_be_taken_back(page):
    page.press(RIGHT * 3)
    page.enter("#do", "gem#0.alive=false@1")
    page.click("[data-key=parting]")
    page.wait_for("#answer h3")
    assert (page.one("#answer h3").text, page.one("#tick").text[:11]) == (
        "The worlds part at tick 1",
        "tick 3 of 3",
    )
    page.press("[", "[")
    assert "replaces the 2 moves" in page.one("#notice").text
    page.press(LEFT)
    assert page.texts("#moves button") == ["RIGHT from tick 0", "LEFT from tick 1"]
    page.one("#worlds canvas").send_keys(Keys.CONTROL, "z")
    page.settle()
    assert page.texts("#moves button") == ["RIGHT*3 from tick 0"]


def test_interventions_wait_for_their_tick_and_faults_show_where_they_were_typed(page):
    page.enter("#do", "gem#9.alive=false")
    assert "only gem#0 to gem#2" in page.one("#play-problem").text
    page.enter("#do", "outcome=won@2")
    assert page.texts("#made .chip .quiet") == ["waits for tick 2"]
    page.one("#do").send_keys("half typ")
    page.one("#worlds canvas").send_keys(RIGHT * 2)
    page.settle()
    assert page.statuses == ["score 0 · after RIGHT", "won, but not over · score 0 · after RIGHT"]
    assert page.one("#do").get_property("value") == "half typ"

    page.enter("#question", "avatar.position")
    page.wait_for("#answer .step", "moved from (2,1) to (3,1)")
    page.enter("#question", "ogre.alive")
    page.wait_for("#answer .problem", "ogre")
    assert not page.texts("#answer .step")


def test_a_loss_is_explained_blamed_and_remedied(page):
    page.enter("#do", "gem#0.alive=false")
    end = lose(page)
    assert "The game is over" in page.one("#notice").text
    assert page.one("#tick").text.startswith(f"tick {end} of {end},")

    page.wait_for("#answer .cause")
    explanation = page.one("#answer").text
    page.press("[" * 5)
    page.choose("answer", "pacer#0: with")
    assert page.texts("#made code") == ["gem#0.alive=false@0", f"trying pacer#0.alive=false@{end - 1}"]
    assert page.one("#answer").text == explanation
    assert [each.startswith("lost") for each in page.statuses] == [True, False]
    page.press(DOWN)
    assert page.texts("#moves .beyond") == [f"DOWN from tick {end}, in the second world alone"]

    page.wait_for("#chance .mistake", "cost 100%")
    page.click("#remedy")
    page.press("p")
    page.one("#scrub").send_keys(Keys.END)
    assert [each.split()[0] for each in page.statuses] == ["lost", "won"]


def test_downloads_hold_what_was_played(page, visit, tmp_path, served_heist):
    page.press(RIGHT * 2, LEFT)
    page.enter("#do", "gem#0.alive=false@1")
    factual = cp.load_episode(page.download("#save-episode", tmp_path / "heist.json"))
    other = cp.load_episode(page.download("#save-other", tmp_path / "heist-other.json"))
    assert factual.states == cp.compile("heist").run(["RIGHT", "RIGHT", "LEFT"]).states
    assert other.states == factual.counterfactual(["gem#0.alive=false@1"]).states

    statuses, saved = page.statuses, page.download("#save-page", tmp_path / "heist.html")
    assert served_heist.token not in saved.read_text("utf-8")
    assert visit(saved.as_uri()).statuses == statuses


def test_an_edit_with_an_error_and_its_mending(page, tmp_path):
    lose(page)
    page.retype("avatar guard > killSprite", "avatar guard > stepBak")
    page.wait_for("#faults .error", "Line 17: unknown effect stepBak")
    assert page.texts(
        "#backdrop .error", "[each.dataset.number, each.querySelector('mark').textContent]"
    ) == [["17", "stepBak"]]
    assert len(page.statuses) == 1

    page.reload()
    page.wait_for("#faults .error", "stepBak")
    page.retype("stepBak", "stepBack")
    page.wait_for("#worlds figure b", "New rules")
    assert [each.startswith("lost") for each in page.statuses] == [True, False]
    assert not page.texts("#faults .error")
    assert any("avatar guard > stepBack" in each for each in page.texts("#steps .quiet"))
    assert page.texts('#overview [aria-label="guard → avatar"]', "each.classList.contains('moves')") == [True]
    edited = page.download("#save-game", tmp_path / "heist.txt").read_text("utf-8")
    assert edited == cp.compile("heist").game.text.replace("guard > killSprite", "guard > stepBack")

    page.click("#discard")
    assert "guard > killSprite" in page.one("#game-text").get_property("value")
    assert len(page.statuses) == 1


def test_an_edit_takes_away_the_answers_about_the_old_rules(page):
    lose(page)
    page.wait_for("#answer h3", "lost at tick")
    page.wait_for("#chance-title b", "0%")
    page.retype("avatar guard > killSprite", "avatar guard > stepBack")
    page.wait_for("#judge")
    assert not page.texts("#answer h3, #chance-title b")


def test_the_witness_wins_and_a_level_painted_shut_is_repaired(page):
    page.click("#witness")
    page.press("p")
    page.one("#scrub").send_keys(Keys.END)
    assert page.statuses[0].startswith("won")

    page.click("#show-painter")
    page.click("#palette [data-character=w]")
    for column, row in ((1, 4), (2, 5)):
        page.click_cell("#cells", column, row, columns=11)
    page.wait_for("#verdict b", "cannot be won")
    assert page.texts("#worlds figure b") == ["Old level", "New level"]
    assert page.one("#level-text").get_property("value").split("\n")[4:6] == ["wwwww www w", "wVw      *w"]

    page.click("#repair")
    page.wait_for("#verdict b", "can be won")
    page.wait_for("#answer h3", "The repair")
    page.press("p")
    page.one("#scrub").send_keys(Keys.END)
    assert [each.startswith("won") for each in page.statuses] == [False, True]
    mended = page.one("#level-text").get_property("value")
    assert mended.count("w") == cp.compile("heist").level.text.count("w") + 1


def test_a_parameter_is_a_control(page):
    page.press("." * 4)
    page.click("#show-controls")
    page.enter('#controls [data-target="guard.cooldown"]:not([type])', "4")
    assert (page.texts("#made code"), page.one("#tick").text) == (
        ["guard.cooldown=4@0.."],
        "tick 4 of 4, 2 differ",
    )
    page.click('#controls [data-target="rule.17"]')
    assert page.texts("#made code") == ["guard.cooldown=4@0..", "rule.17=false@0.."]
    page.enter('#controls [data-target="avatar.speed"]:not([type])', "0")
    assert "speed" in page.one("#source-problem").text
    assert page.texts('[data-target="avatar.speed"]', "each.value") == ["1", "1"]


def test_a_learners_theory_grows_beside_the_true_rules(visit, serve):
    page = visit(serve(cp.compile("paper").with_level_text("wwwwwww\nwA    w\nw    gw\nwwwwwww").run()).url)
    page.click("#show-learner")
    page.wait_for("#run-summary", "won after")
    page.one("#run-scrub").send_keys(Keys.HOME)
    assert not page.texts("#theory .line")
    page.one("#run-scrub").send_keys(Keys.END)
    for panel in ("theory", "truth"):
        assert any("goal avatar > killSprite" in each for each in page.texts(f"#{panel} .line"))
    assert page.flaws == []
    page.click("#try-theory")
    page.wait_for("#worlds figure b", "New rules")


def test_markup_typed_into_the_editor_stays_text(page):
    markup = "<img/src/onerror"
    page.retype("Immovable", markup)
    page.wait_for("#faults .error", "<img/src/onerror")
    page.retype(f"{markup} color=GREEN", "Immovable # </textarea><script>alert(1)</script>")
    page.wait_for("#lines .comment", "</textarea><script>alert(1)</script>")
    assert len(page.texts("script")) == 2
    assert not page.texts("[onerror], img:not([src^='data:'])")


def test_a_game_that_is_too_large_is_refused_and_play_goes_on(page):
    page.click("#show-editor")
    page.browser.execute_script("arguments[0].value += '#'.repeat(60000)", page.one("#game-text"))
    page.one("#game-text").send_keys(" ")
    page.wait_for("#source-problem", "at most 50,000 characters")
    page.one("#worlds canvas").send_keys(RIGHT)
    page.wait_for(".status", "after RIGHT")


@pytest.mark.parametrize("name", ["zelda", "boulderdash"])
def test_nothing_scrolls_sideways_and_no_text_is_small(visit, serve, shared, name):
    model = cp.compile(shared / "gvgai/games/gridphysics" / f"{name}.txt", 0)
    page = visit(serve(model.run(["RIGHT", "USE", "DOWN"])).url)
    page.enter("#do", "wall#0.alive=false")
    assert page.flaws == []
    for line in (30, 31, 35):
        page.click(f'[data-line="{line}"]')
        assert page.flaws == []
    for view in ("slices", "editor", "painter", "controls"):
        page.click(f"#show-{view}")
        assert page.flaws == []
