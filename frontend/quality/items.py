"""What a manager does about single items."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.models import Item, Member, Role, Study
from frontend.access import manager_view
from qc.loop.actions import managing
from qc.loop.models import Referral
from qc.loop.replication import disputed
from qc.loop.review import referrals, ties


@manager_view
@require_POST
def reveal(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    managing.reveal(member, get_object_or_404(member.study.items, pk=item_id))
    return redirect("studies:item", member.study.slug, item_id)


@manager_view
@require_POST
def send(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item = get_object_or_404(member.study.items, pk=item_id)
    managing.send_to_expert(member.study, [item.pk])
    return _where_it_stands(request, item)


@manager_view
@require_POST
def reopen(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item = get_object_or_404(member.study.items, pk=item_id)
    managing.reopen_ruling(item)
    return _where_it_stands(request, item)


@manager_view
@require_POST
def withdraw(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item = get_object_or_404(member.study.items, pk=item_id)
    managing.withdraw_referral(item)
    return _where_it_stands(request, item)


def _where_it_stands(request: HttpRequest, item: Item) -> HttpResponse:
    owner = referrals.owners(item.study, [item.pk]).get(item.pk)
    if owner is None:
        messages.success(request, "This item waits for no ruling.")
    elif owner:
        messages.success(
            request, f"Sent. {'The expert' if owner == Role.EXPERT else 'A manager'} rules on it."
        )
    else:
        messages.warning(request, "Sent, but nobody may rule on it yet. The Quality page says what to do.")
    return redirect("studies:item", item.study.slug, item.pk)


@manager_view
@require_POST
def ask_again(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    items = [referral.item for referral in referrals.unowned(study).select_related("item__study")]
    for item in items:
        managing.reopen_ruling(item)
    if left := referrals.unowned(study).count():
        messages.warning(request, f"Only a new expert can rule on {left:,} item{pluralize(left)}.")
    if sent := max(len(items) - left, 0):
        messages.success(request, f"{sent:,} item{pluralize(sent)} sent for a ruling.")
    return redirect("quality:dashboard", study.slug)


@manager_view
@require_POST
def send_ties(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    keys = (summaries.figures(study, "labels").data or {}).get("tied", [])
    # The stored list may be outdated, and a later answer may have broken a tie.
    tied = ties.tied(study, study.items.filter(key__in=keys).values_list("pk", flat=True))
    return _send_all(request, study, tied, Referral.Reason.TIE)


@manager_view
@require_POST
def send_disputed(request: HttpRequest, member: Member) -> HttpResponse:
    items = list(disputed(member.study).values_list("item", flat=True))
    return _send_all(request, member.study, items, Referral.Reason.UNCERTAIN)


def _send_all(request: HttpRequest, study: Study, item_ids: list[int], reason: str) -> HttpResponse:
    count = managing.send_to_expert(study, item_ids, reason)
    messages.success(
        request, f"{count} item{pluralize(count)} sent. If the study has no expert, a manager rules."
    )
    return redirect(f"{reverse('studies:items', args=[study.slug])}?show=referred")
