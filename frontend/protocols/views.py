from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from annotation.actions import founding
from annotation.actions.protocols import change_protocol, check_items_fit, has_answers, protocol_version
from annotation.models import Member, Study, User
from annotation.models.corpus import IN_USE
from annotation.protocols import builtin_names, builtin_protocol
from annotation.protocols.editing import as_toml, differences
from annotation.protocols.loading import builtin_text
from frontend.access import manager_view
from frontend.posted import shown_at
from frontend.protocols.forms import CheckForm, EditorForm, WriteForm
from frontend.work.config import preview_config

FIRST_CHOICE = "causal"
# How many of a study's first items the preview can step through.
PREVIEWED = 200


def _starts(request: HttpRequest) -> dict[str, Any]:
    """The built-in protocols to start from, and the one that was chosen."""
    starts = {name: builtin_protocol(name).title for name in builtin_names()}
    return {"starts": starts, "start": name if (name := request.GET.get("from")) in starts else None}


@login_required
def write(request: HttpRequest) -> HttpResponse:
    founding.check_founder(user := cast(User, request.user))
    context = _starts(request)
    context["start"] = context["start"] or FIRST_CHOICE
    form = WriteForm(request.POST or None, initial={"protocol": builtin_text(context["start"])})
    if form.is_valid():
        return redirect("studies:import", founding.start_study(user, **form.cleaned_data).slug)
    return render(
        request, "protocols/write.html", context | {"form": form}, status=400 if form.errors else 200
    )


@manager_view
def edit(request: HttpRequest, member: Member) -> HttpResponse:
    study, context = member.study, _starts(request)
    text = builtin_text(context["start"]) if context["start"] else as_toml(study.protocol)
    form = EditorForm(request.POST or None, initial={"protocol": text, "version": protocol_version(study)})
    if form.is_valid():
        with shown_at(form):
            guidelines = study.guidelines_version
            changed = (
                change_protocol(study, by=member, **form.cleaned_data)
                or study.guidelines_version > guidelines
            )
            messages.success(
                request, "Saved. Open pages get it when reloaded." if changed else "Nothing has changed."
            )
            return redirect("protocols:edit", study.slug)
    context |= {"form": form, "changes": study.protocol_changes.select_related("by").order_by("-pk")[:50]}
    return render(request, "protocols/edit.html", context, status=400 if form.errors else 200)


@login_required
@require_POST
def check_new(request: HttpRequest) -> JsonResponse:
    founding.check_founder(cast(User, request.user))
    return _checked(CheckForm(request.POST), None)


@manager_view
@require_POST
def check(request: HttpRequest, member: Member) -> JsonResponse:
    return _checked(CheckForm(request.POST), member.study)


def _checked(form: CheckForm, study: Study | None) -> JsonResponse:
    """The mistakes of what is typed, or else its preview and what saving it would do. Nothing is stored."""
    if form.is_valid() and study:
        with shown_at(form):
            check_items_fit(study, form.cleaned_data["protocol"])
    if form.errors:
        return JsonResponse({"errors": [error for errors in form.errors.values() for error in errors]})
    protocol = form.cleaned_data["protocol"]
    if study is None:
        return JsonResponse(
            {"errors": [], "preview": preview_config(protocol), "caption": "A sample sentence"}
        )
    ids = list(study.items.filter(IN_USE).order_by("pk").values_list("pk", flat=True)[:PREVIEWED])
    at = (form.cleaned_data["at"] or 0) % (len(ids) or 1)
    found = differences(study.protocol, protocol)
    is_new_meaning = not all(one.is_wording for one in found)
    outcome = {
        "differences": found,
        "new_meaning": is_new_meaning,
        "needs_copy": is_new_meaning and has_answers(study),
    }
    return JsonResponse(
        {
            "errors": [],
            "preview": preview_config(protocol, study.items.get(pk=ids[at]) if ids else None),
            "caption": f"Item {at + 1} of the first {len(ids)}" if ids else "A sample sentence",
            "items": len(ids),
            "needs_copy": outcome["needs_copy"],
            "outcome": render_to_string("protocols/outcome.html", outcome | {"protocol": protocol}),
        }
    )
