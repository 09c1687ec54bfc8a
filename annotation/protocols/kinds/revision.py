"""Striking words from a mark's extent. The answer is the sorted list of the tokens that stay."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotation.protocols import typed
from annotation.protocols.kinds.base import Excerpt, Kind, Subject, Tolerance, indices_schema
from annotation.protocols.parts import Mistake, revised_spans
from annotation.words import split_words


class Revision(Kind):
    name = "revision"
    tolerances = ("compare_revisions", "revision_tolerance")
    is_detail = True
    shape = ["int"]

    def complete(self) -> Iterator[Mistake]:
        if self.question.revises is None:
            yield ("revises",), "a revision must name the mark that it revises"
        if self.question.options:
            yield ("options",), "a revision takes no options"
        yield from self._bound_mistakes()

    def _spans(self, subject: Subject) -> tuple[Sequence[int], Sequence[int]]:
        return revised_spans(subject.marks, self.question, subject.spans)

    def check(self, answer: Any, subject: Subject) -> Any:
        if not isinstance(answer, list) or any(type(index) is not int for index in answer):
            raise ValueError("A revision is a list of the token indices that stay.")
        kept, (extent, fixed) = set(answer), self._spans(subject)
        if added := kept - set(extent):
            raise ValueError(f"No word can be added: token {min(added)} is not part of the event.")
        if struck := set(fixed) - kept:
            raise ValueError(f"The predicate (token {min(struck)}) must stay.")
        return sorted(kept)

    def check_imported(self, answer: Any, subject: Subject) -> None:
        if not isinstance(answer, list) or set(map(type, answer)) != {int} or answer != sorted(set(answer)):
            raise ValueError(f"{self.question.name!r} must list the kept token indices in order")
        extent, fixed = self._spans(subject)
        if not set(fixed) <= set(answer) <= set(extent):
            raise ValueError(f"{self.question.name!r} adds a word or strikes the predicate")

    def possible(self, subject: Subject) -> list[Any]:
        """Only the one that strikes nothing."""
        return [list(self._spans(subject)[0])]

    def same(self, one: Any, other: Any, tolerance: Tolerance) -> bool:
        return not tolerance.compare_revisions or len(set(one) ^ set(other)) <= tolerance.revision_tolerance

    def difference(self, given: Any, right: Any, subject: Subject) -> str:
        words = " ".join(subject.tokens[index] for index in sorted(set(given) ^ set(right)))
        return f"The label is right, but your cut differs in “{words}”."

    def parse_value(self, cell: str) -> Any:
        return typed.token_indices(cell)

    def parse(self, cells: Mapping[str, str], subject: Subject) -> Any:
        cell = cells.get(self.question.name, "")
        return (
            None if cell.casefold() in typed.BLANK else self.parse_value(cell) or self._align(cell, subject)
        )

    def _align(self, cell: str, subject: Subject) -> list[int]:
        """The tokens that typed words stand for, if reading from either end gives the same."""
        name, extent = self.question.name, self._spans(subject)[0]
        words = [word.casefold() for word in split_words(cell)]

        def place(words: Sequence[str], indices: Sequence[int]) -> list[int]:
            rest = iter(indices)
            return [next((i for i in rest if subject.tokens[i].casefold() == word), -1) for word in words]

        kept = place(words, extent)
        if -1 in kept:
            word = words[kept.index(-1)][:40]
            raise ValueError(f"{name}: words can only be struck, and {word!r} is not in the event there.")
        if kept != place(words[::-1], extent[::-1])[::-1]:
            raise ValueError(f"{name}: these words fit in several ways. Give their indices, as in {kept}.")
        return kept

    def answer_form(self) -> str:
        mark = f"{{{self.question.revises}}}"
        return (
            f"a list of the numbers of the tokens that stay. Take them from the extent of {mark} only, "
            f"and keep the tokens of {mark} itself"
        )

    def answer_schema(self) -> dict[str, Any]:
        return indices_schema()

    def describe(self, answer: Any, subject: Subject) -> str | Excerpt:
        extent = self._spans(subject)[0]
        return Excerpt(extent, set(extent) - set(answer))
