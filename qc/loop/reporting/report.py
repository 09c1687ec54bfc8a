"""The quality report: the procedure as it was run, what it cost, and how good the labels are."""

import re
from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from django.db.models import Count, F, Max, Min, Sum
from django.template.loader import render_to_string
from django.utils import timezone

from annotation.formats.records import ItemRecord
from annotation.models import Item, Judgement, Lease, Level, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT, FIRST_ROUND, REPORTED
from annotation.protocols import cells
from qc.exports import labelled_records
from qc.loop.models import Draw, Loop, Lot, Referral, Sighting, Verdict, plan_of
from qc.loop.replication import disputed, rule_of
from qc.loop.reporting.figures import quality_figures
from qc.loop.review import referrals
from qc.loop.review.lots import live_lots, loose_work
from qc.loop.screening import results
from qc.stats.alpha import DRAWS, alpha
from qc.stats.collecting import table_of
from qc.stats.scales import protocol_scales
from qc.weighing import FURTHER

VERSION = 1
PRECEDENCE = ["gold", "adjudication", "expert", "inspection", "audit", "rework", "annotation"]


def report(study: Study) -> dict[str, Any]:
    """The figures as JSON values, and under `markdown` as a document. People appear by pseudonym."""
    figures = quality_figures(study)
    data = {
        "version": VERSION,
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
        "aggregation": study.aggregation,
        "seed": study.seed,
        "items": study.item_count(),
        "finished": Loop.objects.filter(study=study, ended=True).exists(),
        "unreviewed": loose_work(study).count(),
        "open_lots": live_lots(study).exclude(phase=Lot.Phase.DONE).count(),
        "accuracy": {"first_pass": figures["first_pass"], "final": figures["final"]},
        "test_length": results(study).aggregate(least=Min("checked"), most=Max("checked")),
        "levels": (levels := _levels(study)),
        **_labels(study),
        "samples": _samples(study),
        "verdicts": _verdicts(study),
        "referrals": _referrals(study),
        "unruled": referrals.unruled(study).count(),
        "alpha": _alphas(study),
        "people": [
            {"name": name, "role": role, **figures["people"][str(pk)]}
            for pk, name, role in study.members.order_by("role", "pk").values_list("pk", "pseudonym", "role")
            if figures["people"].get(str(pk), {}).keys() & {"inspection", "expert", "audit"}
        ],
        "removed": Verdict.objects.filter(member__study=study, decision=Verdict.Decision.REMOVED).count(),
        "seen_early": Sighting.objects.filter(member__study=study).values("item").distinct().count(),
    }
    wording = {
        "title": _as_markdown_text(study.title),
        "scales": "tolerance" in study.protocol.tolerances,
        "revisions": "compare_revisions" in study.protocol.tolerances,
        "spans": "span_overlap" in study.protocol.tolerances,
        "sets": "set_overlap" in study.protocol.tolerances,
        "unvoted": [question.name for question in study.protocol.questions if not question.rules.is_voted],
        "imported": sum(row["imported"] for row in levels),
        "final_checks": next((row for row in levels if row["level"] == Level.FINAL_CHECK), None),
    }
    return data | {"markdown": render_to_string("loop/report.md", data | wording)}


def _as_markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|~&!$]", r"\\\g<0>", " ".join(text.split()))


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


def _labels(study: Study) -> dict[str, Any]:
    settled, tied = Counter[str](), 0
    for record in labelled_records(study):
        if isinstance(record, ItemRecord) and record.final:
            settled[record.final.level] += 1
            tied += bool(record.final.ties)
    return {
        "settled": [{"level": level, "items": settled[level]} for level in PRECEDENCE if settled[level]],
        "labelled": settled.total(),
        "tied": tied,
    }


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


def _alphas(study: Study) -> list[dict[str, Any]]:
    """Alpha between blind first answers. Guided samples are left out, as they were chosen to disagree."""
    blind = Judgement.objects.filter(study=study, standing=CURRENT, round=1)
    current = blind.exclude(FURTHER)
    without = ", without the further answers to open items" if blind.filter(FURTHER).exists() else ""
    at_random = Draw.objects.filter(sample__study=study, sample__level=Level.INSPECTION, sample__guided=False)
    # An export does not say how these were chosen, so they stand apart from the random ones.
    imported = current.filter(level=Level.INSPECTION, lease=None)
    groups = {
        "annotators": current.filter(level=Level.ANNOTATION),
        "annotators and inspectors": current.filter(
            level__in=[Level.ANNOTATION, Level.INSPECTION], item__in=at_random.values("item")
        ),
        "annotators and imported inspectors": current.filter(
            level__in=[Level.ANNOTATION, Level.INSPECTION], lease=None, item__in=imported.values("item")
        ),
    }
    scales = [scale for scale in protocol_scales(study.protocol) if not scale.of_tokens]
    found = []
    for between, judgements in groups.items():
        rows = judgements.order_by("pk").values_list("item", "member", "answers")
        # Someone who both annotated and inspected an item counts once.
        firsts = {(item, member): answers for item, member, answers in reversed(rows)}
        answered = (
            (str(item), str(member), cell.column, cell.value)
            for (item, member), answers in firsts.items()
            for cell in cells(study.protocol, answers)
            if cell.question.values
        )
        for name, responses in table_of(answered, scales).questions.items():
            if len(responses) and (result := alpha(responses.counts(), responses.scale, DRAWS)).items:
                found.append({"question": name, "between": between + without, **asdict(result)})
    return found
