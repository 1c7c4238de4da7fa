"""The command and notebook display, without a browser."""

import json
import re
from html.parser import HTMLParser

import counterplay as cp


def page_data(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def test_the_command_writes_an_episode_whose_frames_are_the_models(cli, tmp_path):
    episode = cp.compile("orchard").run(policy="random", seed=1, ticks=40)
    episode.save(tmp_path / "episode.json")
    done = cli(
        "explore",
        tmp_path / "episode.json",
        "--do",
        "nest#0.alive=false@3",
        "-o",
        tmp_path / "page.html",
        "--json",
    )
    assert (done.status, json.loads(done.out)["ticks"]) == (0, 40)
    data = page_data(tmp_path / "page.html")["scene"]
    assert ([each["text"] for each in data["do"]], data["divergence"]["tick"]) == (
        ["nest#0.alive=false@3"],
        3,
    )
    film, shown = data["worlds"][0]["film"], {}
    for state, (_, rows, gone) in zip(episode.states, film["frames"], strict=True):
        shown = {name: place for name, place in shown.items() if film["texts"].index(name) not in gone}
        shown |= {film["texts"][row[0]]: tuple(row[4:6]) for row in rows}
        assert shown == {each.name: (each.x, each.y) for each in state.sprites}


def test_by_default_the_counterfactual_confirms_the_endings_first_cause(cli, tmp_path):
    assert cli("explore", "heist", "--seed", 1, "-o", tmp_path / "page.html").status == 0
    assert page_data(tmp_path / "page.html")["scene"]["do"][0]["text"] == "pacer#0.alive=false@29"


def test_the_command_needs_somewhere_to_go(cli, tmp_path):
    assert cli("explore", "paper").status == 2
    assert "end its name in .html" in cli("explore", "paper", "-o", tmp_path / "page.png").err
    assert "Download" in cli("explore", "paper", "--serve", "-o", tmp_path / "page.html").err
    assert "no sprite" in cli("explore", "paper", "--serve", "--do", "ogre.alive=false@0").err


class Contents(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.text += text


def test_notebooks_get_pictures_in_which_markup_stays_text():
    model = cp.compile_text(cp.compile("paper").game.text.replace("goal", "<b&lt;"), "wwww\nwAgw\nwwww")
    episode = model.run(["NIL", "RIGHT"])
    shown = [Contents(each._repr_html_()) for each in (model, episode, episode.states[1], episode.why())]
    assert [each.tags.count("img") for each in shown] == [2, 3, 1, 1]
    assert all(set(each.tags) <= {"div", "figure", "img", "figcaption", "pre"} for each in shown)
    assert "avatar#0 touched <b&lt;#0" in shown[-1].text
