"""An item's words as HTML: as they were written, with marks, cuts or labelled spans in them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, pairwise

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from annotation.direction import direction_of
from annotation.models import Item
from annotation.protocols.kinds.base import Highlight

HUES = 8  # As in vendler.css.
# How many unmarked words are shown on each side of a span.
NEAR = 3


class Passage:
    def __init__(self, item: Item) -> None:
        self.tokens, self.glued = item.tokens, set(item.glued)
        # By token: those that are written as one word with it, and that word.
        self.joined = {
            index: (range(first, end), word)
            for first, end, word in item.meta.get("joined", ())
            for index in range(first, end)
        }

    def widened(self, wrappers: Mapping[int, str]) -> dict[int, str]:
        """A mark on a part of a written word covers all of it. Only two marks in one word take it apart."""
        shared = {
            index: wrappers[part]
            for index, (parts, _) in self.joined.items()
            for part in reversed(parts)
            if part in wrappers
        }
        return shared | dict(wrappers)

    def wrapped(self, indices: Iterable[int], wrappers: Mapping[int, str]) -> SafeString:
        """Each run of tokens in its wrapper, which is HTML with {} for the words."""
        runs = [(wrapper, list(run)) for wrapper, run in groupby(indices, lambda i: wrappers.get(i, "{}"))]
        return self._line([(run, format_html(wrapper, self._words(run))) for wrapper, run in runs])

    def highlighted(self, spans: Sequence[Highlight], odd: Collection[Highlight] = ()) -> SafeString:
        """The spans among the words near them. One that has a gap or crosses another follows by itself."""
        nested: list[Highlight] = []
        apart, ends = [], [len(self.tokens)]
        for span in sorted(spans, key=lambda span: (span.tokens[0], -span.tokens[-1])):
            first, last = span.tokens[0], span.tokens[-1]
            while ends[-1] < first:
                ends.pop()
            if last - first + 1 == len(span.tokens) and last <= ends[-1]:
                nested.append(span)
                ends.append(last)
            else:
                apart.append(span)
        lines = [self._in_text(nested, odd)] if nested else []
        for span in apart:
            words = self._line([(span.tokens, escape(self._words(span.tokens, gaps=" … ")))])
            lines.append(mark_safe(_opening(span, odd) + words + _closing(span)))
        return format_html('<span class="words">{}</span>', mark_safe(" · ".join(lines)))

    def _in_text(self, spans: Sequence[Highlight], odd: Collection[Highlight]) -> SafeString:
        """`spans` nest, and are in the order in which they open."""
        opening, closing = dict[int, str](), dict[int, str]()
        for span in spans:
            first, end = span.tokens[0], span.tokens[-1] + 1
            opening[first] = opening.get(first, "") + _opening(span, odd)
            closing[end] = _closing(span) + closing.get(end, "")
        covered = {index for span in spans for index in span.tokens}
        pieces = []
        for start, end in pairwise(sorted({0, len(self.tokens), *opening, *closing})):
            run = range(start, end)
            kept = run if start in covered else self._near_spans(run)
            words = self._words(kept, gaps=" … ")
            words = ("… " if kept[0] > start else "") + words + (" …" if kept[-1] < end - 1 else "")
            pieces.append((run, opening.get(start, "") + escape(words) + closing.get(end, "")))
        return self._line(pieces)

    def _near_spans(self, run: range) -> Sequence[int]:
        head, tail = run[: NEAR if run.start else 0], run[-NEAR:] if run.stop < len(self.tokens) else ()
        kept = {part for index in (*head, *tail) for part in self.joined.get(index, ([index],))[0]}
        return run if len(run) <= len(kept) + NEAR else sorted(kept.intersection(run))

    def _words(self, indices: Sequence[int], gaps: str = " ") -> str:
        """A word is as it was written if all its tokens are there. A part of it is shown as that token."""
        there, pieces = set(indices), list[str]()
        for before, index in pairwise([-1, *indices]):
            parts, word = self.joined.get(index, ((), ""))
            if not (parts and there.issuperset(parts)):
                word = self.tokens[index]
            elif index > parts[0]:
                continue
            pieces += [self._between(before, index, gaps) if pieces else "", word]
        return "".join(pieces)

    def _between(self, before: int, index: int, gaps: str = " ") -> str:
        return gaps if index > before + 1 else "" if before in self.glued else " "

    def _line(self, pieces: Sequence[tuple[Sequence[int], str]]) -> SafeString:
        """Each piece is its tokens and their HTML."""
        later = (self._between(before[-1], run[0]) + html for (before, _), (run, html) in pairwise(pieces))
        html = "".join([pieces[0][1], *later]) if pieces else ""
        return format_html('<span dir="{}">{}</span>', direction_of(self.tokens), mark_safe(html))


def _opening(span: Highlight, odd: Collection[Highlight]) -> str:
    if span in odd:
        return f'<span class="span hue-{span.rank % HUES} differs" title="Not in the other answer">≠ '
    return f'<span class="span hue-{span.rank % HUES}">'


def _closing(span: Highlight) -> str:
    return format_html('<bdi class="tag">{}</bdi></span>', span.label)
