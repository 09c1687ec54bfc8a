"""Judgements from the batch-results CSV files that MTurk's website gave requesters.

`Input.NAME` is what the requester uploaded and `Answer.NAME` what the worker sent. Both fill the table field
NAME, but only the latter can be an answer. A HIT that held a list numbers them, as in `Input.text_1`.
`Reading.columns` maps a field to any other header, with `{n}` for the number.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from django.utils.crypto import salted_hmac

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record
from annotation.formats.sources import Source
from annotation.formats.table.answers import UNTICKED
from annotation.formats.table.items import TEXT_FIELDS, RowItems
from annotation.formats.table.rows import HEADER_WITHIN, Row, read_rows
from annotation.words import column_key

OPTIONAL = ("AssignmentStatus", "SubmitTime", "WorkTimeInSeconds")
ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}
# What the website writes into a field that was left empty.
EMPTY = "{}"


def recognises(name: str, head: str) -> bool:
    lines = (line.casefold() for line in head.splitlines()[:HEADER_WITHIN])
    return any("workerid" in line and "answer." in line for line in lines)


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    maker = RowItems(reading.protocol)
    names = [name for name in maker.fields if name != "annotator"]
    fields = _Fields(names, maker.answer_fields, reading.columns)
    for source in sources:
        yield from _items(source, maker, fields, reading)


def _items(source: Source, maker: RowItems, fields: "_Fields", reading: Reading) -> Iterator[ItemRecord]:
    headers: dict[str, None] = {}
    answered = False
    for line, raw in read_rows(source, ["WorkerId"], OPTIONAL, report=reading.report):
        where = f"{source.name}, line {line}"
        row = _flattened(raw, source, line)
        if not headers:
            fields.check(row, source)
        headers |= dict.fromkeys(row)
        if not row["WorkerId"]:
            source.fail("the WorkerId is empty.", line)
        if row.get("AssignmentStatus", "").casefold() == "rejected":
            reading.report.warn("rejected assignments were left out", where)
            continue
        entries = fields.entries(row)
        if not entries:
            source.fail("the text is empty.", line)
        submitted = _time(row.get("SubmitTime", ""))
        seconds = re.fullmatch(r"([0-9]{1,8})([.,]00?)?", row.get("WorkTimeInSeconds", ""))
        for column, value in (("SubmitTime", submitted), ("WorkTimeInSeconds", seconds)):
            if row.get(column) and not value:
                reading.report.warn(
                    f"values of {column} are not as MTurk wrote them, and were left out", where
                )
        for entry in entries:
            item = maker.item({**entry, "annotator": _pseudonym(row["WorkerId"])}, source.name, line)
            for judgement in item.judgements:
                judgement.pseudonymous = answered = True
                judgement.created = submitted
                judgement.seconds = int(seconds[1]) / len(entries) if seconds else None
            if not item.judgements:
                reading.report.warn("items were left unanswered", where)
            yield item
    unread = [name for name in headers if name.startswith("answer.") and not fields.place(name)]
    if not answered:
        question = reading.protocol.questions[0].name
        source.fail(
            f"no assignment answers a question of this protocol. Other answer columns: {_listed(unread)}. "
            f"Name the right one, as in --column {question}=Answer.NAME."
        )
    if uploaded := [name for name in headers if fields.is_uploaded_answer(name)]:
        what = f"columns hold what the requester uploaded, and were not read as answers: {_listed(uploaded)}"
        reading.report.warn(what, "", len(uploaded))
    if unread:
        reading.report.warn(f"answer columns were not read: {_listed(unread)}", "", len(unread))


class _Fields:
    """Which field, and which item of the HIT's list, each column holds."""

    def __init__(self, names: Sequence[str], answers: Collection[str], columns: Mapping[str, str]) -> None:
        self.mapped = {column_key(field): header for field, header in columns.items()}
        if unknown := sorted(self.mapped.keys() - set(names)):
            raise InputError(f"{unknown[0]!r} is no field of a table. The fields are {', '.join(names)}.")
        for name in answers:
            if column_key(self.mapped.get(name, "")).startswith("input."):
                raise InputError(
                    f"{self.mapped[name]} is what the requester uploaded, not a worker's answer. "
                    f"Name a column that begins with Answer., or import it as gold_{name}."
                )
        self._answers = answers
        self._patterns = {
            name: r"(?:input\.|answer\.)?"
            + re.escape(column_key(header).removesuffix(".on")).replace(r"\{n\}", "([0-9]{1,4})", 1)
            for name, header in self.mapped.items()
        }
        for name in names:
            self._patterns.setdefault(name, rf"(?:input|answer)\.{name}(?:[_.]?([0-9]{{1,4}}))?")
        self._places: dict[str, tuple[str, int | None] | None] = {}

    def place(self, header: str) -> tuple[str, int | None] | None:
        return None if self.is_uploaded_answer(header) else self._match(header)

    def is_uploaded_answer(self, header: str) -> bool:
        place = self._match(header)
        return header.startswith("input.") and place is not None and place[0] in self._answers

    def _match(self, header: str) -> tuple[str, int | None] | None:
        if header not in self._places:
            matches = ((name, re.fullmatch(pattern, header)) for name, pattern in self._patterns.items())
            found = [(name, int(match[1]) if match.lastindex else None) for name, match in matches if match]
            # The user's --column wins. Otherwise `event1` is the field event1, not `event` of item 1.
            found.sort(key=lambda place: (place[0] not in self.mapped, place[1] is not None))
            self._places[header] = found[0] if found else None
        return self._places[header]

    def check(self, row: Row, source: Source) -> None:
        found = {place[0] for header in row if (place := self.place(header))}
        known = _listed([header for header in row if header.startswith(("input.", "answer."))])
        if not found & set(TEXT_FIELDS):
            source.fail(f"no column holds the text. Found: {known}. Name it, as in --column text=Input.NAME.")
        # In `taskAnswers`, a question that was not asked leaves no trace.
        missing = [header for name, header in self.mapped.items() if name not in found]
        if missing and "taskanswers" not in row:
            source.fail(f"there is no column {missing[0]!r}. Found: {known}.")

    def entries(self, row: Row) -> list[Row]:
        """The fields of each item. A column without a number is shared by all."""
        sent: dict[int | None, Row] = defaultdict(dict)
        uploaded: dict[int | None, Row] = defaultdict(dict)
        for header, cell in row.items():
            if cell not in ("", EMPTY) and (place := self.place(header)):
                (sent if header.startswith("answer.") else uploaded)[place[1]][place[0]] = cell
        numbers: Sequence[int | None] = sorted(n for n in {*sent, *uploaded} if n is not None)
        entries = [_entry(sent[None] | sent[n], uploaded[None] | uploaded[n]) for n in numbers or [None]]
        # The last list of a batch may be short.
        return [entry for entry in entries if entry.keys() & TEXT_FIELDS]


