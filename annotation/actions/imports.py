"""Importing files: read and check everything first, then store it so that it appears at once."""

import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from annotation import hooks
from annotation.access import require_unarchived, require_undeleted
from annotation.actions.machines import check_is_machine
from annotation.actions.people import checked_name
from annotation.actions.slots import balance_slots
from annotation.actions.studies import check_certainty, check_replicas, check_slug, create_study, update_study
from annotation.errors import InputError
from annotation.formats.options import Progress, Reading
from annotation.formats.records import Report
from annotation.formats.registry import EVERY_SELECTOR, READERS, Reader, serves, sort_by_format
from annotation.formats.sources import Source, open_sources
from annotation.importing.choosing import Choice
from annotation.importing.copies import create_copy
from annotation.importing.findings import findings_of
from annotation.importing.intake import store_portions
from annotation.importing.reading import Files, known_texts
from annotation.importing.spool import Spool, begin_kept, open_kept
from annotation.importing.storing import KNOWN_ITEMS, KNOWN_JUDGEMENTS, REVIVED_ITEMS
from annotation.models import Study
from annotation.models.studies import ADAPTIVE_REPLICAS
from annotation.protocols import Protocol, builtin_names, builtin_protocol, load_protocol
from annotation.records import StudyRecords

LABEL_USES = ("judgements", "gold", "ignore")
# The options that are settings of the study.
SETTINGS = ("replicas", "plan", "certainty", "in_order")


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
    # For running text: a spaCy pipeline's name or folder, or else the language whose rules split it.
    parser: str | None = None
    language: str | None = None
    # Take only this many of the files' items, at random.
    sample: int | None = None
    # The annotator who is a machine or, if the files have only one, its name.
    machine: str | None = None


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
    kept: Path | None = None,
) -> Imported:
    """Add what the files hold to a study, which is created if need be. `kept` is a preview's folder."""
    options = options or ImportOptions()
    check_slug(slug)
    check_replicas(1 if options.replicas is None else options.replicas)
    if study := Study.objects.filter(slug=slug).first():
        require_undeleted(study)
        require_unarchived(study)
    choice = _choice(study, options)
    if options.certainty is not None and options.replicas is None and (not study or study.replicas == 1):
        options = replace(options, replicas=ADAPTIVE_REPLICAS)
    certainty = study.certainty if study and options.certainty is None else options.certainty
    check_certainty(certainty, options.replicas or (study.replicas if study else 1))
    with _opened(study, paths, options) as files, ExitStack() as stack:
        spool = open_kept(kept, files.basis()) if kept else None
        reading_share = 0 if spool else 0.9 if options.parser else 0.5
        if spool:
            stack.enter_context(spool.file)
        else:
            spool = Spool(stack.enter_context(tempfile.TemporaryFile()), files.reading.report)
            deque(files.read_into(spool, _within(progress, 0, reading_share)), maxlen=0)
        cut = choice.made(spool.replay, spool.report)
        created = study is None
        study = study or _start_study(slug, files.reading.protocol, options, files.groups)
        try:
            portions = map(cut, spool.replay(_within(progress, reading_share, 1)))
            intake = store_portions(study, [Path(path).name for path in paths], portions, spool.report)
        except BaseException:
            if created and not study.intakes.exists():
                study.delete()
            raise
    if not created:
        _apply_settings(study, options)
    for hook in hooks.after_import:
        hook(study)
    items = intake.items + spool.report.counts[REVIVED_ITEMS]
    return Imported(study, items, intake.judgements, spool.report)


def preview_files(
    study: Study, paths: Sequence[Path], options: ImportOptions, progress: Progress, kept: Path
) -> dict[str, Any]:
    """Say what importing the files would bring, and keep their rows in a folder for `import_files`."""
    choice = _choice(study, options)
    with _opened(study, paths, options) as files:
        basis, spool = files.basis(), begin_kept(kept, report := files.reading.report)
        with spool.file:
            deque(files.read_into(spool, progress), maxlen=0)
            spool.seal(kept, basis)
            findings = findings_of(study, map(choice.made(spool.replay, report), spool.replay()))
    return findings | {"warnings": report.warnings, "counts": list(report.counts.items())}


def _choice(study: Study | None, options: ImportOptions) -> Choice:
    if options.sample is not None and options.sample < 1:
        raise InputError(f"A sample has one item or more, not {options.sample}.")
    machine = None if options.machine is None else checked_name(options.machine)
    if machine and options.labels != "judgements":
        raise InputError("A machine's labels can only be kept as judgements. They never become gold.")
    if machine and study and (member := study.members.filter(name=machine).first()):
        check_is_machine(member)
    seed = study.seed if study and options.seed is None else options.seed or 0
    return Choice(options.sample, seed, machine)


