"""Studies under a quality plan, and people who work through their queues."""

from dataclasses import dataclass

from annotation.actions import answers, queue
from annotation.formats.records import GoldRecord
from annotation.models import Member, Study
from annotation.records import StudyRecords
from qc.final_labels import settler
from qc.loop.actions.managing import change_plan
from qc.loop.scheduling.advance import advance
from tests.support.studies import REQUIRED, add_items, add_member, make_study, sample_item

# One stage with no test, inspected in full and checked no further. Each test turns on what it is about.
BARE = {"test_items": 0, "stages": 1, "inspect": 1, "expert": 0, "audit": 0, "final_check": 0}


@dataclass
class Team:
    study: Study
    annotator: Member
    inspectors: list[Member]
    expert: Member
    manager: Member

    def inspect(self, given=REQUIRED):
        for inspector in self.inspectors:
            work(inspector, given)

    def annotate_and_inspect(self, given, inspected=REQUIRED):
        work(self.annotator, given)
        self.inspect(inspected)


def planned_study(items=4, gold=0, plan="eder", protocol="eder", replicas=1, **settings):
    study = make_study(items, protocol, plan=plan, replicas=replicas)
    if gold:
        known = GoldRecord(REQUIRED, "Because the event needs it.")
        add_items(study, [sample_item(1000 + number, gold=known) for number in range(gold)])
    change_plan(study, **(BARE | settings))
    return study


def make_team(items=4, staff=1, **settings):
    study = planned_study(items, **settings)
    team = Team(
        study,
        add_member(study),
        [add_member(study, "inspector") for _ in range(staff)],
        add_member(study, "expert"),
        add_member(study, "manager"),
    )
    advance(study)
    return team


def work(member, given=REQUIRED, count=10_000, then_advance=True):
    """Answer what waits. `given` is the answers, or a function from the turn's number to them."""
    done = []
    while len(done) < count and (lease := queue.claim(member)):
        done.append(answers.answer(member, lease.pk, given(len(done)) if callable(given) else given))
    if then_advance:
        advance(member.study)
    return done


def waiting(study, level):
    return study.slots.filter(level=level, state__in=["open", "leased"]).count()


def labels(study):
    """The final labels as (relation, level), in the order of the items."""
    records = StudyRecords(study).items(list(study.items.values_list("pk", flat=True)))
    found = map(settler(study), records.values())
    return [label and (label.answers.get("relation"), label.level) for label in found]


def decisions(member, level):
    return list(member.verdicts.filter(level=level).order_by("pk").values_list("decision", flat=True))
