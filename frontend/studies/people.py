from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions.people import Invited, invite, update_member
from annotation.errors import InputError
from annotation.models import Member, Role
from frontend.access import manager_view
from frontend.studies.forms import InviteForm

STATUS_AFTER = {"remove": Member.Status.REMOVED, "admit": Member.Status.ACTIVE}


@manager_view
def people(request: HttpRequest, member: Member) -> HttpResponse:
    form, invited = InviteForm(request.POST or None), []
    if form.is_valid():
        names = form.cleaned_data["names"]
        if there := member.study.members.filter(name__in=names, origin=Member.Origin.INVITED).first():
            form.add_error("names", f"{there.name} is already a member. “New link” below invites them again.")
        else:
            with transaction.atomic():
                invited = [invite(member.study, name, form.cleaned_data["role"]) for name in names]
            form = InviteForm()
    return _page(request, member, form, invited)


def _page(request: HttpRequest, member: Member, form: InviteForm, invited: list[Invited]) -> HttpResponse:
    page = Paginator(member.study.members.order_by("-origin", "name"), 100).get_page(request.GET.get("page"))
    counted = summaries.figures(member.study, "members")
    counts, otherwise = dict(counted.data or ()), None if counted.data is None else 0
    context = {
        "form": form,
        "links": [(i.member, request.build_absolute_uri(reverse("join", args=[i.secret]))) for i in invited],
        "page": page,
        "rows": [(person, counts.get(person.pk, otherwise)) for person in page],
        "roles": Role,
        "counting": counted.job,
    }
    return render(request, "studies/people.html", context)


@manager_view
@require_POST
def change(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    person = get_object_or_404(member.study.members, pk=member_id)
    action, role = request.POST.get("action", ""), request.POST.get("role")
    if action == "link":
        return _page(request, member, InviteForm(), [invite(member.study, person.name)])
    if action in STATUS_AFTER:
        update_member(person, status=STATUS_AFTER[action])
    elif role in Role.values:
        update_member(person, role=role)
    else:
        raise InputError("Choose a role.")
    messages.success(request, f"{person.name}: {person.role}, {person.status}.")
    return redirect("home") if person == member else redirect("studies:people", member.study.slug)
