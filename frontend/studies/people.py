from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions import machines, setting_aside
from annotation.actions.people import (
    LINK_LIFETIME,
    bring_back,
    checked_name,
    invite,
    link_restores_account,
    new_token,
    update_member,
)
from annotation.errors import Conflict, InputError
from annotation.jobs import unfinished
from annotation.models import Invitation, Judgement, Member, Role, Study, Token
from annotation.models.people import digest
from frontend.access import manager_view
from frontend.posted import shown_at
from frontend.shown_once import PARAMETER, Showing
from frontend.studies.forms import InviteForm

MEMBER_JOBS = (machines.JOB, setting_aside.JOB)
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


def _tokens(study: Study, showing: Showing) -> list[tuple[Member, str]]:
    """The machines' tokens that this browser has just made."""
    fresh = Token.objects.filter(
        Member.is_machine.q("member"), member__study=study, created__gt=showing.since
    )
    made = [(token, showing.secret(f"token {token.member_id}")) for token in fresh.select_related("member")]
    return [
        (token.member, secret) for token, secret in made if token.member and digest(secret) == token.digest
    ]


@manager_view
@require_POST
def new_machine(request: HttpRequest, member: Member) -> HttpResponse:
    name = " ".join(request.POST.get("name", "").split())
    if member.study.members.filter(name=checked_name(name)).exists():
        raise Conflict(f"{name} is already a member. Choose another name.")
    return _machine_token(request, member, machines.add_machine(member.study, name))


def _machine_token(request: HttpRequest, member: Member, machine: Member) -> HttpResponse:
    showing = Showing(request)
    new_token(machine, replace=True, secret=showing.secret(f"token {machine.pk}"))
    path = reverse("studies:people", args=[member.study.slug])
    return showing.reply(path, lambda: _page(request, member, InviteForm(), showing))


def _page(request: HttpRequest, member: Member, form: InviteForm, showing: Showing) -> HttpResponse:
    imported = Judgement.objects.filter(member=OuterRef("pk"), intake__isnull=False)
    members = member.study.members.annotate(has_imported=Exists(imported))
    page = Paginator(members.order_by("-origin", "name"), 100).get_page(request.GET.get("page"))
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
        "tokens": _tokens(member.study, showing) if showing.label else [],
        "jobs": unfinished(member.study.jobs.filter(arguments__has_key="member", kind__in=MEMBER_JOBS)),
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
    if action in ("machine", "person", "aside", "labels-back"):
        start = (
            machines.start_marking if action in ("machine", "person") else setting_aside.start_setting_aside
        )
        start(person, action in ("machine", "aside"), member)
        return redirect(_address(request, member))
    if action == "token":
        machines.check_is_machine(person)
        return _machine_token(request, member, person)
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
