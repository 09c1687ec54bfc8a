"""The manager's view of the quality loop, and the decisions that it asks of them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions.people import update_member
from annotation.jobs import lacks_worker
from annotation.models import Job, Judgement, Level, Member, Role, Study
from annotation.queue.counts import member_progress
from frontend.access import manager_view
from frontend.quality import planner
from qc.loop import screening
from qc.loop.actions import managing
from qc.loop.models import Loop, Verdict, plan_of
from qc.loop.plan import Plan
from qc.loop.reporting.funnel import Funnel
from qc.loop.review import referrals
from qc.loop.scheduling.waking import job_key

Decision = Verdict.Decision
PEOPLE_PER_PAGE = 50


@manager_view
def dashboard(request: HttpRequest, member: Member) -> HttpResponse:
    study, plan = member.study, plan_of(member.study)
    funnel = Funnel(study, plan)
    context: dict[str, Any] = {"plan": plan, "waits": funnel.waits(), **planner.context(study)}
    context["unowned"] = referrals.unowned(study).count()
    if study.plan == Study.Plan.NONE:
        return render(request, "quality/choose.html", context)
    figures = summaries.figures(study, "quality")
    present = study.members.filter(Member.takes_work.q(), status=Member.Status.ACTIVE)
    staff = dict(present.values_list("role").annotate(Count("pk")))
    audits = Verdict.objects.filter(member__study=study, level=Level.AUDIT).select_related("member", "lot")
    job = study.jobs.filter(key=job_key(study.pk)).order_by("pk").last()
    ended = Loop.objects.filter(study=study, ended=True).exists() and study.lots.exists()
    vacancies = plan.proposed_inspectors - staff.get(Role.INSPECTOR, 0)
    context |= {
        "figures": figures,
        "ended": ended,
        "staff": staff,
        "items": study.item_count(),
        "screening": _screening(study, plan, vacancies if study.plan == Study.Plan.EDER and not ended else 0),
        "proposals": _proposals(audits),
        "removals": audits.filter(decision=Decision.REMOVED).order_by("pk"),
        "job": job if job and _is_awaited(request, job) else None,
        **_people(request, study, (figures.data or {}).get("people", {})),
    }
    if study.plan == Study.Plan.EDER:
        context |= {
            "stages": (stages := funnel.stages()),
            "ready": all(stage.annotated for stage in stages if stage.released),
            "next_stage": funnel.released + 1,
            "closing": funnel.closing(),
            "loose": funnel.tally.loose,
            "counted": funnel.tally.counted,
            "mine": member_progress(member)["left"],
        }
    return render(request, "quality/dashboard.html", context)


def _is_awaited(request: HttpRequest, job: Job) -> bool:
    """Routine advances go unseen. One shows if it is in trouble, is the first, or follows a click here."""
    if job.finished:
        return job.state == Job.State.FAILED
    first = not Loop.objects.filter(study=job.study, followed=F("study__plan")).exists()
    return first or lacks_worker(job) or bool(messages.get_messages(request))


def _proposals(audits: QuerySet[Verdict]) -> list[tuple[Verdict, Verdict]]:
    """For each person: their latest proposed removal, and their latest audit, which sums up all of them."""
    proposed = audits.filter(decision=Decision.PROPOSED).order_by("pk")
    theirs = audits.filter(member__in=proposed.values("member")).order_by("pk")
    latest = {verdict.member_id: verdict for verdict in theirs}
    return list({verdict.member_id: (verdict, latest[verdict.member_id]) for verdict in proposed}.values())


def _screening(study: Study, plan: Plan, vacancies: int) -> dict[str, Any]:
    results = screening.results(study)
    passed = results.filter(decision=Decision.PASSED, member__status=Member.Status.ACTIVE)
    free = passed.filter(Member.may_review.q("member"), member__role=Role.ANNOTATOR)
    doubted = Verdict.objects.filter(member__study=study, level=Level.AUDIT).exclude(decision=Decision.PASSED)
    free = free.exclude(member__in=doubted.values("member"))
    best = sorted(free.select_related("member"), key=lambda verdict: (-verdict.share, verdict.pk))
    return {
        "gold": screening.gold_of(study).count(),
        "length": len(screening.drawn_test(study, plan)),
        "testing": screening.untested(study).count(),
        "counts": dict(results.values_list("decision").annotate(Count("pk"))),
        "proposed": best[: max(vacancies, 0)],
    }


def _people(request: HttpRequest, study: Study, records: dict[str, Any]) -> dict[str, Any]:
    checked = study.members.filter(role__in=[Role.ANNOTATOR, Role.INSPECTOR]).order_by("role", "pk")
    checked = checked.exclude(Member.is_machine.q())
    page = Paginator(checked, PEOPLE_PER_PAGE).get_page(request.GET.get("page"))
    rows = {person.pk: {"person": person, **records.get(str(person.pk), {})} for person in page}
    for row in rows.values():
        row |= {"agreement": row.get("expert") or row.get("inspection"), "decisions": set()}
    for verdict in Verdict.objects.filter(member__in=list(rows)).order_by("pk"):
        rows[verdict.member_id][f"last_{verdict.level}"] = verdict
        rows[verdict.member_id]["decisions"].add(verdict.decision)
    return {"page": page, "people": list(rows.values())}


def _back(request: HttpRequest, member: Member, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("quality:dashboard", member.study.slug)


@manager_view
@require_POST
def release(request: HttpRequest, member: Member, stage: int) -> HttpResponse:
    managing.release_stage(member.study, stage)
    return _back(request, member, f"Stage {stage} is released.")


@manager_view
@require_POST
def inspect_now(request: HttpRequest, member: Member) -> HttpResponse:
    managing.inspect_now(member.study)
    return _back(request, member, "The work so far goes to review.")


@manager_view
@require_POST
def fill_places(request: HttpRequest, member: Member) -> HttpResponse:
    managing.fill_places(member.study)
    return _back(request, member, "The best candidates are admitted.")


@manager_view
@require_POST
def promote(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    annotators = member.study.members.filter(role__in=[Role.ANNOTATOR, Role.INSPECTOR])
    person = get_object_or_404(annotators, pk=member_id)
    update_member(person, role=Role.INSPECTOR)
    return _back(request, member, f"{person.name} is now an inspector.")


@manager_view
@require_POST
def take_over(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = get_object_or_404(member.study.members, pk=member_id)
    count = managing.take_over_rework(person)
    return _back(
        request, member, f"{count:,} item{pluralize(count)} of {person.name}’s rework sent for a ruling."
    )


@manager_view
@require_POST
def decide(request: HttpRequest, member: Member, verdict_id: int, decision: str) -> HttpResponse:
    verdict = get_object_or_404(Verdict, pk=verdict_id, member__study=member.study)
    name = verdict.member.name
    if decision == "remove":
        managing.confirm_removal(verdict, by=member)
        return _back(request, member, f"The work of {name} is set aside, and its items are queued again.")
    if decision == "keep":
        managing.keep_annotator(verdict)
        return _back(request, member, f"{name} stays.")
    managing.reverse_removal(verdict)
    replaced = (
        verdict.exclusion.set_aside.filter(
            judgement__level=Level.ANNOTATION, judgement__standing=Judgement.Standing.SURPLUS
        ).count()
        if verdict.exclusion
        else 0
    )
    rest = f", but for {replaced:,} item{pluralize(replaced)} that had no place left" if replaced else ""
    return _back(request, member, f"{name} is back, and their work counts again{rest}.")
