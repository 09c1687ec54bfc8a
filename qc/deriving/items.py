"""From sentences and their final spans to the items of the next study. Imports no Django."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, groupby, product
from typing import Any, NamedTuple

from annotation.errors import InputError
from annotation.formats.offsets import pieces_of, stretch_of
from annotation.formats.records import ItemRecord, Record, Report, SentenceRecord
from annotation.formats.selected import Found, finished, spans_for
from annotation.protocols import Protocol, Question
from annotation.protocols.kinds.spans import Spans
from annotation.protocols.selectors import FILLED, Selector

# In one sentence. Their pairs grow with the square: these give 4,950.
MOST_PAIRED = 100
SPANS = "Final spans"


class Marked(NamedTuple):
    """A final span in its sentence."""

    sentence: SentenceRecord
    tokens: list[int]
    # Its entry in `meta.derived`, but for the mark.
    link: dict[str, Any]
    # Its part of an item's key.
    name: str
    columns: dict[str, str]


def span_questions(protocol: Protocol) -> list[Question]:
    return [question for question in protocol.questions if isinstance(question.rules, Spans)]


def selector_for(protocol: Protocol) -> Selector | None:
    """How spans fill its marks, if they can: one at a time, or two."""
    if any(question.suggest for question in protocol.questions):
        return None
    by_count: dict[int, Selector] = {1: "predicates", 2: "pairs"}
    selector = by_count.get(len(protocol.marks))
    return selector if protocol.items in ("sentences", selector) else None


def check_protocol(protocol: Protocol) -> Selector:
    if not (selector := selector_for(protocol)):
        raise InputError(
            f"Spans cannot fill the items of {protocol.name}. Choose a protocol with one mark, such as "
            'arguments (items = "predicates"), or with two, such as temporal (items = "pairs").'
        )
    return selector


class Deriver:
    def __init__(
        self,
        source: str,
        asked: Protocol,
        protocol: Protocol,
        window: int,
        labels: Collection[str],
        report: Report,
    ) -> None:
        """`source` is the slug of the study that marked the spans, and `asked` is its protocol."""
        self.source, self.window, self.labels, self.report = source, window, labels, report
        self.questions = [question.name for question in span_questions(asked)]
        self.protocol = protocol.model_copy(update={"items": check_protocol(protocol)})
        names = [mark.name for mark in protocol.marks]
        builtin = FILLED[self.protocol.items]
        self.marks = builtin if set(names) == set(builtin) else names

    def records(self, source: Iterable[Record]) -> Iterator[Record]:
        """Every sentence, and the items that end in it. `source` holds only items whose spans are final."""
        recent: deque[list[Marked]] = deque()
        for sentence, spans in self._sentences(source):
            yield sentence
            if len(self.marks) == 1:
                yield from (self._item([span]) for span in spans)
            elif len(spans) > MOST_PAIRED:
                where = f"sentence {sentence.position} of {sentence.document}"
                self.report.warn(f"sentences have over {MOST_PAIRED} spans, and give no pairs", where)
            elif spans:
                while recent and not self._is_near(recent[0][0].sentence, sentence):
                    recent.popleft()
                for earlier in recent:
                    yield from map(self._item, product(earlier, spans))
                yield from self._pairs_within(spans)
                recent.append(spans)

    def _is_near(self, earlier: SentenceRecord, later: SentenceRecord) -> bool:
        return earlier.document == later.document and later.position - earlier.position <= self.window

    def _pairs_within(self, spans: list[Marked]) -> Iterator[ItemRecord]:
        for first, second in combinations(spans, 2):
            if first.tokens == second.tokens:
                self.report.warn("pairs were left out, as both spans have the same words", first.link["item"])
            else:
                yield self._item([first, second])

    def _sentences(self, source: Iterable[Record]) -> Iterator[tuple[SentenceRecord, list[Marked]]]:
        # An item of two sentences comes after its first, so the spans in its second must wait.
        waiting: dict[tuple[str, int], list[tuple[ItemRecord, str, dict[str, Any], int]]] = defaultdict(list)
        document, end = None, 0
        for sentence, items in _with_items(source):
            for item in items:
                for question, span in self._spans_of(item):
                    length = len(sentence.tokens)
                    if span["tokens"][0] < length <= span["tokens"][-1]:
                        self.report.warn("spans run over two sentences, and were left out", item.key)
                        continue
                    home, shift = (sentence, 0) if span["tokens"][0] < length else (item.sentences[1], length)
                    waiting[home.document, home.position].append((item, question, span, shift))
            stretch = stretch_of(sentence, end if sentence.document == document else 0)
            document, end = sentence.document, stretch.start + len(stretch.original)
            found: dict[str, Marked] = {}
            for item, question, span, shift in waiting.pop((sentence.document, sentence.position), ()):
                tokens = [index - shift for index in span["tokens"]]
                runs, offsets = _runs(tokens), pieces_of(tokens, stretch.offsets)
                link = {
                    "study": self.source,
                    "item": item.key,
                    "question": question,
                    **span,
                    "offsets": offsets,
                }
                words = ",".join(f"{first}-{last}" if last > first else f"{first}" for first, last in runs)
                name = f"{sentence.position}:{words}:{span['label']}"
                self.report.counts[SPANS] += 1
                if name in found:
                    self.report.counts["Spans that repeat another's words and label"] += 1
                else:
                    found[name] = Marked(sentence, tokens, link, name, item.meta.get("columns", {}))
            yield sentence, sorted(found.values(), key=lambda span: (span.tokens, span.name))
        for left in waiting.values():
            what = "spans lie in a second sentence that stands before the first, and were left out"
            self.report.warn(what, left[0][0].key, len(left))

    def _spans_of(self, item: ItemRecord) -> Iterator[tuple[str, dict[str, Any]]]:
        assert item.final
        for question in self.questions:
            for span in item.final.answers.get(question, ()):
                if not self.labels or str(span["label"]) in self.labels:
                    yield question, span

    def _item(self, spans: Sequence[Marked]) -> ItemRecord:
        first, last = spans[0].sentence, spans[-1].sentence
        found = [
            Found(span.tokens, list(range(len(span.sentence.tokens)))).shifted(
                0 if span.sentence is first else len(first.tokens)
            )
            for span in spans
        ]
        meta: dict[str, Any] = {
            "derived": [{"mark": mark, **span.link} for mark, span in zip(self.marks, spans, strict=True)]
        }
        if spans[0].columns:
            meta["columns"] = spans[0].columns
        key = f"{first.document}:{'+'.join(span.name for span in spans)}"
        sentences = [first] if last is first else [first, last]
        return finished(ItemRecord(key, sentences, spans_for(self.protocol, found), meta))


def _with_items(records: Iterable[Record]) -> Iterator[tuple[SentenceRecord, list[ItemRecord]]]:
    sentence, items = None, list[ItemRecord]()
    for record in records:
        if isinstance(record, ItemRecord):
            items.append(record)
            continue
        if sentence:
            yield sentence, items
        sentence, items = record, []
    if sentence:
        yield sentence, items


def _runs(tokens: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last token of each stretch without a gap."""
    runs = ([index for _, index in run] for _, run in groupby(enumerate(tokens), lambda at: at[1] - at[0]))
    return [(run[0], run[-1]) for run in runs]
