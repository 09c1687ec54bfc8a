"""Making gold answers from items on which the experts agree."""

import random

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation.actions.slots import balance_slots, cancel, reserve
from annotation.actions.studies import lock_study, mark_changed
from annotation.errors import Conflict
from annotation.models import Gold, Item, Judgement, Level, Member, Role, Slot, Study
from annotation.models.work import CURRENT, MACHINE_QUEUE, UNFILLED
from annotation.protocols import Answers
from qc.loop.models import plan_of

JUDGES = (Role.EXPERT, Role.MANAGER)
# Items to draw from. Enough for any test, and quick in a study of any size.
POOL = 50_000


def panel(study: Study) -> QuerySet[Member]:
    return study.members.filter(Member.may_review.q(), role__in=JUDGES, status=Member.Status.ACTIVE)


def expert_answers(study: Study) -> QuerySet[Judgement]:
    """Current judgements by experts and managers of items that have no gold answer."""
    judges = list(study.members.filter(role__in=JUDGES).values_list("pk", flat=True))
    return Judgement.objects.filter(member__in=judges, standing=CURRENT, item__gold=None)


@transaction.atomic
def ask_panel(study: Study, count: int) -> int:
    """Put the same random items, which nobody has answered, in each expert's and manager's queue."""
    lock_study(study)
    touched = Slot.stored.filter(item=OuterRef("pk")).exclude(state__in=[Slot.State.HELD, Slot.State.OPEN])
    touched = touched.exclude(level=MACHINE_QUEUE)
    asked = Slot.stored.filter(item=OuterRef("pk"), level=Level.CHECK)
    free = (
        study.items.filter(~Exists(asked), withdrawn="", gold=None)
        .order_by("pk")
        .values_list("pk", flat=True)
    )
    # Failing that, items that only annotators have answered.
    pool = list(free.filter(~Exists(touched))[:POOL]) or list(
        free.exclude(pk__in=expert_answers(study).values("item"))[:POOL]
    )
    chosen = random.Random(f"{study.seed}:gold:{len(pool)}").sample(pool, min(count, len(pool)))
    for judge in panel(study):
        reserve(judge, Level.CHECK, chosen)
    mark_changed(study)
    return len(chosen)


def agreed_answers(study: Study, item_ids: list[int]) -> dict[int, Answers | None]:
    """By item that enough judges have answered: their answers, or None if they differ.

    Two are enough, or one where the study has no second.
    """
    last_words: dict[int, dict[int, Answers]] = {}
    rows = expert_answers(study).filter(item__in=item_ids).order_by("pk")
    for item, member, answers in rows.values_list("item", "member", "answers"):
        last_words.setdefault(item, {})[member] = answers
    plan, needed = plan_of(study), min(panel(study).count(), 2)
    found = {}
    for item, words in last_words.items():
        first, *others = words.values()
        if len(words) >= needed:
            found[item] = first if all(plan.agree(study.protocol, one, first) for one in others) else None
    return found


@transaction.atomic
def make_gold(author: Member, item_ids: list[int]) -> int:
    """Give each of these items on which the experts agree their answers as gold. Return how many."""
    study = author.study
    lock_study(study)
    agreed = {item: answers for item, answers in agreed_answers(study, item_ids).items() if answers}
    Gold.objects.bulk_create(
        Gold(item_id=item, answers=given, author=author) for item, given in agreed.items()
    )
    judges = Slot.stored.filter(item__in=agreed, level=Level.CHECK, reserved_for__role__in=JUDGES)
    cancel(list(judges.values_list("pk", flat=True)))
    mark_changed(study)
    return len(agreed)


def explain_gold(item: Item, explanation: str) -> None:
    Gold.objects.filter(item=item).update(explanation=explanation)


@transaction.atomic
def remove_gold(item: Item) -> None:
    lock_study(item.study)
    if item.slots.filter(level=Level.SCREENING, state__in=UNFILLED).exists():
        raise Conflict("Someone has this item in their test. Remove it once they have finished.")
    Gold.objects.filter(item=item).delete()
    balance_slots(item.study, [item.pk])  # Its slots were cancelled if it was in the test.
