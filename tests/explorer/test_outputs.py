"""The server, the command and notebook display, without a browser."""

import http.client
import json
import re
from html.parser import HTMLParser

import pytest

import counterplay as cp
from counterplay.explorer.server import MAX_REQUEST_BYTES, Server

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def server(serve):
    return serve(cp.compile("paper").run())


def request(server, method, path, body=None, headers=()):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request(method, path, body, dict(headers))
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


def test_the_server_answers_only_its_own_host_and_origin(server):
    host, port = server.server_address
    assert host == "127.0.0.1"
    for method, path, body in (("GET", "/", None), ("POST", "/worlds", "{}")):
        for own in ({}, {"Origin": f"http://127.0.0.1:{port}"}, {"Host": f"localhost:{port}"}):
            assert request(server, method, path, body, JSON | own)[0] == 200
        for foreign in (
            {"Host": f"other.invalid:{port}"},
            {"Host": f"other.invalid:{port}", "Origin": f"http://other.invalid:{port}"},
            {"Origin": "http://other.invalid"},
            {"Origin": f"http://127.0.0.1:{port + 1}"},
            {"Origin": "null"},
        ):
            status, text = request(server, method, path, body, JSON | foreign)
            assert (status, "BasicGame" in text) == (403, False)


def test_unsound_requests_are_refused(server):
    assert request(server, "GET", "/page.py")[0] == 404
    assert request(server, "POST", "/worlds", "{}", {"Content-Type": "text/plain"})[0] == 415
    assert request(server, "POST", "/worlds", "[", JSON)[0] == 400
    assert (
        request(server, "POST", "/worlds", None, JSON | {"Content-Length": MAX_REQUEST_BYTES + 1})[0] == 413
    )
    for body in ({"actions": "UP"}, {"actions": [3]}, {"do": [None]}, {"actions": ["NIL"] * 3000}):
        assert list(json.loads(request(server, "POST", "/worlds", json.dumps(body), JSON)[1])) == ["error"]


def test_a_port_in_use_is_named(server):
    with pytest.raises(cp.CounterplayError, match=f"cannot serve on port {server.server_address[1]}"):
        Server(server.session, server.server_address[1])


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
    data = page_data(tmp_path / "page.html")
    assert (data["do"], data["divergence"]["tick"]) == (["nest#0.alive=false@3"], 3)
    film, shown = data["worlds"][0]["film"], {}
    for state, (_, rows, gone) in zip(episode.states, film["frames"], strict=True):
        shown = {name: place for name, place in shown.items() if film["names"].index(name) not in gone}
        shown |= {film["names"][row[0]]: tuple(row[4:6]) for row in rows}
        assert shown == {each.name: (each.x, each.y) for each in state.sprites}


def test_by_default_the_counterfactual_confirms_the_endings_first_cause(cli, tmp_path):
    assert cli("explore", "heist", "--seed", 1, "-o", tmp_path / "page.html").status == 0
    assert page_data(tmp_path / "page.html")["do"] == ["pacer#0.alive=false@29"]


def test_the_command_needs_somewhere_to_go(cli, tmp_path):
    assert cli("explore", "paper").status == 2
    assert "end its name in .html" in cli("explore", "paper", "-o", tmp_path / "page.png").err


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
