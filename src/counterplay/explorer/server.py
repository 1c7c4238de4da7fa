"""Serving the explorer to this machine's own browser, and to no other page in it."""

import json
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from counterplay.errors import CounterplayError
from counterplay.explorer.session import Session

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 200_000


class Server(ThreadingTCPServer):
    """Port 0 takes any that is free."""

    daemon_threads = allow_reuse_address = True

    def __init__(self, session: Session, port: int = 0) -> None:
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise CounterplayError(
                f"cannot serve on port {port}: {error.strerror}; choose another"
            ) from error
        self.session, self.turn = session, threading.Lock()
        port = self.server_address[1]
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self.url = f"http://{HOST}:{port}/"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if self._is_refused():
            return
        if self.path.partition("?")[0] == "/":
            self._send(HTTPStatus.OK, "text/html", self.server.session.page)
        else:
            self._fail(HTTPStatus.NOT_FOUND, "there is only the page at /")

    def do_POST(self) -> None:
        if self._is_refused():
            return
        serve = {"/worlds": self.server.session.worlds, "/why": self.server.session.why}.get(self.path)
        length = self.headers.get("Content-Length", "")
        if not serve:
            self._fail(HTTPStatus.NOT_FOUND, "ask /worlds or /why")
        elif self.headers.get_content_type() != "application/json":
            self._fail(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send application/json")
        elif not (length.isdecimal() and len(length) < 10 and int(length) <= MAX_REQUEST_BYTES):
            self._fail(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"give a length of at most {MAX_REQUEST_BYTES:,} bytes"
            )
        elif (request := _object(self.rfile.read(int(length)))) is None:
            self._fail(HTTPStatus.BAD_REQUEST, "send one JSON object")
        else:
            try:
                with self.server.turn:
                    reply = json.dumps(serve(request))
            except CounterplayError as error:
                # The request was sound, and the page shows the user what was wrong with their input.
                reply = json.dumps({"error": str(error)})
            self._send(HTTPStatus.OK, "application/json", reply)

    def _is_refused(self) -> bool:
        """The host stops a name that has been pointed at this machine; the origin, another site's script."""
        hosts, origin = self.headers.get_all("Host", []), self.headers.get("Origin")
        is_own = len(hosts) == 1 and hosts[0] in self.server.hosts and origin in (None, f"http://{hosts[0]}")
        if not is_own:
            self._fail(HTTPStatus.FORBIDDEN, f"this server answers only its own page, {self.server.url}")
        return not is_own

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
            "X-Content-Type-Options": "nosniff",
        }.items():
            self.send_header(name, value)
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
