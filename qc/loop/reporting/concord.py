"""Measuring how far blind first answers agree, in one pass over a study."""

import heapq
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper
from msgspec.json import decode

from annotation.models import Level, Study
from annotation.protocols import Protocol, cells
from annotation.queue.order import shuffled_position
from annotation.sql import bulk
from qc.facts.topics import Facts
from qc.facts.walking import item_ids, judgements_of
from qc.loop.models import Draw
from qc.stats.alpha import DRAWS
from qc.stats.collecting import table_of
from qc.stats.pairwise import Pairs
from qc.stats.parts import parts_of
from qc.stats.scales import protocol_scales
from qc.stats.tallies import Tally
from qc.weighing import FURTHER

# Guided samples are left out, as they were chosen to disagree. An export does not say how its inspected
# items were chosen, so they stand apart from the random ones.
ANNOTATORS, INSPECTORS, IMPORTED = GROUPS = (
    "annotators",
    "annotators and inspectors",
    "annotators and imported inspectors",
)
WITHOUT_FURTHER = ", without the further answers to open items"
# Spans and sets are compared answer by answer, so a larger study is measured on a random sample.
MOST_WITH_PARTS = 10_000


class Answer(NamedTuple):
    member: int
    level: str
    answers: str
    lease: int | None
    is_further: bool


class Group:
    """The answers of one kind of people, by column."""

    def __init__(self, study: Study) -> None:
        self.study = study
        scales = protocol_scales(study.protocol)
        self.tallies = {scale.name: Tally(scale) for scale in scales if scale.values}
        self._with_parts = [scale for scale in scales if scale.options]
        self._sample: list[tuple[int, int, dict[int, str]]] = []
        self._shared = 0
        protocol = study.protocol
        self._places = lru_cache(maxsize=4096)(lambda answers: _places(protocol, answers))

    def add(self, item: int, given: list[Answer]) -> None:
        # Someone who both annotated and inspected an item counts once.
        firsts = {answer.member: answer.answers for answer in reversed(given)}
        if len(firsts) < 2:
            return
        places = [(member, self._places(answers)) for member, answers in firsts.items()]
        for name, tally in self.tallies.items():
            tally.add([(member, own[name]) for member, own in places if name in own])
        if self._with_parts:
            self._shared += 1
            keep = heapq.heappush if len(self._sample) < MOST_WITH_PARTS else heapq.heappushpop
            keep(self._sample, (shuffled_position(self.study, str(item)), item, firsts))

    def overlaps(self) -> Iterator[Facts]:
        sample = {item: firsts for _, item, firsts in sorted(self._sample, key=lambda entry: entry[1])}
        rows = (
            (item, member, cell.column, cell.value)
            for item, firsts in sample.items()
            for member, answers in firsts.items()
            for cell in cells(self.study.protocol, decode(answers))
            if cell.question.rules.has_parts
        )
        if not sample:
            return
        table = table_of(rows, self._with_parts, lengths=self._lengths(list(sample)))
        for name, responses in table.questions.items():
            if len(responses) and len(responses.shared()):
                pairs = Pairs(responses, parts_of(responses.scale), table.lengths)
                f1 = {key: value for key, value in pairs.f1(DRAWS).items() if key != "by_label"}
                yield {
                    "question": name,
                    **vars(pairs.alpha(DRAWS)),
                    **f1,
                    "sampled": self._shared > len(sample),
                }

    def _lengths(self, ids: list[int]) -> dict[int, int]:
        items = self.study.items.filter(pk__in=bulk.ids(ids))
        rows = items.values_list("pk", "sentence__tokens", "second_sentence__tokens").iterator(500)
        return {item: len(first) + len(second or ()) for item, first, second in rows}


def _places(protocol: Protocol, answers: str) -> dict[str, int]:
    scaled = (cell for cell in cells(protocol, decode(answers)) if cell.question.values)
    return {cell.column: cell.question.values.index(cell.value) for cell in scaled}


def measure(study: Study) -> Facts:
    groups = {name: Group(study) for name in GROUPS}
    has_further = _fill(study, groups)
    found: Facts = {"alpha": [], "fleiss": [], "cohen": [], "overlap": [], "confusion": []}
    for between, group in groups.items():
        found["overlap"] += [row | {"between": between, "group": between} for row in group.overlaps()]
        for name, tally in group.tallies.items():
            if not tally:
                continue
            figures = {"alpha": tally.alpha(), "fleiss": tally.fleiss(), "cohen": tally.cohen()}
            if tally.scale.categorical and all(row["question"] != name for row in found["confusion"]):
                figures["confusion"] = {"labels": tally.scale.names, "confusion": tally.confusion()}
            for key, row in figures.items():
                found[key] += [{"question": name, "between": between, "group": between, **row}] if row else []
    for row in found["alpha"]:
        row["between"] += WITHOUT_FURTHER * has_further
    return found | {"further_left_out": has_further}


def _fill(study: Study, groups: dict[str, Group]) -> bool:
    """Returns whether any answer was left out as a further one."""
    fields = ("member", "level", "answers", "lease", ExpressionWrapper(FURTHER, BooleanField()))
    at_random = Draw.objects.filter(sample__level=Level.INSPECTION, sample__guided=False)
    has_further = False
    for ids in item_ids(study):
        drawn = set(at_random.filter(item__in=ids).values_list("item", flat=True))
        blind = judgements_of(ids, *fields, round=1, level__in=[Level.ANNOTATION, Level.INSPECTION])
        for item, rows in blind.items():
            given = [answer for answer in map(Answer._make, rows) if not answer.is_further]
            has_further |= len(given) < len(rows)
            if len(given) < 2:
                continue
            groups[ANNOTATORS].add(item, [answer for answer in given if answer.level == "annotation"])
            if item in drawn:
                groups[INSPECTORS].add(item, given)
            imported = [answer for answer in given if answer.lease is None]
            if any(answer.level == "inspection" for answer in imported):
                groups[IMPORTED].add(item, imported)
    return has_further
