"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.studies import REQUIRED

KEY = "dummy-key-0123456789abcdef"


@dataclass
class Raw:
    """A response as it stands. `missing` bytes are announced and never sent."""

    status: int
    body: str
    headers: dict = field(default_factory=dict)
    missing: int = 0


def says(content, finish="stop", model="stand-in-1"):
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return Raw(200, json.dumps({"model": model, "choices": [choice], "usage": usage}))


def error(status, message="No.", **more):
    # The library waits for as long as it is told to.
    return Raw(status, json.dumps({"error": {"message": message, **more}}), {"Retry-After-Ms": "1"})


GOOD = says({"answers": REQUIRED})


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def number(self):
        """Of the `sample_item` that it asks about."""
        return int(re.search(r"shop (\d+)", self.body["messages"][-1]["content"])[1])


class ModelServer(ThreadingHTTPServer):
    """Set `reply` to a function of the Request. One that waits for `released` hangs until the test ends."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.requests, self.released = [], threading.Event()
        self.reply = lambda request: GOOD
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def numbers(self):
        return sorted(request.number for request in self.requests)

    def hang(self):
        self.released.wait()
        return GOOD

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        reply = self.server.reply(request)
        content = reply.body.encode()
        with suppress(OSError):  # The client has given up.
            self.send_response(reply.status)
            usual = {"Content-Type": "application/json", "Content-Length": len(content) + reply.missing}
            for name, value in (usual | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *args):
        pass
