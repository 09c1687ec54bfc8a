"""The dashboard's slow figures: the accuracy estimates, and each person's record."""

from collections import defaultdict
from typing import Any

from django.db.models import Avg, Count, Q

from annotation.models import Judgement, Level, Study
from annotation.models.work import CURRENT
from annotation.sql import bulk
from qc.loop.models import Draw, plan_of
from qc.loop.reporting import accuracy
from qc.loop.review.bounds import interval
from qc.loop.review.cases import load_cases

# By member: whether each of their answers agreed.
Outcomes = dict[int, list[bool]]


def quality_figures(study: Study) -> dict[str, Any]:
    """`people` is keyed by member id. Each record has `agreed`, `checked`, `share`, `low` and `high`."""
    lots = accuracy.inspected_lots(study)
    inspection: Outcomes = defaultdict(list)
    for lot in lots.values():
        inspection[lot.member] += lot.outcomes
    records = {
        "inspection": inspection,
        "expert": _against(study, Level.EXPERT, Level.INSPECTION),
        "audit": _against(study, Level.AUDIT, Level.ANNOTATION),
        "gold": _gold_checks(study),
    }
    people: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, outcomes in records.items():
        for member, found in outcomes.items():
            people[str(member)][name] = _record(found)
    for member, pace in _pace(study).items():
        people[str(member)] |= pace
    first, final = accuracy.first_pass(study, lots), accuracy.final_accuracy(study, lots)
    return {
        "first_pass": first and first._asdict() | {"single": sum(lot.single for lot in lots.values())},
        "final": final and final._asdict(),
        "people": dict(people),
    }


def _record(outcomes: list[bool]) -> dict[str, float]:
    agreed, checked = sum(outcomes), len(outcomes)
    low, high = interval(agreed, checked)
    return {"agreed": agreed, "checked": checked, "share": agreed / checked, "low": low, "high": high}


def _against(study: Study, level: str, checked_level: str) -> Outcomes:
    """How the answers at one level fared on the items that were drawn for, and answered at, another."""
    drawn = Draw.objects.filter(sample__study=study, sample__level=level).values_list("item", flat=True)
    plan, outcomes = plan_of(study), defaultdict(list)
    for chunk in bulk.chunks(set(drawn), 2000):
        for case in load_cases(study.protocol, plan, chunk).values():
            for given in case.at(checked_level) if case.at(level) else []:
                if (agreed := case.agrees(given)) is not None:
                    outcomes[given.member].append(agreed)
    return outcomes


def _gold_checks(study: Study) -> Outcomes:
    checks = Judgement.objects.filter(
        member__study=study, level=Level.CHECK, standing=CURRENT, item__gold__isnull=False
    )
    plan, outcomes = plan_of(study), defaultdict(list)
    for member, given, gold in checks.values_list("member", "answers", "item__gold__answers"):
        outcomes[member].append(plan.agree(study.protocol, given, gold))
    return outcomes


def _pace(study: Study) -> dict[int, dict[str, Any]]:
    current = Judgement.objects.filter(study=study, standing=CURRENT)
    hasty = Count("pk", filter=Q(seconds__lt=plan_of(study).too_fast))
    rows = (
        current.exclude(level=Level.SCREENING)
        .values_list("member")
        .annotate(Count("pk"), Avg("seconds"), hasty=hasty)
    )
    return {
        member: {"answers": n, "seconds": seconds, "hasty": fast / n} for member, n, seconds, fast in rows
    }
