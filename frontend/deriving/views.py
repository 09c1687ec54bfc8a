"""From a study's final spans to the next study."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.models import Job, Member, Study
from annotation.models.corpus import IN_USE
from frontend.access import manager_view
from frontend.deriving.forms import MoreForm, NewForm
from frontend.posted import shown_at
from qc.deriving import actions
from qc.deriving.items import selector_for

# How many changed items a card shows.
SHOWN = 10


@manager_view
def page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = NewForm(study, request.POST or None, request.FILES or None)
    if form.is_valid():
        with shown_at(form):
            actions.start_derived_study(member, **form.cleaned_data)
            return redirect("deriving:page", study.slug)
    fitting = {one.pk: one for one in actions.targets(member) if selector_for(one.protocol)}
    runs = study.jobs.filter(kind__in=[actions.DERIVE, actions.WITHDRAW]).order_by("pk")
    latest = {target: pk for pk, target in runs.values_list("pk", "arguments__study") if target in fitting}
    jobs = study.jobs.filter(pk__in=latest.values()).order_by("-pk")
    context = {
        "has_spans": bool(actions.labels_of(study)),
        "form": form,
        "cards": [_card(study, job, fitting[job.arguments["study"]]) for job in jobs],
        "others": [one for pk, one in fitting.items() if pk not in latest],
        "more": MoreForm(study, auto_id="more_%s"),
    }
    return render(request, "deriving/page.html", context, status=400 if form.errors else 200)


def _card(source: Study, job: Job, target: Study) -> dict[str, Any]:
    # Some may have been withdrawn by hand since.
    changed = target.items.filter(IN_USE, pk__in=job.result.get("changed_ids", [])[: 10 * SHOWN])
    return {
        "job": job,
        "target": target,
        "form": MoreForm(source, initial=job.arguments, auto_id=f"run_{job.pk}_%s"),
        "changed": changed.select_related("sentence", "second_sentence").order_by("pk")[:SHOWN],
    }


@manager_view
@require_POST
def more(request: HttpRequest, member: Member) -> HttpResponse:
    form = MoreForm(member.study, request.POST)
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    data = form.cleaned_data
    actions.start_deriving(member, data["study"], data["window"], data["labels"])
    return redirect("deriving:page", member.study.slug)


@manager_view
@require_POST
def withdraw(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    done = member.study.jobs.filter(kind=actions.DERIVE, state=Job.State.DONE)
    actions.start_withdrawing(member, get_object_or_404(done, pk=job_id))
    return redirect("deriving:page", member.study.slug)
