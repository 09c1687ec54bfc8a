"""A typed answer. Two of them cannot be compared, so they never disagree and the first one stands."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.protocols import voting
from annotation.protocols.kinds.base import Kind, Subject, Tolerance
from annotation.protocols.parts import Mistake

USUAL_LENGTH, MAX_LENGTH = 1000, 10_000
# NUL and halves of a surrogate pair, which a database cannot hold.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Text(Kind):
    name = "text"
    is_detail = True
    is_voted = False
    is_bounded = True
    shape = "text"

    def complete(self) -> Iterator[Mistake]:
        question = self.question
        question.most = question.most or max(USUAL_LENGTH, question.least or 0)
        question.least = 1 if question.least is None else question.least
        yield from super().complete()
        if question.options:
            yield ("options",), "a typed answer takes no options"
        if question.most > MAX_LENGTH:
            yield ("most",), f"a typed answer may have {MAX_LENGTH:,} characters at most"

    def check(self, answer: Any, subject: Subject) -> Any:
        if not isinstance(answer, str) or _UNSTORABLE.search(answer):
            raise ValueError("The answer is text, without NUL characters.")
        least, most = self.question.least or 0, self.question.most or MAX_LENGTH
        if len(answer.strip()) < least:
            raise ValueError(f"Type at least {least:,} characters." if least > 1 else "Type an answer.")
        if len(answer) > most:
            raise ValueError(f"The answer has {len(answer):,} characters, and may have {most:,} at most.")
        return answer

    def check_imported(self, answer: Any, subject: Subject) -> None:
        if not isinstance(answer, str) or _UNSTORABLE.search(answer) or len(answer) > MAX_LENGTH:
            raise ValueError(
                f"the answer to {self.question.name!r} is no text of up to {MAX_LENGTH:,} characters"
            )

    def possible(self, subject: Subject) -> list[Any]:
        return ["x" * (self.question.least or 1)]

    def same(self, one: Any, other: Any, tolerance: Tolerance) -> bool:
        return True

    def combine(self, answers: Sequence[Any], weights: Sequence[float] | None = None) -> voting.Scores:
        return [(answers[0], 1.0)]

    def parse_value(self, cell: str) -> Any:
        return cell or None

    def answer_form(self) -> str:
        return f"a string of {self.question.least} to {self.question.most} characters"

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string"}  # Not every server takes bounds on a string.

    def describe(self, answer: Any, subject: Subject) -> str:
        return answer or "Left empty"
