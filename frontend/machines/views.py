from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions import machine_uses
from annotation.errors import InputError
from annotation.jobs import unfinished
from annotation.models import Member
from frontend.access import manager_view
from frontend.machines.forms import USUAL_CHECKS, RestForm, UsesForm
from frontend.posted import shown_at
from qc.machine_part import voter_of


@manager_view
def page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    chosen = {name: getattr(study, name) for name in UsesForm.base_fields}
    chosen["unsuggested_share"] = f"{100 * study.unsuggested_share:g}"
    form = UsesForm(study, request.POST or None, initial=chosen)
    if form.is_valid():
        with shown_at(form):
            machine_uses.choose_uses(study, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("machines:page", study.slug)
    checks = study.handovers.filter(checked=True).count()
    context = {
        "form": form,
        "machines": (machines := list(machine_uses.machines_of(study))),
        "figures": summaries.figures(study, "machines") if machines else None,
        "rest": RestForm(
            study, initial={"machine": study.labelling_machine_id, "checks": checks or USUAL_CHECKS}
        ),
        "jobs": unfinished(study.jobs.filter(kind=machine_uses.JOB)),
        "vote_is_idle": study.voting_machine_id and not voter_of(study),
    }
    return render(request, "machines/page.html", context, status=400 if form.errors else 200)


@manager_view
@require_POST
def rest(request: HttpRequest, member: Member) -> HttpResponse:
    form = RestForm(member.study, request.POST)
    if "back" in request.POST:
        machine_uses.start_taking_back(member)
    elif form.is_valid():
        machine_uses.start_handing_over(member, **form.cleaned_data)
    else:
        raise InputError(
            " ".join(f"{form[name].label}: {errors[0]!s}" for name, errors in form.errors.items())
        )
    return redirect("machines:page", member.study.slug)
