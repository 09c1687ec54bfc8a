"""Importing files: read and check everything first, then store it so that it appears at once."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from annotation import hooks
from annotation.actions.slots import balance_slots
from annotation.actions.studies import check_certainty, check_replicas, check_slug, create_study, update_study
from annotation.errors import InputError
from annotation.formats.jsonl_schema import Checker
from annotation.formats.options import Reading
from annotation.formats.records import GoldRecord, ItemRecord, Record, Report
from annotation.formats.registry import READERS, Reader, serves, sort_by_format
from annotation.formats.sources import Source, open_sources
from annotation.importing.copies import create_copy, warn_of_differences
from annotation.importing.intake import store_portions
from annotation.importing.preparing import Portion, portions
from annotation.importing.repeats import match_restated
from annotation.importing.storing import KNOWN_ITEMS, KNOWN_JUDGEMENTS
from annotation.models import Study
from annotation.models.studies import ADAPTIVE_REPLICAS
from annotation.protocols import Protocol, load_protocol, voting
from annotation.protocols.selectors import BY_NAME

LABEL_USES = ("judgements", "gold", "ignore")
# The options that are settings of the study.
SETTINGS = ("replicas", "plan", "certainty", "in_order")

Progress = Callable[[float, str], None]


@dataclass
class ImportOptions:
    # A built-in protocol's name or a file's path. By default the study's own, else what the files imply.
    protocol: str | None = None
    format: str | None = None
    labels: str = "judgements"
    replicas: int | None = None
    plan: str | None = None
    seed: int | None = None
    text: Sequence[Path] = ()
    documents: Sequence[Path] = ()
    time: Sequence[Path] = ()
    wordsense: Sequence[Path] = ()
    pairs_per_sentence: int = Reading.pairs_per_sentence
    columns: dict[str, str] = field(default_factory=dict)
    # The encoding of every text file. None means UTF-8.
    encoding: str | None = None
    certainty: float | None = None
    in_order: bool | None = None


@dataclass(frozen=True)
class Imported:
    study: Study
    items: int
    judgements: int
    report: Report

    def as_json(self) -> dict[str, Any]:
        warnings = self.report.warnings + ([] if self.items or self.judgements else [self._why_nothing()])
        counts = list(self.report.counts.items())
        return {"items": self.items, "judgements": self.judgements, "warnings": warnings, "counts": counts}

    def _why_nothing(self) -> str:
        if not self.report.counts[KNOWN_ITEMS]:
            return f"No item was added: the files hold none for the protocol {self.study.protocol.name}."
        what = "item and judgement" if self.report.counts[KNOWN_JUDGEMENTS] else "item"
        return f"No item or judgement was added: the study already has every {what} of these files."


def import_files(
    slug: str,
    paths: Sequence[Path],
    options: ImportOptions | None = None,
    progress: Progress = lambda share, step: None,
) -> Imported:
    """Add what the files hold to a study, which is created if need be."""
    options = options or ImportOptions()
    check_slug(slug)
    check_replicas(1 if options.replicas is None else options.replicas)
    study = Study.objects.filter(slug=slug).first()
    if options.certainty is not None and options.replicas is None and (not study or study.replicas == 1):
        options = replace(options, replicas=ADAPTIVE_REPLICAS)
    certainty = study.certainty if study and options.certainty is None else options.certainty
    check_certainty(certainty, options.replicas or (study.replicas if study else 1))
    report = Report()
    with ExitStack() as stack:
        sources = stack.enter_context(open_sources(paths, options.encoding))
        groups = sort_by_format(sources, options.format, report)
        protocol = _choose_protocol(study, options.protocol, groups, report)
        layers = {
            name: stack.enter_context(open_sources(getattr(options, name), options.encoding))
            for name in ("text", "time", "wordsense", "documents")
        }
        reading = Reading(
            protocol,
            report,
            seed=study.seed if study else options.seed or 0,
            documents=next(iter(layers.pop("documents")), None),
            pairs_per_sentence=options.pairs_per_sentence,
            columns=options.columns,
            labels=options.labels != "ignore",
            annotators=list(study.members.order_by("pk").values_list("name", flat=True)) if study else [],
            **layers,
        )
        spool = stack.enter_context(tempfile.TemporaryFile())
        count = _spool(_read(study, groups, reading, options.labels), spool, progress)
        if study and "jsonl" in groups:
            warn_of_differences(study, groups["jsonl"][0], report)
        created = study is None
        study = study or _start_study(slug, protocol, options, groups)
        try:
            names = [Path(path).name for path in paths]
            intake = store_portions(study, names, _replay(spool, count, progress), report)
        except BaseException:
            if created and not study.intakes.exists():
                study.delete()
            raise
    if not created:
        _apply_settings(study, options)
    for hook in hooks.after_import:
        hook(study)
    return Imported(study, intake.items, intake.judgements, report)


def _choose_protocol(
    study: Study | None, name: str | None, groups: dict[str, list[Source]], report: Report
) -> Protocol:
    given = load_protocol(name) if name else None
    if study and given:
        own = study.protocol
        if given.name != own.name:
            raise InputError(f"The study {study.slug!r} uses the protocol {own.name}, not {given.name}.")
        if given.model_dump(exclude={"guidelines"}) != own.model_dump(exclude={"guidelines"}):
            report.warn("protocol was not used: a study keeps the protocol that it started with", name or "")
    protocol = study.protocol if study else given
    for format_name, sources in groups.items():
        reader = READERS[format_name]
        implied = reader.module.protocol_of(sources[0]) if hasattr(reader.module, "protocol_of") else None
        builtin = [name for name, selector in BY_NAME.items() if selector in reader.selectors]
        fitting = [implied.name] if implied else reader.protocols or builtin
        protocol = protocol or implied
        if protocol is None:
            choices = ", ".join(fitting) or "a built-in protocol or a protocol file"
            sources[0].fail(f"say which protocol these items are for with --protocol: {choices}.")
        if not _fits(protocol, reader, implied):
            sources[0].fail(
                f"this is {reader.label} for {' or '.join(fitting)}, but the study asks {protocol.name}."
            )
    assert protocol
    return protocol


def _fits(protocol: Protocol, reader: Reader, implied: Protocol | None) -> bool:
    if implied is None:
        return serves(reader, protocol)
    # A corpus serves any protocol about its kind of item, and an export only the one that it was made for.
    return protocol.items == implied.items if reader.selectors else protocol.name == implied.name


def _read(
    study: Study | None, groups: dict[str, list[Source]], reading: Reading, labels: str
) -> Iterator[Record]:
    taken: set[str] = set()
    # EDeR files come last, so that an export's rows can be checked against the keys of the other files.
    for name, sources in sorted(groups.items(), key=lambda group: group[0] == "eder"):
        reader = READERS[name]
        records = reader.module.read(sources, reading)
        if labels != "judgements":
            records = _relabelled(records, labels, reading.report)
        if name == "eder":
            records = match_restated(study, records, reading.report, taken)
        if reader.selectors or reader.protocols:
            records = _fitting(records, reading.protocol, reader)
        for record in records:
            if name != "eder" and "eder" in groups and isinstance(record, ItemRecord):
                taken.add(record.key)
            yield record


def _relabelled(records: Iterable[Record], labels: str, report: Report) -> Iterator[Record]:
    for record in records:
        if isinstance(record, ItemRecord):
            gold = record.gold or _as_gold(record, report) if labels == "gold" else None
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


def _as_gold(item: ItemRecord, report: Report) -> GoldRecord | None:
    if item.final and not item.final.ties:
        return GoldRecord(item.final.answers)
    current = [judgement for judgement in item.judgements if judgement.standing in ("current", "withdrawn")]
    if not current:
        return None
    (answers, _), *tied = voting.leaders(voting.shares([judgement.answers for judgement in current]))
    if tied:
        report.warn("items got no gold answer, because their labels are tied", item.key)
        return None
    winner = next(judgement for judgement in current if judgement.answers == answers)
    return GoldRecord(winner.answers, str(winner.notes.get("explanation", "")))


def _spool(records: Iterable[Record], spool: IO[bytes], progress: Progress) -> int:
    """Keep the records on disk, so that a fault in the last line is found before anything is stored."""
    count = items = 0
    for portion in portions(records):
        pickle.dump(portion, spool)
        count += 1
        items += len(portion.items)
        # The total is unknown until the end, so this only approaches a half.
        progress(0.5 * count / (count + 10), f"Reading: {items:,} items so far")
    if not count:
        raise InputError("The files hold nothing to import.")
    return count


def _replay(spool: IO[bytes], count: int, progress: Progress) -> Iterator[Portion]:
    spool.seek(0)
    for number in range(count):
        progress(0.5 + 0.5 * number / count, "Storing")
        yield pickle.load(spool)


def _start_study(
    slug: str, protocol: Protocol, options: ImportOptions, groups: dict[str, list[Source]]
) -> Study:
    settings = _given(options, *SETTINGS, "seed")
    if "jsonl" in groups:
        return create_copy(slug, protocol, groups["jsonl"][0], **settings)
    return create_study(slug, protocol, **settings)


def _apply_settings(study: Study, options: ImportOptions) -> None:
    before = (study.replicas, study.certainty)
    if settings := _given(options, *SETTINGS):
        update_study(study, **settings)
    if (study.replicas, study.certainty) != before:
        balance_slots(study)


def _given(options: ImportOptions, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) not in (None, "")}
