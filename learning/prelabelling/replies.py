"""Finding the answers in what a model wrote. What could be read in two ways is not read at all."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from annotation.protocols import Protocol

_THINKING = re.compile(r"<(think|thinking|reasoning)>|\[THINK\]", re.IGNORECASE)
# Some chat templates open the block themselves, so a reply may have only its end.
_THOUGHT = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]", re.IGNORECASE)
FENCE = "```"
DEEPEST = 20


class Unreadable(Exception):
    """The message says why, without quoting the reply."""


class Reply(NamedTuple):
    """Not yet checked against the protocol."""

    answers: dict[str, Any]
    confidence: dict[str, Any]


def read_reply(protocol: Protocol, text: str) -> Reply:
    found, names = _json_in(text), {question.name for question in protocol.questions}
    if not isinstance(found, dict):
        raise Unreadable("The reply is JSON, but no object.")
    if _is_too_deep(found):
        raise Unreadable("The reply is nested too deeply.")
    if isinstance(answers := found.get("answers"), dict):
        if (found.keys() & names) - {"answers", "confidence"}:
            raise Unreadable('The reply has answers both inside and outside "answers".')
        confidence = found.get("confidence")
    else:
        answers, confidence = found, None if "confidence" in names else found.pop("confidence", None)
    if not isinstance(confidence, dict):
        confidence = {}  # The checks miss it where it is wanted.
    # A rating says nothing where the question takes none or has no answer, and a schema cannot forbid that.
    rated = {q.name for q in protocol.questions if q.confidence and answers.get(q.name) is not None}
    return Reply(answers, {name: rating for name, rating in confidence.items() if name in rated})


def _json_in(text: str) -> Any:
    # Each wrapping is tried only if the text is no JSON as it stands: a typed answer may quote one.
    with suppress(ValueError):
        return _decoded(text)
    if text.lstrip().startswith(FENCE):
        with suppress(ValueError):
            return _decoded(_fenced(text))
    if end := _THOUGHT.search(text):
        text = text[end.end() :]
        with suppress(ValueError):
            return _decoded(text)
    if _THINKING.match(text.lstrip()):
        raise Unreadable("The reply ends inside its reasoning.")
    if not text.strip():
        raise Unreadable("The reply is empty.")
    try:
        return _decoded(_fenced(text))
    except ValueError:
        raise Unreadable("The reply is not one JSON object, by itself or in one code fence.") from None


def _fenced(text: str) -> str:
    """What stands between the first fence and the last, if nothing outside them could be another answer."""
    before, _, rest = text.partition(FENCE)
    inside, closed, after = rest.rpartition(FENCE)
    if not closed or "{" in before + after or _THOUGHT.search(after):
        raise ValueError
    return inside[4:] if inside[:4].lower() == "json" else inside


def _decoded(text: str) -> Any:
    try:
        return json.loads(text.strip().removeprefix("\ufeff"), object_pairs_hook=_each_key_once)
    except RecursionError:
        raise Unreadable("The reply is nested too deeply.") from None


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise Unreadable("The reply gives the same key twice.")
    return found


def _is_too_deep(value: Any, room: int = DEEPEST) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room < 0 or any(_is_too_deep(part, room - 1) for part in parts)