@contextmanager
def _opened(study: Study | None, paths: Sequence[Path], options: ImportOptions) -> Iterator[Files]:
    report = Report()
    with ExitStack() as stack:
        sources = stack.enter_context(open_sources(paths, options.encoding))
        is_text = bool(options.parser or options.language)
        groups = sort_by_format(sources, options.format, report, texts_first=is_text and not options.columns)
        if options.columns and groups.keys() == {"text"}:
            groups["text"][0].fail(
                "this looks like plain text, which has no columns. If it is a table, name that as its "
                "format, on the page or with --format table."
            )
        if is_text and not groups.keys() & {"text", "table"}:
            report.warn("parser or language was not used: the files have their own tokens")
        protocol = _choose_protocol(study, options, groups, report)
        layers = {
            name: stack.enter_context(open_sources(getattr(options, name), options.encoding))
            for name in ("text", "time", "wordsense", "documents")
        }
        reading = Reading(
            protocol,
            report,
            seed=study.seed if study else options.seed or 0,
            documents=next(iter(layers["documents"]), None),
            pairs_per_sentence=options.pairs_per_sentence,
            columns=options.columns,
            labels=options.labels != "ignore",
            annotators=list(study.members.order_by("pk").values_list("name", flat=True)) if study else [],
            parser=options.parser,
            language=options.language,
            known_texts=partial(known_texts, study),
            known_records=StudyRecords(study, names=True).documents if study else lambda names: (),
            slug=study.slug if study else "",
            text=layers["text"],
            time=layers["time"],
            wordsense=layers["wordsense"],
        )
        yield Files(study, groups, reading, options.labels, bool(options.machine))


def _within(progress: Progress, start: float, end: float) -> Progress:
    return lambda share, step: progress(start + share * (end - start), step)


def _choose_protocol(
    study: Study | None, options: ImportOptions, groups: dict[str, list[Source]], report: Report
) -> Protocol:
    name = options.protocol
    given = load_protocol(name) if name else None
    if study and given:
        own = study.protocol
        if given.name != own.name:
            raise InputError(f"The study {study.slug!r} uses the protocol {own.name}, not {given.name}.")
        if given.model_dump(exclude={"guidelines"}) != own.model_dump(exclude={"guidelines"}):
            report.warn("protocol was not used: a study keeps the protocol that it started with", name or "")
    protocol = study.protocol if study else given
    if protocol and "prodigy" in groups and not options.format and not protocol.questions_of("spans"):
        groups.setdefault("table", []).extend(groups.pop("prodigy"))  # Its lines are a table's rows too.
    if not protocol and "jsonl" not in groups:
        protocol = _made_of_labels(groups, options.columns, report)
    for format_name, sources in groups.items():
        reader = READERS[format_name]
        implied = reader.module.protocol_of(sources[0]) if hasattr(reader.module, "protocol_of") else None
        protocol = protocol or implied
        if protocol is None:
            choices = ", ".join(_fitting(reader, implied)) or "a built-in protocol or a protocol file"
            sources[0].fail(f"say which protocol these items are for with --protocol: {choices}.")
        if hasattr(reader.module, "protocol_from") and not serves(reader, protocol):
            way = " To find those in the texts, name plain text as the format (--format text)."
            sources[0].fail(
                f"{reader.label} gives whole lines or texts as items, but {protocol.name} asks about "
                f"{protocol.items}.{way if format_name == 'brat' else ''}"
            )
        if not _fits(protocol, reader, implied):
            fitting = " or ".join(_fitting(reader, implied))
            sources[0].fail(f"this is {reader.label} for {fitting}, but the study asks {protocol.name}.")
    assert protocol
    return protocol


def _fitting(reader: Reader, implied: Protocol | None) -> Sequence[str]:
    if implied:
        return [implied.name]
    return reader.protocols or [n for n in builtin_names() if builtin_protocol(n).items in reader.selectors]


def protocol_from_labels(paths: Sequence[Path]) -> Protocol:
    """The protocol that the files of another annotation tool imply."""
    with open_sources(paths) as sources:
        protocol = _made_of_labels(sort_by_format(sources, None, Report()), {}, Report())
    if not protocol:
        raise InputError(
            "These are no files of brat, Label Studio or Prodigy. From brat, give both the .txt and the .ann "
            "files; from Label Studio, the export named JSON, not JSON-MIN. Or choose a protocol above."
        )
    return protocol


def _made_of_labels(
    groups: dict[str, list[Source]], columns: dict[str, str], report: Report
) -> Protocol | None:
    for format_name, sources in groups.items():
        if make := getattr(READERS[format_name].module, "protocol_from", None):
            return make(sources, columns, report)
    return None


def _fits(protocol: Protocol, reader: Reader, implied: Protocol | None) -> bool:
    if implied is None or reader.selectors == EVERY_SELECTOR:
        return serves(reader, protocol)
    # A release serves any protocol about its kind of item, and an export only the one that it was made for.
    return protocol.items == implied.items if reader.selectors else protocol.name == implied.name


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
