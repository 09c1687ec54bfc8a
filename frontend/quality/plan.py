"""Choosing a plan, its settings, and the report on how it went."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.models import Member, Study
from frontend.access import manager_view
from frontend.downloads import download
from frontend.quality.forms import PlanForm
from qc.facts.topics import account_of
from qc.loop.actions.managing import change_plan, choose_plan
from qc.loop.models import plan_of
from qc.loop.reporting.report import opening, stored_report


@manager_view
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if study.plan == Study.Plan.NONE:
        return redirect("quality:dashboard", study.slug)
    form = PlanForm(study, plan_of(study), request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            change_plan(study, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The plan is saved.")
            return redirect("quality:dashboard", study.slug)
    return render(request, "quality/plan.html", {"form": form}, status=400 if form.errors else 200)


@manager_view
@require_POST
def switch(request: HttpRequest, member: Member) -> HttpResponse:
    choose_plan(member.study, request.POST.get("plan", ""))
    messages.success(
        request, "The plan is off." if member.study.plan == Study.Plan.NONE else "The plan is on."
    )
    return redirect("quality:dashboard", member.study.slug)


@manager_view
def report(request: HttpRequest, member: Member, suffix: str = "") -> HttpResponse:
    """The page or, with a suffix, the file."""
    figures = stored_report(member.study)
    if not suffix:
        account = figures.data and account_of(figures.data)
        context = {
            "figures": figures,
            "account": account,
            "opening": account and opening(member.study, account.facts),
        }
        return render(request, "quality/report.html", context)

    def respond(data: dict[str, Any]) -> HttpResponse:
        if suffix == "md":
            return HttpResponse(data["markdown"], "text/markdown; charset=utf-8")
        values = {key: value for key, value in data.items() if key != "markdown"}
        return HttpResponse(json.dumps(values, indent=1), "application/json; charset=utf-8")

    return download(request, figures, f"{member.study.slug}-quality.{suffix}", respond)
