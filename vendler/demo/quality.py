"""A study in the middle of the `eder` plan, in which every role has something waiting.

All earlier answers are simulated, including those of the demo's annotator.
"""

from collections.abc import Callable

from annotation.actions import answers, people, queue
from annotation.models import Gold, Level, Member, Role, Study
from annotation.protocols import Answers
from qc.loop.actions import managing, reviewing
from qc.loop.models import Draw
from qc.loop.scheduling.advance import advance
from vendler.demo import cast, corpus

REASONS = {
    "required argument": "Leave Event 2 out and Event 1 is incomplete, so it is required.",
    "optional argument": "Event 1 is complete without Event 2, which only adds detail.",
    "condition": "Event 1 happens only if Event 2 does.",
    "independent": "Event 2 is no part of Event 1, and Event 1 does not depend on it.",
}
# The paper's shares would leave next to nothing to review among so few items.
SETTINGS = {"test_items": 5, "pass_mark": 0.8, "stages": 2, "inspect": 0.6, "inspectors": 2, "expert": 0.67}


def prepare(slug: str) -> None:
    study = cast.start_study(slug, "Demo: the quality loop", "eder", plan=Study.Plan.EDER)
    managing.change_plan(study, **SETTINGS)
    corpus.import_pairs(study)
    right = corpus.model_answers(study)
    required, optional = {"relation": "required argument"}, {"relation": "optional argument"}
    wrong = {item: optional if label == required else required for item, label in right.items()}

    def work(member: Member, count: int, slips: Callable[[int], bool] = lambda turn: False) -> None:
        for turn in range(count):
            if lease := queue.claim(member):
                given: Answers = (wrong if slips(turn) else right)[lease.item_id]
                answers.answer(member, lease.pk, given, seconds=9 + lease.item_id % 14)
                if lease.slot.level == Level.EXPERT:
                    reviewing.conclude(member, lease.pk, explanation=REASONS[given["relation"]])

    def drawn(level: str, *members: Member) -> int:
        return Draw.objects.filter(sample__level=level, sample__lot__member__in=members).count()

    for item in sorted(right)[::8]:
        Gold.objects.create(item_id=item, answers=right[item], explanation=REASONS[right[item]["relation"]])
    you = study.members.get(role=Role.ANNOTATOR)
    careless, second, third, failing = (cast.simulated(study, number) for number in range(1, 5))
    inspectors = [cast.simulated(study, number, Role.INSPECTOR) for number in (1, 2)]
    expert, manager = cast.simulated(study, 1, Role.EXPERT), cast.simulated(study, 1, Role.MANAGER)
    for member in (you, second, third):
        work(member, 5)
    work(careless, 6, lambda turn: turn == 0)
    work(failing, 5, lambda turn: turn < 3)
    advance(study)

    work(you, 5, lambda turn: turn % 2 == 0)
    work(careless, 5, lambda turn: True)
    work(second, 4)
    work(third, 5, lambda turn: turn == 0)
    advance(study)
    # Queues run lot by lot, so stopping early leaves the later lots to the demo's inspector and expert.
    for inspector in inspectors:
        work(inspector, drawn(Level.INSPECTION, you, careless))
    advance(study)
    work(expert, drawn(Level.EXPERT, you, careless))
    advance(study)
    work(careless, drawn(Level.INSPECTION, careless))
    work(inspectors[0], drawn(Level.INSPECTION, second))
    work(inspectors[1], drawn(Level.INSPECTION, second), lambda turn: turn == 0)
    advance(study)
    work(manager, drawn(Level.AUDIT, careless))
    people.update_member(manager, status=Member.Status.REMOVED)
    managing.release_stage(study, 2)
    advance(study)
