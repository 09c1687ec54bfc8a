"""What a manager does about single items."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.models import Member
from frontend.access import manager_view
from qc.loop.actions import managing
from qc.loop.models import Referral


@manager_view
@require_POST
def reveal(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    managing.reveal(member, get_object_or_404(member.study.items, pk=item_id))
    return redirect("studies:item", member.study.slug, item_id)


@manager_view
@require_POST
def send(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    managing.send_to_expert(member.study, [get_object_or_404(member.study.items, pk=item_id).pk])
    messages.success(request, "Sent. If the study has no expert, a manager rules on it.")
    return redirect("studies:item", member.study.slug, item_id)


@manager_view
@require_POST
def send_ties(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    keys = (summaries.figures(study, "labels").data or {}).get("tied", [])
    tied = list(study.items.filter(key__in=keys).values_list("pk", flat=True))
    count = managing.send_to_expert(study, tied, Referral.Reason.TIE)
    messages.success(
        request, f"{count} item{pluralize(count)} sent. If the study has no expert, a manager rules."
    )
    return redirect(f"{reverse('studies:items', args=[study.slug])}?show=referred")
