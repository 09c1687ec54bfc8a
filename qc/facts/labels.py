"""The topic of the final labels: what settled them, and how often each occurs."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.json import decode

from annotation.formats.records import FinalLabel, GoldRecord, ItemRecord, JudgementRecord
from annotation.models import Gold, Level, Study
from annotation.protocols import Protocol, Question, cells
from annotation.records import StudyRecords
from annotation.sql import bulk
from qc.facts.sections import CODE, COUNT, SHARE, TEXT, Plot, Section, Table
from qc.facts.topics import Facts
from qc.facts.walking import item_ids, judgements_of
from qc.facts.wording import counted, listed, percent
from qc.final_labels import REVIEWS, settler
from qc.machine_part import voter_of
from qc.weighing import refit

# By precedence: how the methods paragraph names what settled a label.
SETTLERS = {
    "gold": "gold answers",
    "adjudication": "adjudication",
    "expert": "expert review",
    "inspection": "inspection",
    "audit": "audit",
    "rework": "rework",
    "annotation": "annotation alone",
    "machine": "a machine alone",
}
AGGREGATIONS = {
    "majority": "majority vote",
    "ridit": "weighting each with its author's ridit-scored confidence",
    "dawid-skene": "the Dawid-Skene model",
}


class Outcome(NamedTuple):
    """As much of a final label as is counted."""

    level: str
    tied: bool
    # Columns with a value, or with the option of each part.
    values: tuple[tuple[str, Any], ...]


def find(study: Study) -> Facts:
    settled, values, tied = Counter[str](), Counter[tuple[str, Any]](), 0
    for outcomes in _outcomes(study):
        for outcome, times in outcomes.items():
            settled[outcome.level] += times
            tied += times * outcome.tied
            for value in outcome.values:
                values[value] += times
    shares = [_shares(column.name, column.question, values) for column in study.protocol.columns]
    return {
        "aggregation": study.aggregation,
        "settled": [{"level": level, "items": settled[level]} for level in SETTLERS if settled[level]],
        "labelled": settled.total(),
        "tied": tied,
        "label_shares": [entry for entry in shares if entry["total"]],
    }


def _outcomes(study: Study) -> Iterator[Counter[Outcome]]:
    refit(study)
    protocol, settle = study.protocol, settler(study)
    if voter_of(study) or study.labelling_machine_id:  # That takes whole records, which are slower to read.
        records = StudyRecords(study)
        for ids in item_ids(study):
            finals = filter(None, map(settle, records.items(list(ids)).values()))
            yield Counter(_outcome(protocol, final) for final in finals)
        return
    # Under a majority, items with the same answers have the same label whoever gave them, and most repeat.
    is_weighted = study.aggregation != "majority"
    names = dict(study.members.values_list("pk", "pseudonym")) if is_weighted else {}
    fields = ("member", "level", "answers", *["confidence"] * is_weighted)

    @lru_cache(maxsize=4096)
    def outcome(gold: str | None, *rows: bulk.Row) -> Outcome | None:
        given = [
            JudgementRecord(names.get(person, str(person)), decode(answers), decode(confidence), level=level)
            for person, level, answers, confidence in rows
        ]
        final = settle(ItemRecord("", [], {}, {}, given, GoldRecord(decode(gold)) if gold else None))
        return _outcome(protocol, final) if final else None

    for ids in item_ids(study):
        given = judgements_of(ids, *fields, level__in=[Level.ANNOTATION, Level.REWORK, *REVIEWS])
        gold: dict[int, str] = dict(
            bulk.fetch(Gold.objects.filter(item__in=ids).values_list("item", "answers"))
        )
        rows = ((gold.get(item), given.get(item, [])) for item in given.keys() | gold.keys())
        found = (outcome(known, *(own if is_weighted else _anonymous(own))) for known, own in rows)
        yield Counter(filter(None, found))


def _outcome(protocol: Protocol, final: FinalLabel) -> Outcome:
    return Outcome(final.level, bool(final.ties), tuple(_values(protocol, final)))


def _anonymous(rows: list[bulk.Row]) -> list[bulk.Row]:
    people: dict[int, int] = {}
    return [(people.setdefault(person, len(people)), level, answers, "{}") for person, level, answers in rows]


def _values(protocol: Protocol, final: FinalLabel) -> Iterator[tuple[str, Any]]:
    for column, question, value, _ in cells(protocol, final.answers):
        yield from ((column, option) for option in question.rules.options_in(value))


def _shares(column: str, question: Question, values: Counter[tuple[str, Any]]) -> Facts:
    labels = [
        {"value": value, "label": label, "count": values[column, value]}
        for value, label in question.rules.labels.items()
    ]
    return {"name": column, "total": sum(label["count"] for label in labels), "labels": labels}


def sentences(facts: Facts) -> Iterator[str]:
    labelled, tied, given = facts["labelled"], facts["tied"], facts["annotations_per_item"]
    if given and given["most"] > 1:
        yield f"An item's annotations were combined by {AGGREGATIONS[facts['aggregation']]}."
    if not labelled:
        yield "No item has a final label yet."
        return
    sources = [f"{SETTLERS[row['level']]} for {row['items']:,}" for row in facts["settled"]]
    is_plain = [row["level"] for row in facts["settled"]] == ["annotation"]
    yield (
        f"In all, {counted(labelled, 'item has', 'items have')} a final label"
        f"{'' if is_plain else f', settled by {listed(sources)}'}"
        f"{f'; on {tied:,} of them ({percent(tied / labelled)}) a question is tied' if tied else ''}."
    )


def sections(facts: Facts) -> Iterator[Section]:
    if not (shares := facts["label_shares"]):
        return
    rows = [
        [entry["name"], label["label"], label["count"], label["count"] / entry["total"]]
        for entry in shares
        for label in entry["labels"]
        if label["count"] or len(entry["labels"]) <= 6
    ]
    columns = {"Question": CODE, "Label": TEXT, "Count": COUNT, "Share": SHARE}
    yield Section(
        "Label shares",
        "Among the final labels, without ties. Of an answer with several spans or options, each one counts.",
        Table("label-shares", "How often each label occurs among the final labels.", columns, rows),
        Plot("label-shares", shares, "Bars of each label's share, by question"),
        in_card=True,
    )
