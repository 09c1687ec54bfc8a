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

from crowd.money import display

STYLE = (
    "body{font:16px/1.5 system-ui;margin:0}header{background:#ffe9a8;padding:.4rem 1rem}main{padding:0 1rem}"
    "iframe{width:100%;height:calc(100vh - 7rem);border:1px solid #888}td,th{padding:.2rem 1rem .2rem 0;"
    "text-align:left}p{margin:.5rem 0}form{display:inline}"
)

Json = dict[str, Any]


class NotPossible(Exception):
    """What the platform's site would tell a worker."""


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
    headers: Message
    # From the query, and from the body's JSON or form.
    values: Json


@dataclass
class Reply(Exception):
    """Returned or, for a refusal, raised."""

    status: int
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any, status: int = 200) -> Self:
        return cls(status, json.dumps(data), {"Content-Type": "application/json"})


class StandIn(ThreadingHTTPServer, ABC):
    """A subclass has a `market`, which holds its state, and an `api`, which serves the requester."""

    label: str
    currency: str
    market: Any
    # The platform's replies to too many requests, and after a fault of its own.
    throttled: Reply
    broken: Reply
    page_size = 100

    def __init__(self, balance: int = 50_000) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.balance = balance
        self.calls: Counter[str] = Counter()
        # Added to the clock, so that a test can let a day pass.
        self.skew = timedelta()
        # Set once Fault.SILENCE_AFTER has struck, so that a test can wait for that moment.
        self.silent = threading.Event()
        self.lock = threading.RLock()
        self._faults: dict[str, deque[Fault]] = defaultdict(deque)
        self._closed = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def listen(self) -> None:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self) -> Self:
        self.listen()
        return self

    def __exit__(self, *details: object) -> None:
        self._closed.set()
        self.shutdown()
        self.server_close()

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
    def visit(self, request: Request) -> Reply | None:
        """A worker's page, or None if there is no such page."""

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

    def listing(self, title: str, field: str, worker: str, rows: str) -> Reply:
        """The work on offer, and what this worker has earned. `field` is the platform's word for a worker."""
        earned = sum(cents for payee, _, cents in self.market.paid if payee == worker)
        html = (
            f'<form><label>{field.title()} id <input name="{field}" value="{worker}"></label> <button>Switch'
            f"</button></form><p>Earned: {display(earned, self.currency)}</p><table>{rows}</table>"
        )
        return self.page(title, html)

    def respond(self, request: Request) -> Reply | None:
        with self.lock:
            operation, fault = self.operation(request), None
            if operation:
                self.calls[operation] += 1
                fault = self._faults[operation].popleft() if self._faults[operation] else None
            if fault in (Fault.THROTTLE, Fault.ERROR):
                return self.throttled if fault is Fault.THROTTLE else self.broken
            try:
                found = self.call(operation, request) if operation else self.visit(request)
                reply = found or self.page("There is no such page.", "", 404)
            except NotPossible as error:
                reply = self.page(str(error), "", 400)
            except Reply as refusal:
                reply = refusal
        if fault is Fault.SILENCE_AFTER:
            self.silent.set()
            self._closed.wait()
            return None
        return self.broken if fault else reply


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def serve(self) -> None:
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = "json" in self.headers.get("Content-Type", "")
        sent = json.loads(body or "{}") if is_json else dict(parse_qsl(body.decode()))
        request = Request(self.command, address.path, self.headers, dict(parse_qsl(address.query)) | sent)
        if reply := self.server.respond(request):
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