def _entry(sent: Row, uploaded: Row) -> Row:
    """A form may send the item back in hidden fields, but what was uploaded comes first."""
    entry = sent | uploaded
    # An explanation goes with the gold answer if there is one, and otherwise with the worker's.
    has_gold = any(name.partition("_")[0] == "gold" for name in entry)
    if "explanation" in entry:
        entry["explanation"] = (uploaded if has_gold else sent).get("explanation", "")
    return entry


def _flattened(row: Row, source: Source, line: int) -> Row:
    """MTurk's own form elements write one JSON cell, or a true-or-false column for each option."""
    row = dict(row)
    if "answer.taskanswers" in row:
        row["taskanswers"] = row.pop("answer.taskanswers")
        try:
            for name, value in json.loads(row["taskanswers"] or "[{}]")[0].items():
                parts = value.items() if isinstance(value, dict) else [("", value)]
                for option, cell in parts:
                    header = column_key(f"answer.{name}.{option}".rstrip("."))
                    row[header] = cell.strip() if isinstance(cell, str) else json.dumps(cell)
                    if b"\0" in row[header].encode():  # Half a surrogate pair fails here too.
                        raise ValueError
        except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
            source.fail("Answer.taskAnswers is not a JSON list of one object with text values.", line)
    boxes = _boxes(row)
    for name in boxes:
        row[name] = row.pop(f"{name}.on")
    options = defaultdict(list)
    for header, cell in row.items():
        question, _, option = header.rpartition(".")
        if question.startswith("answer.") and question not in row and cell.casefold() in ("true", "false"):
            options[question].append((header, option))
    for question, columns in options.items():
        chosen = [option for header, option in columns if row.pop(header).casefold() == "true"]
        row[question] = "|".join(chosen)
    return {
        header: UNTICKED if header in boxes and cell.casefold() in ("false", "0") else cell
        for header, cell in row.items()
    }


def _boxes(row: Row) -> set[str]:
    """The names that have a checkbox, `Answer.NAME.on`, and no other option beside it."""
    options = Counter(header.rpartition(".")[0] for header in row)
    names = (header.removesuffix(".on") for header in row if header.endswith(".on"))
    return {name for name in names if name.startswith("answer.") and options[name] == 1 and name not in row}


def _pseudonym(worker: str) -> str:
    """Worker ids have been traced to people, so only a keyed hash is kept."""
    return "mturk-" + salted_hmac("mturk.results", worker.upper(), algorithm="sha256").hexdigest()[:12]


def _time(cell: str) -> str | None:
    for zone, offset in ZONES.items():
        with suppress(ValueError):
            return datetime.strptime(cell.replace(zone, offset), "%a %b %d %H:%M:%S %z %Y").isoformat()
    return None


def _listed(headers: Sequence[str]) -> str:
    return ", ".join(header[:40] for header in headers[:20]) or "none"
