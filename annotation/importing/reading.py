"""The first half of an import: each format's reader in turn, with the labels as the user wants them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from annotation.errors import InputError
from annotation.formats.jsonl_schema import Checker
from annotation.formats.options import Progress, Reading
from annotation.formats.records import GoldRecord, ItemRecord, Record, Report
from annotation.formats.registry import READERS, Reader
from annotation.formats.sources import Source
from annotation.formats.text.documents import documents_of
from annotation.importing.copies import warn_of_differences
from annotation.importing.preparing import Portion
from annotation.importing.repeats import match_restated
from annotation.importing.spool import Spool
from annotation.models import Member, Sentence, Study
from annotation.protocols import Protocol, voting


@dataclass
class Files:
    """The open files of one import, by format."""

    study: Study | None
    groups: dict[str, list[Source]]
    reading: Reading
    labels: str
    # The files' labels, or one annotator's, will be stored as a machine's.
    by_machine: bool = False

    def read_into(self, spool: Spool, progress: Progress) -> Iterator[Portion]:
        is_measured, items = False, 0

        def measured(share: float, step: str) -> None:
            nonlocal is_measured
            is_measured = True
            progress(share, step)

        reading = replace(self.reading, progress=measured)
        for portion in spool.fill(self._read(reading)):
            items += len(portion.items)
            if not is_measured:  # The total is unknown until the end, so this only approaches it.
                progress(spool.count / (spool.count + 10), f"Reading: {items:,} items so far")
            yield portion
        if self.study and "jsonl" in self.groups:
            warn_of_differences(self.study, self.groups["jsonl"][0], reading.report)

    def _read(self, reading: Reading) -> Iterator[Record]:
        taken: set[str] = set()
        # EDeR files come last, so that an export's rows can be checked against the keys of the other files.
        for name, sources in sorted(self.groups.items(), key=lambda group: group[0] == "eder"):
            reader = READERS[name]
            records = reader.module.read(sources, reading)
            if self.labels != "judgements":
                records = _relabelled(records, self.labels, _machine_names(self.study), reading.report)
            if name == "eder":
                records = match_restated(self.study, records, reading.report, taken, self.by_machine)
            if reader.selectors or reader.protocols:
                records = _fitting(records, reading.protocol, reader)
            for record in records:
                if name != "eder" and "eder" in self.groups and isinstance(record, ItemRecord):
                    taken.add(record.key)
                yield record

    def basis(self) -> object:
        """All that reading takes from the study. While it stays the same, so do the rows."""
        reading = replace(self.reading, report=Report())
        texts = documents_of(self.groups["text"], reading) if "text" in self.groups else []
        names = [document.name for document in texts]
        asked = reading.protocol.model_dump_json(exclude={"guidelines"})
        if not self.study or self.groups.keys() <= ({"text", "table"} if reading.splits_text else {"text"}):
            return names, asked
        intakes = self.study.intakes.filter(done=True).order_by("pk").values_list("pk", flat=True)
        return names, asked, reading.annotators, list(intakes), sorted(_machine_names(self.study))


def known_texts(study: Study | None) -> dict[str, str | None]:
    if study is None:
        return {}
    firsts = Sentence.objects.filter(document__study=study, position=1)
    digests = dict(firsts.values_list("document__name", "source__digest"))
    return {name: digests.get(name) for name in study.documents.values_list("name", flat=True)}


def _machine_names(study: Study | None) -> set[str]:
    rows = study.members.filter(Member.is_machine.q()).values_list("name", "pseudonym") if study else ()
    return {name for row in rows for name in row}


def _relabelled(
    records: Iterable[Record], labels: str, machines: set[str], report: Report
) -> Iterator[Record]:
    for record in records:
        if isinstance(record, ItemRecord):
            gold = record.gold or _as_gold(record, machines, report) if labels == "gold" else None
            record = replace(record, judgements=[], flags=[], gold=gold)
        yield record


def _fitting(records: Iterable[Record], protocol: Protocol, reader: Reader) -> Iterator[Record]:
    """Some readers give a built-in protocol's marks and answers, which one's own protocol may lack."""
    check, spans = Checker(protocol), set(protocol.span_names)
    what = f"This {reader.label} does not fit the study's protocol"
    for record in records:
        if isinstance(record, ItemRecord):
            if missing := spans - record.spans.keys():
                raise InputError(f"{what}: its items have no mark {min(missing)!r}.")
            try:
                for judgement in record.judgements:
                    check.answers(judgement.answers, record.spans, record.tokens)
                if record.gold:
                    check.answers(record.gold.answers, record.spans, record.tokens)
            except ValueError as error:
                raise InputError(
                    f"{what}: {error} (item {record.key}). "
                    "To take only the items, leave the labels out (--labels ignore)."
                ) from error
        yield record


def _as_gold(item: ItemRecord, machines: set[str], report: Report) -> GoldRecord | None:
    """From people's labels alone. `machines` names the study's, which the files may take for people."""
    counted = [judgement for judgement in item.judgements if judgement.standing in ("current", "withdrawn")]
    current = [j for j in counted if not (j.is_machines or j.annotator in machines or "machine" in j.notes)]
    is_peoples = not any(judgement.annotator in machines for judgement in counted)
    if is_peoples and item.final and not item.final.ties and "machine" not in item.final.notes:
        return GoldRecord(item.final.answers)
    if item.judgements and not current and (counted or any(j.is_machines for j in item.judgements)):
        report.warn("items got no gold answer, because a machine made their label or voted on it", item.key)
    if not current:
        return None
    (answers, _), *tied = voting.leaders(voting.shares([judgement.answers for judgement in current]))
    if tied:
        report.warn("items got no gold answer, because their labels are tied", item.key)
        return None
    winner = next(judgement for judgement in current if judgement.answers == answers)
    return GoldRecord(winner.answers, str(winner.notes.get("explanation", "")))
