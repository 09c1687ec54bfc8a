"""The page that makes a study's next round."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.actions.studies import MAX_TITLE
from annotation.errors import InputError
from annotation.models import Member
from annotation.protocols.editing import differences
from frontend.access import manager_view
from frontend.posted import shown_at
from frontend.protocols.forms import CheckForm, ProtocolField
from qc.rounds.actions import rounds_of, rounds_seen_by, start_copy


class CopyForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE)
    labels = forms.ChoiceField(
        label="Labels to take along",
        choices=[
            ("gold", "The gold answers"),
            ("judgements", "The gold and the judgements"),
            ("ignore", "None"),
        ],
    )
    members = forms.BooleanField(
        label="Take the members along",
        required=False,
        help_text="They keep their roles, and those who have passed the test need not take it again.",
    )
    protocol = ProtocolField(required=False, widget=forms.HiddenInput)


@manager_view
def copy(request: HttpRequest, member: Member) -> HttpResponse:
    """The protocol's editor sends its text here, without the other fields."""
    study = member.study
    title = f"{study.title.rsplit(', round ', 1)[0][: MAX_TITLE - 20]}, round {rounds_of(study).count() + 1}"
    initial = {"title": title, "protocol": request.POST.get("protocol")}
    form = CopyForm(request.POST if "title" in request.POST else None, initial=initial)
    if form.is_valid():
        with shown_at(form):
            job = start_copy(member, **form.cleaned_data)
            assert job.study
            return redirect("studies:import", job.study.slug)
    context: dict[str, object] = {"form": form, "rounds": rounds_seen_by(member)}
    if initial["protocol"]:
        edited = CheckForm(request.POST)
        if not edited.is_valid():
            raise InputError("\n".join(map(str, edited.errors["protocol"])))
        context["differences"] = differences(study.protocol, edited.cleaned_data["protocol"])
    return render(request, "studies/copy.html", context, status=400 if form.errors else 200)
