"""Taking items out of a study and back in, from the Items pages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.actions.withdrawal import restore_items, withdraw_items
from annotation.errors import InputError
from annotation.models import Member
from frontend.access import manager_view
from frontend.studies.search import SearchForm


@manager_view
@require_POST
def change(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    """`back` is the filter of the list that the button stood in."""
    study = member.study
    item, action = get_object_or_404(study.items, pk=item_id), request.POST.get("action")
    if action == "withdraw":
        withdraw_items(study, [item.pk])
        messages.success(request, f"Item {item.pk} is withdrawn. Its judgements are kept, and do not count.")
    elif action == "restore":
        restore_items(study, [item.pk])
        messages.success(request, f"Item {item.pk} is in use.")
    else:
        raise InputError("Say whether to withdraw or to restore the item.")
    back = SearchForm({"show": request.POST.get("back")})
    if back.is_valid() and (show := back.cleaned_data["show"]):
        return redirect(f"{reverse('studies:items', args=[study.slug])}?show={show}")
    return redirect("studies:item", study.slug, item.pk)
