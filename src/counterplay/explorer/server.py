"""Serving the explorer to this user's own browser, and to no other page in it."""

import contextlib
import json
import secrets
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from counterplay.errors import CounterplayError
from counterplay.explorer.page import live_page
from counterplay.explorer.session import QUICK_ROUTES, SLOW_ROUTES
from counterplay.explorer.workers import Worker
from counterplay.model import Episode

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
QUICK_SECONDS, SLOW_SECONDS = 30, 180


class Server(ThreadingTCPServer):
    """Play begins with `start`, beside a world under `do`. Port 0 takes any that is free."""

    daemon_threads = allow_reuse_address = True

    def __init__(self, start: Episode, do: Sequence[str] = (), port: int = 0) -> None:
        self.workers: dict[str, Worker] = {}
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise CounterplayError(
                f"cannot serve on port {port}: {error.strerror}; choose another"
            ) from error
        port = self.server_address[1]
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self.token = secrets.token_urlsafe(18)
        self.url = f"http://{HOST}:{port}/{self.token}/"
        self.page = live_page(start, do)
        self.workers |= dict.fromkeys(QUICK_ROUTES, Worker(start, QUICK_SECONDS))
        self.workers |= dict.fromkeys(SLOW_ROUTES, Worker(start, SLOW_SECONDS))

    def server_close(self) -> None:
        super().server_close()
        for worker in set(self.workers.values()):
            worker.close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        route = self._route()
        if route == "":
            self._send(HTTPStatus.OK, "text/html", self.server.page)
        elif route is not None:
            self._fail(HTTPStatus.NOT_FOUND, "there is only the page, whose address ends in /")

    def do_POST(self) -> None:
        if (route := self._route()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if route not in self.server.workers:
            self._fail(HTTPStatus.NOT_FOUND, f"ask one of {', '.join(self.server.workers)}")
        elif self.headers.get_content_type() != "application/json":
            self._fail(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send application/json")
        elif not (length.isdecimal() and len(length) < 10 and int(length) <= MAX_REQUEST_BYTES):
            self._fail(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"give a length of at most {MAX_REQUEST_BYTES:,} bytes"
            )
        elif (request := _object(self.rfile.read(int(length)))) is None:
            self._fail(HTTPStatus.BAD_REQUEST, "send one JSON object")
        else:
            self._send(HTTPStatus.OK, "application/json", self.server.workers[route].ask(route, request))

    def _route(self) -> str | None:
        """What follows the token in the path. Every request comes through here, and None refuses it.

        The host stops a name that has been pointed at this machine, the origin another site's script, and
        the token another user of the machine.
        """
        hosts, origin = self.headers.get_all("Host", []), self.headers.get("Origin")
        is_own = len(hosts) == 1 and hosts[0] in self.server.hosts and origin in (None, f"http://{hosts[0]}")
        token, slash, route = self.path.partition("?")[0].removeprefix("/").partition("/")
        if is_own and secrets.compare_digest(token.encode(), self.server.token.encode()):
            return route if slash else token
        self._fail(HTTPStatus.FORBIDDEN, "open the whole address that `counterplay explore --serve` printed")
        return None

    def _fail(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "application/json", json.dumps({"error": message}))

    def _send(self, status: HTTPStatus, sort: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": f"{sort}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Cache-Control": "no-store",
            "Content-Security-Policy": "frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }.items():
            self.send_header(name, value)
        # A page that is reloaded no longer waits for its answers.
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Every move is a request, so a log would bury the address."""


def _object(body: bytes) -> dict[str, Any] | None:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None
