"""Requests to an OpenAI-compatible server. The `openai` library retries them, and heeds Retry-After.

They run on an event loop in a thread of their own, where they can be dropped at once. None raises an error
of the library's, whose text may hold the address: each ends in an Outcome.
"""

import json
import logging
import re
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import anyio
import openai
from anyio.from_thread import BlockingPortal, start_blocking_portal

from learning.prelabelling.options import Options
from learning.prelabelling.prompt import Message
from learning.prelabelling.server import ADDRESS, KEY, Server

CONNECT_SECONDS = 5
# The longest that the library waits before a retry.
LONGEST_PAUSE = 120
MOST_QUOTED = 300
_NAMES_SCHEMA = re.compile(r"response_format|schema|grammar|structured", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(
    r"(invalid|unknown|no such|not a valid) model|model\W+(\S+ )?(is |was )?(not.found|does not exist)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"api.key", re.IGNORECASE)


@dataclass
class Outcome:
    """A reply's text, which is not scrubbed. Or else a `problem`, which is."""

    text: str = ""
    finish: str = ""
    model: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    seconds: float = 0
    problem: str = ""
    # Every other item would meet the same problem.
    is_fatal: bool = False
    is_timeout: bool = False
    is_rate_limit: bool = False


class Client:
    def __init__(
        self,
        portal: BlockingPortal,
        server: Server,
        options: Options,
        schema: dict[str, Any] | None,
        structured: bool | None,
    ) -> None:
        self.portal, self.server, self.options, self.schema = portal, server, options, schema
        # Whether the server takes the schema. None until a reply has shown it.
        self.structured = structured if schema else False
        self.has_replied = structured is not None
        self.out: set[Future[Outcome]] = set()
        self.library = openai.AsyncOpenAI(
            base_url=server.url,
            api_key="unused",  # It insists on one. Each request sets the header itself.
            default_query=server.query,
            max_retries=options.retries,
            timeout=openai.Timeout(options.timeout, connect=CONNECT_SECONDS),
            # The text goes only to the host that the manager was shown, and to a local one by no proxy.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not server.is_local),
        )

    def ask(self, messages: list[Message]) -> Future[Outcome]:
        request = self.portal.start_task_soon(self._ask, messages)
        self.out.add(request)
        request.add_done_callback(self.out.discard)
        return request

    async def _ask(self, messages: list[Message]) -> Outcome:
        options, with_schema = self.options, self.structured is not False
        try:
            # The library's timeout is for silence, which a server that sends a byte now and then never meets.
            with anyio.fail_after((options.timeout + LONGEST_PAUSE) * (options.retries + 1)):
                try:
                    outcome = await self._request(messages, with_schema)
                except openai.APIStatusError as error:
                    if not with_schema or self.structured or not _may_refuse_schema(error):
                        raise
                    # Servers word the refusal as they like. The proof is that it works without.
                    outcome, with_schema = await self._request(messages, False), False
        except openai.APIStatusError as error:
            return self._refused(error)
        except (openai.APIConnectionError, TimeoutError) as error:
            return self._unanswered(error)
        except Exception as error:
            return Outcome(problem=f"The request failed with a {type(error).__name__}.")
        if not outcome.problem:
            self.has_replied = True
            self.structured = with_schema if self.structured is None else self.structured
        return outcome

    async def _request(self, messages: list[Message], with_schema: bool) -> Outcome:
        schema = {"name": "annotation", "strict": True, "schema": self.schema}
        wanted: dict[str, Any] = {
            "model": self.options.model,
            "messages": messages,
            "temperature": self.options.temperature,
            "max_tokens": self.options.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema} if with_schema else None,
            "extra_headers": {"Authorization": self.server.authorization or openai.omit},
        }
        began = time.monotonic()
        # Raw, since the library takes a body's shape on trust.
        response = await self.library.chat.completions.with_raw_response.create(
            **{key: value for key, value in wanted.items() if value is not None}
        )
        return self._read(response.http_response.text, time.monotonic() - began)

    def _read(self, body: str, seconds: float) -> Outcome:
        try:
            completion = json.loads(body)
            [choice] = completion["choices"]
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            if not isinstance(text, str):
                text = "".join(part["text"] for part in text if part["type"] == "text")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return Outcome(problem=f"What the server sent is no chat completion: {self._quoted(body)}")
        if self.server.is_echoed_in(text):
            return Outcome(problem="The server's reply repeats the key.")
        model = self.server.scrubbed(str(completion.get("model") or ""), 200)
        used = (_count(completion.get("usage"), key) for key in ("prompt_tokens", "completion_tokens"))
        return Outcome(text, str(choice.get("finish_reason")), model, next(used), next(used), seconds)

    def _refused(self, error: openai.APIStatusError) -> Outcome:
        message = error.body.get("message") if isinstance(error.body, dict) else error.body
        # The message alone where there is one, since the rest may repeat the request.
        status, words = error.status_code, message if isinstance(message, str) else error.response.text
        said = f"HTTP {status}: {self._quoted(words)}"
        # Once the server has replied, these may be about one item, as from a content filter.
        about_all = not self.has_replied and status in (400, 403, 422)
        # What a server says of a key may quote a part of it, so that is not passed on.
        if status == 401 or (about_all and (status == 403 or _BAD_KEY.search(words))):
            verb = "refused the key" if self.server.authorization else "wants a key"
            problem = f"The server {verb} (HTTP {status}). Check {KEY}, and that it may use this model."
        elif status in (404, 405) or (about_all and _NO_SUCH_MODEL.search(words)):
            problem = (
                f"The server has no model {self.options.model!r}, or {ADDRESS} is wrong: it usually ends "
                f"in /v1. {said}"
            )
        elif status == 402 or error.code == "insufficient_quota":
            problem = f"The account at the server is out of credit. {said}"
        elif 300 <= status < 400:
            problem = f"The server redirects elsewhere (HTTP {status}). Set {ADDRESS} to the final address."
        elif about_all and self.options.temperature is not None and "temperature" in words:
            problem = f"The server refuses the temperature. Leave that to the server. {said}"
        else:
            return Outcome(problem=said, is_rate_limit=status == 429)
        return Outcome(problem=problem, is_fatal=True)

    def _unanswered(self, error: Exception) -> Outcome:
        # By name, since the library has changed its HTTP package before.
        if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
            problem = f"The server cannot be reached. Check that it runs, and that {ADDRESS} is its address."
            return Outcome(problem=problem, is_fatal=True)
        if isinstance(error, openai.APITimeoutError | TimeoutError):
            advice = "A slow server needs a longer wait, or fewer requests at a time."
            problem = f"No reply came within {self.options.timeout:g} seconds. {advice}"
            return Outcome(problem=problem, is_timeout=True)
        return Outcome(problem="The connection broke before the reply was complete.")

    def _quoted(self, words: str) -> str:
        return " ".join(self.server.scrubbed(words, MOST_QUOTED).split()) or "(nothing)"


@contextmanager
def connect(
    server: Server, options: Options, schema: dict[str, Any] | None, structured: bool | None
) -> Iterator[Client]:
    """Leaving the block drops the requests that are still out."""
    for name in ("openai", "httpx", "httpx2", "httpcore", "httpcore2"):
        logging.getLogger(name).setLevel(logging.WARNING)  # Below that, they log the address.
    with start_blocking_portal() as portal:
        client = Client(portal, server, options, schema, structured)
        with portal.wrap_async_context_manager(client.library):
            try:
                yield client
            finally:
                for request in list(client.out):
                    request.cancel()


def _may_refuse_schema(error: openai.APIStatusError) -> bool:
    if error.status_code in (400, 415, 422, 501):
        return True
    return error.status_code in (404, 500) and bool(_NAMES_SCHEMA.search(error.response.text))


def _count(usage: Any, key: str) -> int:
    count = usage.get(key) if isinstance(usage, dict) else None
    return count if type(count) is int and 0 <= count < 2**31 else 0
