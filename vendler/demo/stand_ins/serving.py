"""What the stand-ins for MTurk and Prolific share: a loopback server, faults on demand, a plain page.

They serve the tests and the demo, and keep their state in memory.
"""

import json
import threading
from abc import ABC, abstractmethod
from collections import Counter, defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from enum import Enum, auto
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

STYLE = (
    "body{font:16px/1.5 system-ui;margin:0}header{background:#ffe9a8;padding:.4rem 1rem}main{padding:0 1rem}"
    "iframe{width:100%;height:calc(100vh - 7rem);border:1px solid #888}td,th{padding:.2rem 1rem .2rem 0;"
    "text-align:left}p{margin:.5rem 0}form{display:inline}"
)


class Fault(Enum):
    THROTTLE = auto()
    ERROR = auto()
    # With these two the call takes effect, and then its reply is a 500, or never comes.
    ERROR_AFTER = auto()
    SILENCE_AFTER = auto()


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))

    @property
    def json(self) -> dict[str, Any]:
        return json.loads(self.body or "{}")


@dataclass
class Reply(Exception):
    """Returned or, for a refusal, raised."""

    status: int
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any, status: int = 200) -> Self:
        return cls(status, json.dumps(data), {"Content-Type": "application/json"})

    @classmethod
    def redirect(cls, url: str) -> Self:
        return cls(303, headers={"Location": url})


class StandIn(ABC):
    label: str

    def __init__(self, balance: int = 50_000, port: int = 0) -> None:
        self.balance = balance
        self.calls: Counter[str] = Counter()
        # Added to the clock, so that a test can let a day pass.
        self.skew = timedelta()
        # Set when a reply is first withheld.
        self.silent = threading.Event()
        self.lock = threading.RLock()
        self._faults: dict[str, deque[Fault]] = defaultdict(deque)
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def listen(self) -> None:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self) -> Self:
        self.listen()
        return self

    def __exit__(self, *details: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    @abstractmethod
    def environment(self) -> dict[str, str]:
        """The variables that point Vendler at this stand-in."""

    @abstractmethod
    def operation(self, request: Request) -> str | None:
        """The name of the API call, or None for a worker's page."""

    @abstractmethod
    def call(self, operation: str, request: Request) -> Reply: ...

    @abstractmethod
    def failure(self, fault: Fault) -> Reply: ...

    @abstractmethod
    def visit(self, request: Request) -> Reply: ...

    def now(self) -> datetime:
        return datetime.now(UTC) + self.skew

    def fail(self, operation: str, *faults: Fault) -> None:
        """Spoil the next calls of this operation, one for each fault."""
        self._faults[operation].extend(faults)

    def page(self, title: str, html: str, status: int = 200) -> Reply:
        body = (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{self.label} stand-in</title>'
            f"<style>{STYLE}</style><header><b>A stand-in, not {self.label}.</b> It runs on this computer, "
            f'and no money is real. <a href="/" target="_top">All work</a></header>'
            f"<main><p><b>{escape(title)}</b></p>{html}</main></html>"
        )
        return Reply(status, body, {"Content-Type": "text/html; charset=utf-8"})

    def respond(self, request: Request) -> Reply | None:
        with self.lock:
            operation, fault = self.operation(request), None
            if operation:
                self.calls[operation] += 1
                fault = self._faults[operation].popleft() if self._faults[operation] else None
            if fault in (Fault.THROTTLE, Fault.ERROR):
                return self.failure(fault)
            try:
                reply = self.call(operation, request) if operation else self.visit(request)
            except Reply as refusal:
                reply = refusal
        if fault is Fault.SILENCE_AFTER:
            self.silent.set()
            self._closed.wait()
            return None
        return self.failure(fault) if fault else reply


def _handler(stand_in: StandIn) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            address = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, address.path, dict(parse_qsl(address.query)), self.headers, body)
            if reply := stand_in.respond(request):
                content = reply.body.encode()
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    for name, value in {**reply.headers, "Content-Length": str(len(content))}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

        do_GET = do_POST = do_PATCH = do_DELETE = serve

        def log_message(self, format: str, *args: Any) -> None:
            """Addresses hold worker ids, so none is logged."""

    return Handler
