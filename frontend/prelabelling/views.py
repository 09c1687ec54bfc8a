"""Choosing a model, seeing what would be sent, and following a run."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import InputError, VendlerError
from annotation.models import Member
from frontend.access import manager_view
from frontend.prelabelling.forms import OptionsForm, query_of
from learning.prelabelling import actions, server
from learning.prelabelling.models import Failure
from learning.prelabelling.options import TRIAL, Options

RUNS, FAILURES = 10, 20


@manager_view
def page(request: HttpRequest, member: Member) -> HttpResponse:
    return _choose(request, member, OptionsForm(initial=request.GET.dict()))


def _choose(request: HttpRequest, member: Member, form: OptionsForm) -> HttpResponse:
    runs = member.study.prelabel_runs.select_related("job").defer("prompt", "protocol_json").order_by("-pk")
    context = {"form": form, "page": Paginator(runs, RUNS).get_page(request.GET.get("page")), **_server()}
    return render(request, "prelabelling/page.html", context, status=400 if form.errors else 200)


def _server() -> dict[str, Any]:
    try:
        found = server.configured()
    except InputError as error:
        return {"server_error": str(error)}
    return {"host": found.host, "is_local": found.is_local} if found else {}


@manager_view
def preview(request: HttpRequest, member: Member) -> HttpResponse:
    """The options are in the address, so a POST starts just what the page showed."""
    study, form = member.study, OptionsForm(request.GET)
    if not form.is_valid():
        return _choose(request, member, form)
    if request.method == "POST":
        limit, allowed = TRIAL if "trial" in request.POST else None, "allow_change" in request.POST
        run = actions.start(study, Options(**form.cleaned_data, limit=limit, allow_change=allowed), by=member)
        return redirect("prelabelling:run", study.slug, run.pk)
    try:
        plan = actions.preview(study, Options(**form.cleaned_data))
    except VendlerError as error:
        form.add_error(None, str(error))
        return _choose(request, member, form)
    context = {"plan": plan, "trial": TRIAL, "query": query_of(plan.options), **_server()}
    context["under_way"] = actions.under_way(study, plan.options.name)
    return render(request, "prelabelling/preview.html", context)


@manager_view
def run_page(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    run = actions.find_run(member.study, run_id)
    failures = run.failures.select_related("item__sentence", "item__second_sentence").order_by("pk")
    listed = Paginator(failures, FAILURES).get_page(request.GET.get("page"))
    labels = dict(Failure.Cause.choices)
    context = {
        "run": run,
        "left": actions.items_left(run),
        "query": query_of(run.options),
        "causes": [(labels[cause], count) for cause, count in actions.summary(run)["causes"].items()],
        "answered": actions.first_answers(member, run),
        "page": listed,
        "failures": [(failure, labels[failure.cause]) for failure in actions.failures_of(member, listed)],
    }
    return render(request, "prelabelling/run.html", context)


@manager_view
@require_POST
def cancel(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    actions.cancel(actions.find_run(member.study, run_id))
    return redirect("prelabelling:run", member.study.slug, run_id)
