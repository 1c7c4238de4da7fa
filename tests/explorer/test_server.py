import http.client
import json

import pytest

import counterplay as cp
from counterplay.explorer.server import MAX_REQUEST_BYTES, Server
from counterplay.explorer.workers import Worker

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def server(served_heist):
    return served_heist


def request(server, method, route, body=None, headers=(), token=None):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request(method, f"/{server.token if token is None else token}/{route}", body, dict(headers))
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


def test_the_server_answers_its_own_page(server):
    host, port = server.server_address
    assert host == "127.0.0.1"
    for method, route, body in (("GET", "", None), ("POST", "worlds", "{}")):
        for own in ({}, {"Origin": f"http://127.0.0.1:{port}"}, {"Host": f"localhost:{port}"}):
            assert request(server, method, route, body, JSON | own)[0] == 200


def test_every_route_needs_the_token_the_host_and_the_origin(server):
    port = server.server_address[1]
    for method, route, body in (("GET", "", None), *(("POST", route, "{}") for route in server.workers)):
        refusals = [
            request(server, method, route, body, JSON | foreign)
            for foreign in (
                {"Host": f"other.invalid:{port}"},
                {"Host": f"other.invalid:{port}", "Origin": f"http://other.invalid:{port}"},
                {"Origin": "http://other.invalid"},
                {"Origin": f"http://127.0.0.1:{port + 1}"},
                {"Origin": "null"},
            )
        ]
        refusals += [request(server, method, route, body, JSON, token) for token in ("", server.token[:-1])]
        for status, text in refusals:
            assert (status, "BasicGame" in text, server.token in text) == (403, False, False)


def test_unsound_requests_are_refused(server):
    assert request(server, "GET", "page.py")[0] == 404
    assert request(server, "POST", "__init__", "{}", JSON)[0] == 404
    assert request(server, "POST", "worlds", "{}", {"Content-Type": "text/plain"})[0] == 415
    assert request(server, "POST", "worlds", "[", JSON)[0] == 400
    assert request(server, "POST", "worlds", None, JSON | {"Content-Length": MAX_REQUEST_BYTES + 1})[0] == 413
    for body in (
        {"actions": "UP"},
        {"actions": [3]},
        {"do": [None]},
        {"actions": ["NIL"] * 3000},
        {"seed": "x"},
        {"new": {"game": 1}},
        {"new": {"level": "A" + "w" * 200 + ("\n" + "w" * 201) * 200}},
    ):
        reply = json.loads(request(server, "POST", "worlds", json.dumps(body), JSON)[1])
        assert list(reply) == ["error"]
        assert "failed with" not in reply["error"]


def test_a_port_in_use_is_named(server):
    with pytest.raises(cp.CounterplayError, match=f"cannot serve on port {server.server_address[1]}"):
        Server(cp.compile("paper").run(), port=server.server_address[1])


def test_work_that_takes_too_long_is_stopped_and_no_edit_is_written(tmp_path, monkeypatch):
    start = cp.compile("paper").run()
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    edit = {"new": {"game": start.model.game.text.replace("killSprite", "stepBack")}, "actions": ["RIGHT"]}
    worker = Worker(start, seconds=0.001)
    try:
        assert "took more than 0.001 seconds" in json.loads(worker.ask("worlds", edit))["error"]
        worker.seconds = 120
        assert json.loads(worker.ask("worlds", edit))["isEdited"]
    finally:
        worker.close()
    assert list(tmp_path.iterdir()) == []
