"""The planner on the Quality page: accuracy against cost, and adopting a plan."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.models import Job, Member, Role, Study
from frontend.access import manager_view
from frontend.quality.chart import chart
from frontend.quality.forms import PercentField
from qc.loop.actions import planning

FIRST_GUESS, USUAL_TEAM = 0.9, 5


class PlannerForm(forms.Form):
    annotators = forms.IntegerField(min_value=1, max_value=planning.MOST_ANNOTATORS, label="Annotators")
    guess = PercentField(min_value=round(100 * planning.LEAST_GUESS), max_value=100, label="% right")
    prefer_guess = forms.BooleanField(required=False, label="Use my guess even if accuracy has been measured")

    def __init__(self, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        for role in Role:
            self.fields[role] = forms.FloatField(min_value=0, max_value=planning.MOST_PAY, label=role.label)

    def pay(self) -> list[forms.BoundField]:
        return [self[role] for role in Role.values]


def context(study: Study, form: PlannerForm | None = None) -> dict[str, Any]:
    """What `quality/planner.html` shows."""
    job = planning.latest_comparison(study)
    found: dict[str, Any] = {
        "form": form or PlannerForm(initial=_initial(study, job)),
        "obstacle": planning.obstacle(study),
        "job": job,
    }
    if job and job.state == Job.State.DONE and job.result:
        found |= job.result | chart(job.result["plans"]) | {"adopted": planning.adopted(study)}
    return {"planner": found}


def _initial(study: Study, job: Job | None) -> dict[str, Any]:
    if job:
        pay = {role: f"{amount:.10g}" for role, amount in job.arguments["pay"].items()}
        return job.arguments | pay | {"guess": f"{100 * job.arguments['guess']:g}"}
    active = study.members.filter(Member.takes_work.q(), role=Role.ANNOTATOR, status=Member.Status.ACTIVE)
    return {"annotators": active.count() or USUAL_TEAM, "guess": f"{100 * FIRST_GUESS:g}"}


@manager_view
@require_POST
def compare(request: HttpRequest, member: Member) -> HttpResponse:
    form = PlannerForm(request.POST)
    if not form.is_valid():
        return render(request, "quality/planner_refused.html", context(member.study, form), status=400)
    given = dict(form.cleaned_data)
    pay = {role: given.pop(role) for role in Role.values}
    planning.compare_plans(member, pay, **given)
    return redirect(reverse("quality:dashboard", args=[member.study.slug], fragment="planner"))


@manager_view
@require_POST
def adopt(request: HttpRequest, member: Member) -> HttpResponse:
    offer = planning.adopt(member.study, request.POST.get("plan", ""))
    messages.success(request, f"Adopted: {offer.title}.")
    return redirect("quality:dashboard", member.study.slug)
