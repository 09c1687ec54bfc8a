from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotation import summaries
from annotation.actions.people import LINK_LIFETIME, bring_back, invite, link_restores_account, update_member
from annotation.errors import InputError
from annotation.models import Invitation, Member, Role, Study
from annotation.models.people import digest
from frontend.access import manager_view
from frontend.posted import shown_at
from frontend.shown_once import PARAMETER, Showing
from frontend.studies.forms import InviteForm

STATUS_AFTER = {"remove": Member.Status.REMOVED, "admit": Member.Status.ACTIVE}


@manager_view
def people(request: HttpRequest, member: Member) -> HttpResponse:
    form, showing = InviteForm(request.POST or None), Showing(request)
    if form.is_valid():
        with shown_at(form, "names"):
            return _invite(request, member, **form.cleaned_data, new=True)
    return _page(request, member, form, showing)


def _invite(request: HttpRequest, member: Member, names: list[str], **options: Any) -> HttpResponse:
    showing = Showing(request)
    with transaction.atomic():
        for name in names:
            invite(member.study, name, secret=showing.secret(name), **options)
    path = reverse("studies:people", args=[member.study.slug])
    return showing.reply(path, lambda: _page(request, member, InviteForm(), showing))


def _address(request: HttpRequest, member: Member) -> str:
    """The Members page as it was: its query holds the page number, and what shows the new links again."""
    return reverse("studies:people", args=[member.study.slug], query=request.GET)


def _links(request: HttpRequest, study: Study, showing: Showing) -> list[dict[str, object]]:
    """The invitation links that this browser has just made, but for those used or replaced since."""
    fresh = Invitation.objects.filter(
        member__study=study, used=None, expires__gt=showing.since + LINK_LIFETIME
    ).exclude(member__status=Member.Status.REMOVED)
    links: list[dict[str, object]] = []
    for invitation in fresh.select_related("member__user").order_by("pk"):
        person = invitation.member
        if person and digest(secret := showing.secret(person.name)) == invitation.digest:
            url = request.build_absolute_uri(reverse("join", args=[secret]))
            restores = person.user and link_restores_account(person)
            links.append({"person": person, "url": url, "restores": restores})
    return links


def _page(request: HttpRequest, member: Member, form: InviteForm, showing: Showing) -> HttpResponse:
    page = Paginator(member.study.members.order_by("-origin", "name"), 100).get_page(request.GET.get("page"))
    counted = summaries.figures(member.study, "members")
    counts, otherwise = dict(counted.data or ()), None if counted.data is None else 0
    context = {
        "form": form,
        "links": _links(request, member.study, showing) if showing.label else [],
        "had_links": request.method == "GET" and PARAMETER in request.GET,
        "page": page,
        "rows": [(person, counts.get(person.pk, otherwise)) for person in page],
        "roles": Role,
        "counting": counted.job,
    }
    return render(request, "studies/people.html", context)


@manager_view
def change(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = get_object_or_404(member.study.members, pk=member_id)
    if request.method != "POST":
        return redirect(_address(request, member))
    action, role = request.POST.get("action", ""), request.POST.get("role")
    if action == "link":
        return _invite(request, member, [person.name])
    if action == "bring-back":
        bring_back(person)
    elif action in STATUS_AFTER:
        update_member(person, status=STATUS_AFTER[action])
    elif role:
        update_member(person, role=role)
    else:
        raise InputError("Choose a role.")
    messages.success(request, f"{person.name}: {person.role}, {person.status}.")
    return redirect("home") if person == member else redirect(_address(request, member))
