"""Taking items out of a study and back in, from the Items and Import pages."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.actions import withdrawal
from annotation.actions.setting_aside import cautions, find_import, start_setting_aside
from annotation.errors import Conflict, InputError
from annotation.models import Member
from frontend.access import manager_view
from frontend.posted import posted_ids, shown_at
from frontend.studies.search import SearchForm, all_matching

LISTED = 10


@manager_view
@require_POST
def change(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    """`back` is the filter of the list that the button stood in."""
    study = member.study
    item, action = get_object_or_404(study.items, pk=item_id), request.POST.get("action")
    if action == "withdraw":
        withdrawal.withdraw_items(study, [item.pk])
        messages.success(request, f"Item {item.pk} is withdrawn. Its judgements are kept, and do not count.")
    elif action == "restore":
        withdrawal.restore_items(study, [item.pk])
        item.refresh_from_db()
        if item.withdrawn:
            messages.warning(request, f"Item {item.pk} stays out until you bring back its import.")
        else:
            messages.success(request, f"Item {item.pk} is in use.")
    else:
        raise InputError("Say whether to withdraw or to restore the item.")
    back = SearchForm({"show": request.POST.get("back")})
    if back.is_valid() and (show := back.cleaned_data["show"]):
        return redirect(f"{reverse('studies:items', args=[study.slug])}?show={show}")
    return redirect("studies:item", study.slug, item.pk)


class KeysForm(forms.Form):
    keys = forms.CharField(widget=forms.Textarea({"rows": 4, "class": "code"}), help_text="One on each line.")

    def clean_keys(self) -> list[str]:
        return [key for line in self.cleaned_data["keys"].splitlines() if (key := line.strip())]


@manager_view
def several(request: HttpRequest, member: Member) -> HttpResponse:
    """By the filter in the address, by keys, or as the reverse of an earlier time."""
    study, query = member.study, SearchForm(request.GET)
    if not query.is_valid():
        raise InputError("This filter cannot be used. Search the items again.")
    undo = query.cleaned_data["show"] in ("withdrawn", "aside")
    found = all_matching(study, query.cleaned_data) if request.GET else None
    form = KeysForm(request.POST if "keys" in request.POST else None)
    earlier, here = study.jobs.filter(kind=withdrawal.JOB), redirect("studies:withdraw", study.slug)
    if form.is_valid():
        with shown_at(form, "keys"):
            ids = withdrawal.with_keys(study, form.cleaned_data["keys"])
            withdrawal.start_withdrawal(member, ids, undo="restore" in request.POST)
            return here
    for job_id in posted_ids(request, "reverse"):
        withdrawal.start_reversal(member, get_object_or_404(earlier, pk=job_id))
        return here
    if found is not None and (seen := posted_ids(request, "count")):
        if [len(ids := list(found.values_list("pk", flat=True)))] != seen:
            raise Conflict(f"The filter now matches {len(ids):,} items, so nothing was changed. Look again.")
        withdrawal.start_withdrawal(member, ids, undo=undo)
        return here
    context = {"form": form, "undo": undo, "jobs": earlier.defer("arguments").order_by("-pk")[:LISTED]}
    if found is not None:
        context |= {"count": found.count(), "first": found.select_related("sentence", "second_sentence")[:5]}
    return render(request, "studies/withdraw.html", context, status=400 if form.errors else 200)


@manager_view
@require_POST
def whole_import(request: HttpRequest, member: Member, intake_id: int) -> HttpResponse:
    intake = find_import(member.study, intake_id)
    start_setting_aside(intake, request.POST.get("aside") == "1", member)
    for caution in cautions(intake):
        messages.warning(request, caution)
    return redirect(reverse("studies:import", args=[member.study.slug], fragment="imports"))
