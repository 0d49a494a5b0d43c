"""Serves the page and its documents. No part of a request ever names a file."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from lab.core.errors import BadInput
from lab.reports.viewer import page
from lab.reports.viewer.documents import Missing, RunStore

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_EVERYWHERE = {"0.0.0.0", "::"}
_PARTS: dict[str, tuple[str, Callable[[], str]]] = {
    "/": ("text/html", page.served),
    "/page.css": ("text/css", page.style),
    "/page.js": ("text/javascript", page.script),
    "/plotly.js": ("text/javascript", page.plotly),
}


class Viewer(ThreadingTCPServer):
    """Not an HTTPServer, which asks the DNS for its own name."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, store: RunStore, host: str, port: int) -> None:
        self.store, self.host = store, host.lower()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    @property
    def url(self) -> str:
        host = "127.0.0.1" if self.host in _EVERYWHERE else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 60

    def do_GET(self) -> None:
        with suppress(ConnectionError):  # the reader moved on
            self._send(*self._answer())

    def _is_ours(self) -> bool:
        """Another site can point its own name at this address. Any port will do, since tunnels change it."""
        try:
            name = urlsplit(f"//{self.headers.get('Host', '')}").hostname
        except ValueError:
            return False
        return name in {*_LOOPBACK, self.server.host, self.connection.getsockname()[0]} - _EVERYWHERE

    def _answer(self) -> tuple[HTTPStatus, str, bytes]:
        if not self._is_ours():
            return HTTPStatus.FORBIDDEN, "text/plain", f"This viewer answers only at {self.server.url}".encode()
        path, _, query = self.path.partition("?")
        if path in _PARTS:
            kind, make = _PARTS[path]
            return HTTPStatus.OK, kind, make().encode()
        try:
            return HTTPStatus.OK, "application/json", self.server.store.get(_address(path, query))
        except (Missing, BadInput) as error:
            return HTTPStatus.NOT_FOUND, "text/plain", str(error).encode(errors="replace")

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        headers = {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": f"{page.policy()}; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _address(path: str, query: str) -> list[str | int]:
    with suppress(KeyError, ValueError, RecursionError):
        address = json.loads(parse_qs(query)["of"][0])
        if path == "/data" and isinstance(address, list):
            return address
    raise Missing("There is no such page. The viewer starts at /")
