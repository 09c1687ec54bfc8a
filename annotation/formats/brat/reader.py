"""A brat folder: each line of a text is an item, and each .ann file one person's judgement of every line."""

from collections.abc import Iterator, Sequence
from posixpath import basename

from annotation.errors import InputError
from annotation.formats.brat import parsing
from annotation.formats.brat.folders import Copy, apart, documents_in, file_name, is_ann
from annotation.formats.options import Reading
from annotation.formats.records import JudgementRecord, Record, Report
from annotation.formats.sources import Source
from annotation.formats.standoff.counting import Counting, countings
from annotation.formats.standoff.labels import SpanLabels, implied, options_of, spans_question
from annotation.formats.standoff.placing import Marked, Text, Work, records_of
from annotation.formats.text.documents import document_name, split_of
from annotation.protocols import Protocol

# A text is read whole.
MAX_TEXT = 32 * 1024**2


def recognises(name: str, head: str) -> bool:
    return is_ann(name)


def protocol_from(sources: Sequence[Source], columns: dict[str, str], report: Report) -> Protocol:
    used = {span.label for s in sources if is_ann(s.name) for span in parsing.spans_in(s, Report())}
    listed = [label for source in _configurations(sources) for label in parsing.configured_labels(source)]
    options = options_of([*listed, *sorted(used)], sources[0].name, report) or [{"value": "Span"}]
    return implied("brat", "brat", [spans_question(options)], sources[0].name)


def _configurations(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if basename(source.name) == parsing.CONFIGURATION]


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    return records_of(_texts(sources, reading), reading)


def _texts(sources: Sequence[Source], reading: Reading) -> Iterator[Text]:
    labels, report = SpanLabels(reading.protocol), reading.report
    if reading.labels:
        labels.check(sources[0].name)
    for source in sources:
        if source.size > MAX_TEXT:
            source.fail(f"a file of brat's may have {MAX_TEXT >> 20} MB at most.")
    own = {mark for source in _configurations(sources) for mark in parsing.exported_by(source, reading.slug)}
    documents, names = documents_in(sources, report), _Names(reading.known_texts())
    for number, (name, copies) in enumerate(documents.items()):
        reading.progress(number / len(documents), f"Reading: {number:,} of {len(documents):,} documents")
        first = copies[0]
        text = Text(names.find(name, first), _whole(first.text), first.text.name, by_line=True)
        text.split, text.facts = split_of(document_name(first.text)), {"digest": first.digest}
        for copy in copies:
            if copy.digest != first.digest:
                copy.text.fail(
                    f"its words differ from those of {first.text.name}, so the spans cannot be compared."
                )
            if not reading.labels:
                continue
            if copy.spans is None:
                report.warn("texts have no .ann file, and so got no judgement", copy.text.name)
            elif own and text.document in names.known and _fingerprint(copy, copy.spans) in own:
                report.warn("files hold this study's own final labels, which were left out", copy.spans.name)
            else:
                _add_work(text, copy, copy.spans, labels, report)
        yield text


def _fingerprint(copy: Copy, spans: Source) -> str:
    return parsing.fingerprint(copy.path[-1], spans.lines())


class _Names:
    """Finds the study's document for a file: by the path that an export gives it, or by its words."""

    def __init__(self, known: dict[str, str | None]) -> None:
        self.known = known
        self._by_digest = {digest: name for name, digest in known.items()}
        self._by_path = {file_name(name): name for name in known}
        self._by_path |= {apart(path, name): name for path, name in self._by_path.items()}
        self._by_path |= {name: name for name in known}

    def find(self, name: str, copy: Copy) -> str:
        paths = ("/".join(copy.path[first:]) for first in range(len(copy.path) - name.count("/")))
        named = [self._by_path[path] for path in paths if path in self._by_path]
        fitting = [one for one in named if self.known[one] in (None, copy.digest)]
        return fitting[0] if fitting else self._by_digest.get(copy.digest, name)


def _whole(source: Source) -> str:
    """With its byte-order mark, which brat counts and an export must write again."""
    with source.open() as stream:
        return stream.read().decode(source.encoding)


def _add_work(text: Text, copy: Copy, source: Source, labels: SpanLabels, report: Report) -> None:
    whole = text.text if copy.text.name == text.where else _whole(copy.text)
    spans = parsing.spans_in(source, report)
    counting = _counting(whole, spans, source)
    if counting.habits and whole is text.text:
        text.facts["counting"] = counting.habits
    marked = []
    for label, pieces, _, line in spans:
        try:
            question, value = labels.find(label)
        except ValueError as error:
            source.fail(str(error), line)
        marked.append(Marked(question, value, counting.inward(pieces) or [], f"{source.name}, line {line}"))
    text.works.append(Work(JudgementRecord(copy.annotator, labels.nothing), marked, whole))
    report.counts[f"Documents annotated by {copy.annotator}"] += 1
    report.counts["Spans read"] += len(marked)


def _counting(text: str, spans: list[parsing.Span], source: Source) -> Counting:
    """The one by which every span has the words that it quotes."""
    faults = []
    for counting in countings(text):
        wrong = next((span for span in spans if counting.find(span.pieces, span.quoted) is None), None)
        if wrong is None:
            return counting
        faults.append((wrong.line, counting.mismatch(wrong.pieces, wrong.quoted)))
    line, message = max(faults, key=lambda fault: fault[0])
    raise InputError(f"{message} Was the text changed after it was annotated?", source.name, line)
