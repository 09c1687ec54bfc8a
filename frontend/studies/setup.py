from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.actions import founding, studies, uploads
from annotation.models import Member, User
from frontend.access import manager_view, study_view
from frontend.middleware import error_page
from frontend.posted import shown_at
from frontend.studies.forms import GuidelinesForm, NewStudyForm, ProtocolForm, SettingsForm
from frontend.work.config import preview_config
from qc.loop.actions.managing import choose_plan


@login_required
def new_study(request: HttpRequest) -> HttpResponse:
    founding.check_founder(user := cast(User, request.user))
    form = NewStudyForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        chosen = {
            name: form.cleaned_data.get(name) for name in ("protocol", "export", "replicas", "certainty")
        }
        with transaction.atomic():
            study = founding.start_study(user, form.cleaned_data["title"], **chosen)
            choose_plan(study, form.cleaned_data["plan"])
            if corpus := form.cleaned_data["corpus"]:
                reading = {name: form.cleaned_data[name] for name in ("parser", "language", "sample")}
                uploads.start_preview(study.members.get(user=user), {"corpus": corpus}, **reading)
        return redirect("studies:import", study.slug)
    return render(request, "studies/new.html", {"form": form})


@login_required
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    founding.check_founder(cast(User, request.user))
    form = ProtocolForm(request.POST, request.FILES)
    if not form.is_valid():
        return error_page(request, "\n".join(str(e) for errors in form.errors.values() for e in errors), 400)
    protocol = form.cleaned_data["protocol"]
    return render(request, "work/preview.html", {"protocol": protocol, "config": preview_config(protocol)})


@manager_view
def study_settings(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = SettingsForm(request.POST or None, initial=vars(study))
    if form.is_valid():
        studies.update_study(study, **form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect("studies:settings", study.slug)
    return render(request, "studies/settings.html", {"form": form})


@study_view()
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    study, version = member.study, request.GET.get("version", "")
    wanted = int(version) if version.isdecimal() and len(version) < 9 else study.guidelines_version
    context = {
        "guidelines": get_object_or_404(study.guidelines, version=wanted),
        "versions": range(1, study.guidelines_version + 1),
    }
    return render(request, "studies/guidelines.html", context)


@manager_view
def edit_guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    form = GuidelinesForm(request.POST or None, initial={"text": member.study.current_guidelines().text})
    if form.is_valid():
        with shown_at(form, "text"):
            saved = studies.edit_guidelines(member.study, form.cleaned_data["text"])
            messages.success(request, f"Version {saved.version} is now in use.")
            return redirect("studies:guidelines", member.study.slug)
    return render(request, "studies/edit_guidelines.html", {"form": form})
