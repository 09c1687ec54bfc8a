"""What a member is told about an item once their own answer is in."""

from collections.abc import Collection
from typing import Any

from annotation.models import Gold, Judgement, Lease, Level, Member, Role, Study
from annotation.models.work import CURRENT
from qc.final_labels import REVIEWS
from qc.loop.models import Feedback, plan_of
from qc.loop.review import referrals
from qc.loop.review.cases import load_cases
from qc.loop.screening import TRAINING

SOURCES = {
    "gold": "The right answer",
    "adjudication": "The expert ruled",
    "expert": "The expert answered",
    "inspection": "Inspection gave",
    "audit": "The audit gave",
}
STAND_IN_SOURCES = SOURCES | {"adjudication": "A manager ruled", "expert": "A manager answered"}


def remark_on(judgement: Judgement) -> str:
    """Its explanation or dispute. Load the judgement with `select_related("remark")`."""
    return judgement.remark.text if hasattr(judgement, "remark") else judgement.notes.get("explanation", "")


def references(study: Study, item_ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """By item that has a reference: its `answers`, `level` (in words, `source`) and `explanation`."""
    cases = load_cases(study.protocol, plan_of(study), item_ids)
    labels = {item: label for item, case in cases.items() if (label := case.reference()) and not label.ties}
    explained, stood_in = {}, {}
    reviews = Judgement.objects.filter(item__in=labels, level__in=REVIEWS, standing=CURRENT)
    for review in reviews.select_related("remark", "member").order_by("pk"):
        stood_in[review.item_id, review.level] = review.member.is_manager
        if remark_on(review) and cases[review.item_id].same(review.answers, labels[review.item_id].answers):
            explained[review.item_id] = remark_on(review)
    explained |= dict(Gold.objects.filter(item__in=labels).values_list("item", "explanation"))
    return {
        item: {
            "answers": label.answers,
            "level": label.level,
            "source": (STAND_IN_SOURCES if stood_in.get((item, label.level)) else SOURCES)[label.level],
            "explanation": explained.get(item, ""),
        }
        for item, label in labels.items()
    }


def letters(member: Member, entries: list[Feedback]) -> list[dict[str, Any]]:
    """Inbox entries beside their items' present references."""
    study, plan = member.study, plan_of(member.study)
    found = references(study, [entry.judgement.item_id for entry in entries])
    owners = referrals.owners(study, [entry.judgement.item_id for entry in entries])
    return [
        {
            "judgement": (own := entry.judgement),
            "new": not entry.read,
            "dispute": own.remark.text if hasattr(own, "remark") else "",
            "awaits_ruling": own.item_id in owners,
            "with": owners.get(own.item_id),
            "reference": (reference := found.get(own.item_id)),
            "upheld": reference and plan.agree(study.protocol, own.answers, reference["answers"]),
        }
        for entry in entries
    ]


def lease_extras(lease: Lease) -> dict[str, Any]:
    slot, member = lease.slot, lease.member
    if slot.level == Level.CHECK and member.role == Role.ANNOTATOR:
        return {"level": Level.ANNOTATION}  # A hidden check must look like any other item.
    if slot.level != Level.REWORK and (slot.level, slot.round) != (Level.SCREENING, TRAINING):
        return {}
    own = member.judgements.filter(item=lease.item_id, standing=CURRENT)
    last = own.exclude(lease__slot=slot).order_by("pk").last()
    reference = references(member.study, [lease.item_id]).get(lease.item_id)
    if last is None or reference is None:
        return {}
    return {"feedback": {"round": slot.round, "yours": last.answers, "reference": reference}}
