"""One simulated study, from its first answer to its final check."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count

from annotation.actions import answers, machines, people, queue
from annotation.actions.machine_uses import choose_uses
from annotation.actions.studies import QUOTA_SETTINGS, create_study
from annotation.errors import InputError
from annotation.formats.records import ItemRecord, Report
from annotation.importing.intake import store_records
from annotation.models import Judgement, Level, Member, Role, Study
from annotation.models.work import MACHINE
from annotation.sql import bulk
from qc.exports import labelled_records
from qc.loop import replication
from qc.loop.actions import managing, reviewing
from qc.loop.models import Verdict, plan_of
from qc.loop.plan import Plan
from qc.loop.reporting import accuracy
from qc.loop.review.feedback import lease_extras
from qc.loop.scheduling.advance import advance
from qc.loop.simulation.people import Person, World, reviewers
from qc.loop.simulation.scratch import scratch_site

MOST_PEOPLE = 1000
MACHINE_USES = {"aim": "aiming_machine", "vote": "voting_machine"}
LEVELS = [level for level in Level.values if level not in (Level.SCREENING, Level.CHECK)]


@dataclass(frozen=True)
class Scenario:
    annotators: int = 13
    accuracy: float = 0.9
    careless: int = 0
    # None keeps the plan's share.
    inspect: float | None = None
    guided: bool = False
    errors: str = "uniform"
    seed: int = 0
    # None keeps the plan's way.
    sequential: bool | None = None
    # How often a machine is right, and what it is used for: any of `MACHINE_USES`.
    machine: float | None = None
    machine_use: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not 1 <= self.annotators <= MOST_PEOPLE:
            raise InputError(f"There can be 1 to {MOST_PEOPLE:,} annotators, not {self.annotators}.")
        if not 0 <= self.careless <= MOST_PEOPLE:
            raise InputError(f"There can be 0 to {MOST_PEOPLE:,} careless people, not {self.careless}.")
        for name, share in (
            ("accuracy", self.accuracy),
            ("inspect", self.inspect or 0),
            ("machine", self.machine or 0),
        ):
            if not 0 <= share <= 1:
                raise InputError(f"--{name} is a fraction from 0 to 1, such as 0.9, not {share:g}.")
        if (self.machine is None) != (not self.machine_use):
            raise InputError("Give both --machine, how often it is right, and --machine-use.")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"The seed is a whole number from 0 to {2**31 - 1}.")

    def cast(self, plan: Plan) -> list[Person]:
        inspector, expert = reviewers(self.accuracy)
        groups = [
            ("annotator", Role.ANNOTATOR, self.annotators, self.accuracy),
            ("careless", Role.ANNOTATOR, self.careless, None),
            ("inspector", Role.INSPECTOR, plan.inspectors, inspector),
            ("expert", Role.EXPERT, 1, expert),
            ("manager", Role.MANAGER, 1, expert),
        ]
        return [
            Person(f"{name}-{n + 1}", role, rate) for name, role, count, rate in groups for n in range(count)
        ]


def simulate(
    source: Study, scenario: Scenario, progress: Callable[[float, str], None] = lambda share, step: None
) -> dict[str, Any]:
    """Run the source's settings for the `eder` plan, without screening. The source is only read."""
    records = (record for record in labelled_records(source) if isinstance(record, ItemRecord))
    items = [item for item in records if item.final and item.final.level != "machine"]
    if not items:
        raise InputError(
            f"The study {source.slug!r} has no labels to take as the truth. Import a labelled file first."
        )
    changes: dict[str, Any] = {"test_items": 0, "release_dates": [], "gold_checks": 0}
    changes |= {"guided": True} if scenario.guided else {}
    chosen = {"inspect": scenario.inspect, "sequential": scenario.sequential}
    changes |= {name: value for name, value in chosen.items() if value is not None}
    plan = plan_of(source, Study.Plan.EDER).model_copy(update=changes)
    world = World(
        source.protocol, plan, items, confusable=scenario.errors == "confusable", seed=scenario.seed
    )
    with scratch_site():
        quota = {name: getattr(source, name) for name in QUOTA_SETTINGS}
        study = create_study(source.slug, source.protocol, plan=Study.Plan.EDER, seed=scenario.seed, **quota)
        managing.change_plan(study, **plan.model_dump())
        store_records(study, [], bulk.chunks(map(_unlabelled, items)), Report())
        if scenario.machine is not None:
            _add_machine(study, world, scenario)
        simulation = _Simulation(study, world, scenario.cast(plan), progress)
        for stage in range(1, plan.stages + 1):
            managing.release_stage(study, stage)
            simulation.work(f"Stage {stage} of {plan.stages}")
        return simulation.results()


