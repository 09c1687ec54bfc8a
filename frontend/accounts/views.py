from typing import cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.actions.people import accept_invitation, find_invitation, new_token
from annotation.models import Invitation, Member, User
from annotation.progress import member_progress
from frontend.access import study_view
from frontend.accounts.forms import JoinForm, free_username


def _memberships(user: User) -> QuerySet[Member]:
    return user.memberships.exclude(status=Member.Status.REMOVED).select_related("study").order_by("study")


@never_cache
@login_required
def home(request: HttpRequest) -> HttpResponse:
    rows = [
        (member, None if member.is_manager else member_progress(member))
        for member in _memberships(cast(User, request.user))
    ]
    return render(request, "accounts/home.html", {"rows": rows})


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses up a single-use link, since mail scanners and chat previews open links too."""
    invitation = find_invitation(secret)
    if invitation.user and invitation.reusable:
        return _enter(request, invitation, invitation.user)
    member, user = invitation.member, request.user
    if (
        member
        and isinstance(user, User)
        and not user.memberships.filter(study=member.study).exclude(pk=member.pk)
    ):
        if request.method == "POST":
            return _enter(request, invitation, user)
        return render(request, "accounts/join.html", {"invited": member})
    initial = {"username": free_username(member.name)} if member else {}
    form = JoinForm(
        request.POST if request.method == "POST" else None, instance=invitation.user, initial=initial
    )
    if form.is_valid():
        return _enter(request, invitation, form.save(commit=False))
    return render(request, "accounts/join.html", {"invited": member, "form": form})


def _enter(request: HttpRequest, invitation: Invitation, user: User) -> HttpResponse:
    accept_invitation(invitation, user)
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    if member := invitation.member:
        return redirect("studies:overview", member.study.slug)
    return redirect("home")


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form, "memberships": _memberships(user)})


@study_view()
@require_POST
def token(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "accounts/token.html", {"token": new_token(member, replace=True)})
