"""Marking labelled spans, which may nest, overlap or have gaps.

The answer is a list of {"label": ..., "tokens": [...]} in the order of the text. [] is "nothing to mark".
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from annotation.protocols import typed, voting
from annotation.protocols.kinds.base import (
    Highlight,
    Subject,
    Tolerance,
    enum_schema,
    indices_schema,
    object_schema,
)
from annotation.protocols.kinds.sets import SetKind, overlap

MAX_SPANS = 2000
# A span's tokens and its label.
Span = tuple[tuple[int, ...], int | str]


class Spans(SetKind):
    name = "spans"
    tolerances = ("span_overlap", "set_overlap")
    fewest_options, noun = 1, "span"
    shape = [{"label": "value", "tokens": ["int"]}]

    def read(self, answer: Any, subject: Subject) -> list[Any]:
        if not isinstance(answer, list):
            raise ValueError("The answer is a list of spans, or [] for nothing to mark.")
        if len(answer) > MAX_SPANS:
            raise ValueError(f"An answer may have {MAX_SPANS:,} spans at most.")
        return self.whole(self._span(span, len(subject.tokens)) for span in answer)

    def _span(self, span: Any, length: int) -> Span:
        if not isinstance(span, dict) or span.keys() != {"label", "tokens"}:
            raise ValueError('A span has the keys "label" and "tokens", and no others.')
        if not self.is_option(label := span["label"]):
            raise ValueError(f"{label!r:.40} is none of the labels.")
        if not isinstance(tokens := span["tokens"], list) or set(map(type, tokens)) != {int}:
            raise ValueError("A span's tokens are a list of one or more indices.")
        if min(tokens) < 0 or max(tokens) >= length:
            raise ValueError(f"A span lies outside the item's tokens, 0 to {length - 1}.")
        return tuple(sorted(set(tokens))), label

    def parts(self, answer: Any) -> list[Hashable]:
        return [(tuple(span["tokens"]), span["label"]) for span in answer]

    def options_in(self, value: Any) -> list[Any]:
        return [span["label"] for span in value]

    def whole(self, parts: Iterable[Any]) -> list[Any]:
        ordered = sorted(set(parts), key=lambda span: (span[0], self.ranks[span[1]]))
        return [{"label": label, "tokens": list(tokens)} for tokens, label in ordered]

    def aligned(self, answers: Sequence[Any], tolerance: Tolerance) -> Sequence[Any]:
        """A span takes the words of the nearest one that more people gave, or that is shorter."""
        if tolerance.span_overlap == 1:
            return answers
        given: list[list[Any]] = [self.parts(answer) for answer in answers]
        votes = Counter(span for spans in given for span in spans)
        # Each span that stands for others, with the people who back it. Nobody backs one twice.
        backers: dict[Span, set[int]] = {}
        for span in sorted(votes, key=lambda span: (-votes[span], len(span[0]), span[0], str(span[1]))):
            people = {person for person, spans in enumerate(given) if span in spans}
            free = (other for other in backers if other[1] == span[1] and not backers[other] & people)
            nearest = max(free, key=lambda other: overlap(span[0], other[0]), default=None)
            if nearest and overlap(span[0], nearest[0]) > tolerance.span_overlap - voting.TIE:
                backers[nearest] |= people
            else:
                backers[span] = people
        return [
            self.whole(span for span in backers if person in backers[span]) for person in range(len(given))
        ]

    def possible(self, subject: Subject) -> list[Any]:
        """As few single words as may be marked, with the first label, and else nothing."""
        label, size = next(iter(self.ranks)), self.question.least or 1
        starts = range(len(subject.tokens) - size + 1)
        marked = [self.whole(((at,), label) for at in range(start, start + size)) for start in starts]
        return marked if self.question.least else [[], *marked]

    def strays(self, right: Any, subject: Subject) -> Iterator[tuple[Any, Any, int]]:
        """A span is missed, gets another label or runs one word too far, or a word is marked in vain."""
        labels, length = list(self.ranks), len(subject.tokens)
        spans: list[Any] = self.parts(right)
        for span in spans:
            tokens, label = span
            yield span, None, 1
            if len(labels) > 1:
                yield span, (tokens, labels[self.ranks[label] - 1]), 1
            if tokens[-1] + 1 < length:
                yield span, ((*tokens, tokens[-1] + 1), label), 1
        free = sorted(set(range(length)).difference(*(tokens for tokens, _ in spans)))
        # About as many as there are spans, or a long sentence would see hardly any other mistake.
        for at in free[len(free) // 3 :: len(free) // (len(spans) + 2) + 1]:
            yield None, ((at,), labels[at % len(labels)]), 2

    def parse_value(self, cell: str) -> Any:
        return None if cell.casefold() in typed.BLANK else self.decoded(cell)

    def answer_form(self) -> str:
        return (
            f'{self.list_form()}. A span is {{"label": LABEL, "tokens": [NUMBER, ...]}}, with the number of '
            "every token in it, not only the first and the last. LABEL is one of these values"
        )

    def answer_schema(self) -> dict[str, Any]:
        keys = {"label": enum_schema(list(self.ranks)), "tokens": indices_schema()}
        return self.list_schema(object_schema(keys))

    def describe(self, answer: Any, subject: Subject) -> str:
        marked = (
            f"{self.labels[span['label']]} “{words_of(span['tokens'], subject.tokens)}”" for span in answer
        )
        return "; ".join(marked) or "Nothing to mark"

    def highlights(self, answer: Any) -> list[Highlight]:
        return [
            Highlight(tuple(span["tokens"]), self.labels[span["label"]], self.ranks[span["label"]])
            for span in answer
        ]


def words_of(indices: Sequence[int], tokens: Sequence[str]) -> str:
    """With an ellipsis for each gap."""
    later = (("… " if index > before + 1 else "") + tokens[index] for before, index in pairwise(indices))
    return " ".join([tokens[indices[0]], *later])