def _add_machine(study: Study, world: World, scenario: Scenario) -> None:
    """It errs as a person of its accuracy would, so under confusable errors on the same hard items."""
    machine, like = (
        machines.add_machine(study, "machine"),
        Person("machine", Role.ANNOTATOR, scenario.machine),
    )
    choose_uses(study, **{MACHINE_USES[use]: machine for use in scenario.machine_use})
    Judgement.objects.bulk_create(
        Judgement(study=study, item_id=pk, member=machine, standing=MACHINE, answers=world.answer(like, key))
        for pk, key in study.items.values_list("pk", "key")
    )


def _unlabelled(item: ItemRecord) -> ItemRecord:
    # A spreadsheet's spare columns may repeat the label.
    meta = {name: value for name, value in item.meta.items() if name != "columns"}
    return ItemRecord(item.key, item.sentences, item.spans, meta)


class _Simulation:
    def __init__(
        self, study: Study, world: World, cast: list[Person], progress: Callable[[float, str], None]
    ) -> None:
        self.study, self.world, self.progress = study, world, progress
        self.cast = [(person, people.invite(study, person.name, person.role).member) for person in cast]
        self.removed: list[Person] = []
        self.first_answers: dict[str, bool] = {}
        self.annotations = self.fitted_on = 0

    def work(self, step: str) -> None:
        """Everyone takes turns until nobody has anything to do, however often the loop advances."""
        while True:
            self._refit(growth=1)
            advance(self.study)
            decided = self._confirm_removals()
            working, turns = [pair for pair in self.cast if pair[0] not in self.removed], 0
            with transaction.atomic():
                while working := [pair for pair in working if self._answer(*pair)]:
                    turns += len(working)
                    self._refit(growth=2)
                    self.progress(len(self.first_answers) / len(self.world.items), step)
            if not turns and not decided:
                return

    def _refit(self, growth: int) -> None:
        """Do the job of adaptive replication, if the annotations have grown by more than this factor."""
        if self.annotations > growth * self.fitted_on:
            self.fitted_on = self.annotations
            replication.decide_all(self.study)

    def _confirm_removals(self) -> bool:
        removed = len(self.removed)
        while verdict := Verdict.objects.filter(decision=Verdict.Decision.PROPOSED).first():
            managing.confirm_removal(verdict, by=self.cast[-1][1])
            self.removed += [person for person, member in self.cast if member == verdict.member]
        return len(self.removed) > removed

    def _answer(self, person: Person, member: Member) -> bool:
        lease = queue.claim(member)
        if lease is None:
            return False
        key, given = lease.item.key, None
        if feedback := lease_extras(lease).get("feedback"):
            reference = feedback["reference"]["answers"]
            given = self.world.rework(person, key, feedback["yours"], reference, feedback["round"])
            if given is None and feedback["reference"]["level"] != Level.ADJUDICATION:
                reviewing.dispute(member, lease.pk, "Simulated dispute.")
                return True
        given = given or self.world.answer(person, key)
        rated = [q.name for q in self.world.protocol.questions if q.confidence and q.name in given]
        answers.answer(member, lease.pk, given, dict.fromkeys(rated, 3))
        if lease.slot.level == Level.ANNOTATION:
            self.annotations += 1
            self.first_answers.setdefault(key, self.world.is_right(key, given))
        return True

    def results(self) -> dict[str, Any]:
        spent, by_role = (
            Counter(
                dict(Judgement.objects.exclude(standing=MACHINE).values_list(column).annotate(Count("pk")))
            )
            for column in ("level", "member__role")
        )
        items = (record for record in labelled_records(self.study) if isinstance(record, ItemRecord))
        right = sum(bool(item.final and self.world.is_right(item.key, item.final.answers)) for item in items)
        found = accuracy.final_accuracy(self.study, accuracy.inspected_lots(self.study))
        return {
            "items": len(self.world.items),
            "judgements": {level: spent[level] for level in LEVELS},
            "by_role": {role: by_role[role] for role in Role.values},
            "total": spent.total(),
            "accuracy": {
                "first_pass": sum(self.first_answers.values()) / len(self.first_answers),
                "final": right / len(self.world.items),
                **{name: getattr(found, name, None) for name in ("estimate", "low", "high")},
            },
            "removed": [
                {"name": person.name, "careless": person.accuracy is None} for person in self.removed
            ],
        }
