"""Where a study stands in its plan just now: the funnel of each stage, and who waits for whom."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from annotation.models import Level, Member, Slot, Study
from qc.loop.models import Loop, Lot
from qc.loop.plan import Plan
from qc.loop.reporting.tally import tally
from qc.loop.review.lots import live_lots
from qc.loop.review.staffing import CHAINS, Staff

State = Slot.State
FUNNEL = (Level.ANNOTATION, Level.INSPECTION, Level.EXPERT, Level.REWORK, Level.AUDIT)
CLOSING = (Level.ADJUDICATION, Level.FINAL_CHECK)


class Step(NamedTuple):
    label: str
    done: int
    wanted: int


@dataclass
class Stage:
    # 0 for work from before the plan.
    number: int
    released: bool
    due: date | None
    steps: list[Step]
    open_lots: int

    @property
    def annotated(self) -> bool:
        return self.steps[0].done == self.steps[0].wanted


@dataclass
class Wait:
    """Answers outstanding at one level."""

    label: str
    count: int = 0
    # Who is to give them, and the annotators whose lots cannot go on until then.
    on: list[Member] = field(default_factory=list)
    held_up: list[Member] = field(default_factory=list)
    # Set where the work is one annotator's own.
    reworker: Member | None = None


class Funnel:
    def __init__(self, study: Study, plan: Plan) -> None:
        self.study, self.plan = study, plan
        self.released = Loop.objects.filter(study=study).values_list("released", flat=True).first() or 0
        self.tally = tally(study)
        self._done, self._wanted = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
        for level, state, stage, count in self.tally.slots:
            self._wanted[level, stage] += count
            self._done[level, stage] += count if state == State.DONE else 0
        lots = live_lots(study).exclude(phase=Lot.Phase.DONE)
        self._lots = list(lots.values_list("member", "stage", "phase"))

    def stages(self) -> list[Stage]:
        # Stage 0 is shown only for work done before the plan. New slots are there too until they get one.
        used = {stage for level, stage in self._wanted if level in FUNNEL and (stage or self._done[level, 0])}
        dates = dict(enumerate(self.plan.release_dates, 1))
        return [
            Stage(
                number,
                number <= self.released or self.released >= self.plan.stages,
                dates.get(number),
                [self._step(level, number) for level in FUNNEL],
                sum(stage == number for _, stage, _ in self._lots),
            )
            for number in sorted(used.union(range(1, self.plan.stages + 1)))
        ]

    def closing(self) -> list[Step]:
        return [self._step(level, 0) for level in CLOSING]

    def _step(self, level: Level, stage: int) -> Step:
        return Step(str(level.label), self._done[level, stage], self._wanted[level, stage])

    def waits(self) -> list[Wait]:
        rows, regulars = self.tally.waiting, Staff(self.study).people
        counts = Counter[str]()
        owners: dict[str, set[int]] = defaultdict(set)
        held_up: dict[str, set[int]] = defaultdict(set)
        for level, member, count in rows:
            counts[level] += count
            owners[level].update([member] if member else regulars[CHAINS[level][0]])
        for member, _, phase in self._lots:
            held_up[phase].add(member)
        if not counts[Level.EXPERT]:
            held_up[Level.ADJUDICATION] = held_up[Lot.Phase.EXPERT]
        members = self.study.members.in_bulk(set().union(*owners.values(), *held_up.values()))

        def named(ids: set[int]) -> list[Member]:
            return [members[pk] for pk in sorted(ids)]

        reviews = [
            Wait(str(Level(level).label), counts[level], named(owners[level]), named(held_up[level]))
            for level in CHAINS
            if counts[level]
        ]
        rework = [
            (members[member], count) for level, member, count in rows if member and level == Level.REWORK
        ]
        return reviews + [Wait("Rework", count, [member], reworker=member) for member, count in rework]
