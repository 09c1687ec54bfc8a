"""Finding out how a study was run: its plan, and what was done at each level."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count, F, Max, Min, Sum
from django.utils import timezone

from annotation.models import Item, Judgement, Lease, Level, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT, FIRST_ROUND, REPORTED
from qc.facts.topics import Facts
from qc.loop.models import Draw, Loop, Lot, Referral, Sighting, Verdict, plan_of
from qc.loop.replication import disputed, rule_of
from qc.loop.review import referrals
from qc.loop.review.lots import live_lots, loose_work
from qc.loop.screening import results


def as_run(study: Study) -> Facts:
    return {
        "study": study.slug,
        "title": study.title,
        "protocol": study.protocol.name,
        "date": timezone.localdate().isoformat(),
        "plan": str(study.plan),
        "settings": plan_of(study).model_dump(mode="json"),
        "replicas": study.replicas,
        "stopping": _stopping(study),
        "faulty": _faulty(study),
        "annotations_per_item": _annotations_per_item(study),
        "seed": study.seed,
        "finished": Loop.objects.filter(study=study, ended=True).exists(),
        "unreviewed": loose_work(study).count(),
        "open_lots": live_lots(study).exclude(phase=Lot.Phase.DONE).count(),
        "test_length": results(study).aggregate(least=Min("checked"), most=Max("checked")),
        "candidates": _candidates(study),
        "levels": _levels(study),
        "samples": _samples(study),
        "verdicts": _verdicts(study),
        "referrals": _referrals(study),
        "unruled": referrals.unruled(study).count(),
        "removed": Verdict.objects.filter(member__study=study, decision=Verdict.Decision.REMOVED).count(),
        "seen_early": Sighting.objects.filter(member__study=study).values("item").distinct().count(),
    }


def _candidates(study: Study) -> dict[str, int]:
    people = results(study).values("member").distinct()
    return {"tested": people.count(), "passed": people.filter(decision=Verdict.Decision.PASSED).count()}


def _stopping(study: Study) -> dict[str, Any] | None:
    if study.certainty is None:
        return None
    return rule_of(study)._asdict() | {"disputed": disputed(study).count()}


def _faulty(study: Study) -> dict[str, Any]:
    """Items that were reported as faulty, and all that are withdrawn. The share is of every item imported."""
    reports = Lease.objects.filter(member__in=study.members.all(), outcome__in=REPORTED)
    reported = study.items.filter(pk__in=reports.values("item"))
    states = Counter(dict(reported.values_list("withdrawn").annotate(Count("pk"))))
    out = study.items.filter(~IN_USE).count()
    total = study.item_count() + out
    return {
        "reported": states.total(),
        "share": states.total() / total if total else 0,
        "undecided": states[Item.Withdrawn.FAULTY],
        "confirmed": states[Item.Withdrawn.MANAGER],
        "withdrawn": out,
        "imported": total,
    }


def _annotations_per_item(study: Study) -> dict[str, Any] | None:
    """The least, most and mean number of annotations, among the items that have any."""
    current = Judgement.objects.filter(FIRST_ROUND, study=study, standing=CURRENT)
    counts = current.values("item").annotate(given=Count("pk"))
    found = counts.aggregate(items=Count("given"), least=Min("given"), most=Max("given"), total=Sum("given"))
    return found | {"mean": found["total"] / found["items"]} if found["items"] else None


def _levels(study: Study) -> list[dict[str, Any]]:
    stored = Judgement.objects.filter(study=study)
    counts = {row[:2]: row[2] for row in stored.values_list("level", "standing").annotate(Count("pk"))}
    current = stored.filter(standing=CURRENT)
    people: dict[str, dict[str, int]] = defaultdict(dict)
    by_role = current.values_list("level", "member__role").annotate(Count("member", distinct=True))
    for level, role, count in by_role.order_by("member__role"):
        people[level][role] = count
    imported = dict(current.filter(lease=None).values_list("level").annotate(Count("pk")))
    return [
        {
            "level": level.value,
            "label": level.label,
            "judgements": counts.get((level, CURRENT), 0),
            "imported": imported.get(level, 0),
            "set_aside": counts.get((level, Judgement.Standing.EXCLUDED), 0),
            "people": sum(people[level].values()),
            "roles": people[level],
        }
        for level in Level
        if any(at == level for at, _ in counts)
    ]


def _samples(study: Study) -> list[dict[str, Any]]:
    rows = []
    groups = study.samples.filter(size__gt=0).values_list("level", "round", "guided")
    for level, round_, guided, count, population, size in groups.annotate(
        Count("pk"), Sum("population"), Sum("size")
    ):
        draws = Draw.objects.filter(
            sample__study=study, sample__level=level, sample__round=round_, sample__guided=guided
        )
        answered = draws.filter(item__judgements__level=level).values("pk").distinct().count()
        place = {"level": level, "label": Level(level).label, "round": round_, "guided": guided}
        rows.append(place | {"samples": count, "population": population, "drawn": size, "answered": answered})
    return sorted(rows, key=lambda row: (Level.values.index(row["level"]), row["round"], row["guided"]))


def _verdicts(study: Study) -> list[dict[str, Any]]:
    groups = Verdict.objects.filter(member__study=study).values("level", "round", "decision")
    rows = groups.annotate(count=Count("pk"), lowest_mark=Min("threshold"), highest_mark=Max("threshold"))
    ordered = sorted(rows, key=lambda row: (Level.values.index(row["level"]), row["round"], row["decision"]))
    return [{**row, "label": Verdict.Decision(row["decision"]).label} for row in ordered]


def _referrals(study: Study) -> list[dict[str, Any]]:
    """An item that was referred again counts under its first reason and its latest."""
    counts = Counter(dict(study.referrals.values_list("reason").annotate(Count("pk"))))
    counts.update(
        dict(study.referrals.exclude(reopened=F("reason")).values_list("reopened").annotate(Count("pk")))
    )
    waiting = Counter(referral.latest_reason for referral in referrals.unruled(study))
    return [
        {"reason": reason.value, "label": reason.label, "items": counts[reason], "unruled": waiting[reason]}
        for reason in Referral.Reason
        if counts[reason]
    ]
