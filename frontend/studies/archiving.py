"""Archiving a study and deleting it, from its settings."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.actions import archiving
from annotation.errors import Conflict
from annotation.models import Member
from frontend.access import manager_view
from frontend.posted import shown_at
from qc.exports import start_export


class DeleteForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))


@manager_view
@require_POST
def archive(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.POST.get("archived") == "1":
        archiving.archive(study)
        messages.success(request, "The study is archived. Nobody gets more work, and nothing can be changed.")
    else:
        archiving.unarchive(study)
        messages.success(request, f"The study is back, and {'still paused' if study.paused else 'running'}.")
    return redirect("studies:settings", study.slug)


@manager_view
def delete(request: HttpRequest, member: Member) -> HttpResponse:
    study, form = member.study, DeleteForm(request.POST if "name" in request.POST else None)
    form.fields["name"].label = f"Type its short name, {study.slug}"
    if "export" in request.POST:
        start_export(member, "jsonl", names=True)
        return redirect("studies:delete", study.slug)
    if form.is_valid():
        with shown_at(form, "name"):
            archiving.start_deleting(study, form.cleaned_data["name"])
            messages.success(
                request, f"Nobody can enter “{study.title}” any more. Its data is being removed."
            )
            return redirect("home")
    exports = study.jobs.filter(kind="export", arguments__format="jsonl")
    context: dict[str, object] = {
        "form": form,
        "job": study.archived and exports.filter(created__gt=study.archived).last(),
    }
    try:
        archiving.check_deletable(study)
    except Conflict as error:
        context["hindrance"] = str(error)
    return render(request, "studies/delete.html", context, status=400 if form.errors else 200)
