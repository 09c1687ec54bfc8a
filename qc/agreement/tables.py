"""A study's current judgements as the long table of `qc.stats`."""

from collections.abc import Collection
from typing import Any

from annotation.models import Gold, Judgement, Role, Study
from annotation.models.work import CURRENT
from annotation.protocols import cells
from qc.stats import mereology
from qc.stats.collecting import Collector
from qc.stats.scales import Level, protocol_scales
from qc.stats.table import Table

# The annotator of gold answers. No person's name or pseudonym is empty, so none is taken for it.
GOLD = ""


def study_table(
    study: Study,
    *,
    rework: bool = False,
    level: Level | None = None,
    names: bool = False,
    without: Collection[int] = (),
) -> Table:
    """Items go by their keys and people by their pseudonyms, as in the csv export.

    `without` has the ids of members to leave out.
    """
    protocol, collector = study.protocol, Collector()
    scales = [scale.at_level(level) for scale in protocol_scales(protocol)]
    person = "member__name" if names else "member__pseudonym"
    judgements = (
        Judgement.objects.filter(study=study, standing=CURRENT).exclude(member__in=without).order_by("pk")
    )
    rows = judgements.exclude(level="check", member__role=Role.MANAGER).values_list(
        "item__key", person, "member__role", "level", "round", "answers", "confidence", "notes"
    )
    collector.lengths.update(item_lengths(study))
    for key, name, role, stage, number, answers, confidence, notes in rows.iterator(5000):
        if "further" in notes:
            collector.mark_further(key, name)
        for column, question, value, rating in cells(protocol, answers, confidence):
            value = value if question.rules.is_voted else ""
            collector.add(key, name, column, value, rating, stage, number, role == Role.EXPERT)
    # Only imported gold counts: gold made in the study repeats judgements that are in the table.
    imported = Gold.objects.filter(item__study=study, item__withdrawn="", intake__isnull=False)
    for key, answers in imported.values_list("item__key", "answers").iterator(5000):
        for cell in cells(protocol, answers):
            if cell.question.values or cell.question.rules.has_parts:
                collector.add(key, GOLD, cell.column, cell.value, level="gold")
    table = collector.table(scales, rework=rework)
    if table.questions.keys() >= set(mereology.QUESTIONS):
        table.second_is_longer.update(study.items.filter(meta__longer_event=2).values_list("key", flat=True))
    return table


def item_lengths(study: Study, by: str = "key") -> dict[Any, int]:
    """Each item's number of words, if a question needs that."""
    if not any(scale.level == "spans" for scale in protocol_scales(study.protocol)):
        return {}
    rows = study.items.values_list(by, "sentence__tokens", "second_sentence__tokens").iterator(5000)
    return {item: len(first) + len(second or ()) for item, first, second in rows}
