from typing import cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation.actions import people
from annotation.models import Invitation, Member, Role, User
from annotation.models.people import digest
from annotation.queue.counts import member_progress
from frontend.access import study_view
from frontend.accounts.forms import JoinForm, free_username
from frontend.posted import posted_ids
from frontend.shown_once import Showing


def _memberships(user: User) -> QuerySet[Member]:
    return user.memberships.exclude(status=Member.Status.REMOVED).select_related("study").order_by("study")


@never_cache
@login_required
def home(request: HttpRequest) -> HttpResponse:
    memberships = _memberships(cast(User, request.user))
    rows = [
        (member, None if member.is_manager else member_progress(member))
        for member in memberships.filter(study__archived=None)
    ]
    archived = memberships.filter(study__archived__isnull=False, role=Role.MANAGER)
    return render(request, "accounts/home.html", {"rows": rows, "archived": archived})


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses up a single-use link, since mail scanners and chat previews open links too."""
    visitor = request.user if isinstance(request.user, User) else None
    if visitor and (used := people.used_by(secret, visitor)):
        return _onward(used)
    invitation = people.find_invitation(secret)
    if invitation.user and invitation.reusable:
        return _enter(request, invitation, invitation.user)
    member = invitation.member
    restorable = bool(member and people.link_restores_account(member))
    context = {"invited": member, "holder": member and member.user, "restorable": restorable}
    if member and visitor and not visitor.memberships.filter(study=member.study).exclude(pk=member.pk):
        if request.method == "POST":
            return _enter(request, invitation, visitor)
        return render(request, "accounts/join.html", context)
    data = request.POST if request.method == "POST" else None
    # The link resets the member's password, unless another username is typed: that makes a new account.
    holder = User.objects.get(memberships=member) if restorable else None
    typed = people.folded(request.POST.get("username", ""))
    restoring = holder is not None and (data is None or typed == people.folded(holder.username))
    if restoring:
        form = JoinForm(data, instance=holder, reset=True)
    else:
        initial = {"username": free_username(member.name)} if member else {}
        form = JoinForm(data, instance=invitation.user, initial=initial)
    if form.is_valid():
        return _enter(request, invitation, form.save(commit=False), restoring)
    return render(request, "accounts/join.html", context | {"form": form})


def _enter(request: HttpRequest, invitation: Invitation, user: User, restoring: bool = False) -> HttpResponse:
    member = invitation.member
    earlier = member.user if member else None
    (people.restore_account if restoring else people.accept_invitation)(invitation, user)
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    if earlier and earlier.pk != user.pk and earlier.memberships.exists():
        messages.warning(
            request,
            f"This study is now with the account {user.username}. "
            f"The other studies of {earlier.username} stay with that account.",
        )
    return _onward(invitation)


def _onward(invitation: Invitation) -> HttpResponse:
    member = invitation.member
    return redirect("studies:overview", member.study.slug) if member else redirect("home")


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters."
    form.fields["new_password2"].help_text = ""
    for field in form.fields.values():
        field.widget.render_value = True  # A slip in one field does not empty the others.
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("account")
    context = {
        "form": form,
        "memberships": _memberships(user),
        "tokens": people.tokens_of(user).order_by("-pk"),
    }
    return render(request, "accounts/account.html", context)


@study_view()
def token(request: HttpRequest, member: Member) -> HttpResponse:
    showing = Showing(request)
    secret = showing.secret(f"token {member.pk}")

    def draw() -> HttpResponse:
        shown = member.tokens.filter(digest=digest(secret), created__gt=showing.since).exists()
        return render(request, "accounts/token.html", {"token": secret if shown else None})

    if request.method != "POST":
        return draw()
    people.new_token(member, replace=True, secret=secret)
    return showing.reply(request.path, draw)


@never_cache
@login_required
def personal_token(request: HttpRequest) -> HttpResponse:
    user, showing = cast(User, request.user), Showing(request)
    secret = showing.secret(f"personal token {user.pk}")

    def draw() -> HttpResponse:
        shown = user.tokens.filter(digest=digest(secret), created__gt=showing.since).exists()
        return render(request, "accounts/token.html", {"token": secret if shown else None})

    if request.method != "POST":
        return draw()
    for token_id in posted_ids(request, "revoke"):
        people.revoke_token(user, token_id)
        messages.success(request, "The token is revoked.")
        return redirect("account")
    people.new_personal_token(user, request.POST.get("name", ""), secret=secret)
    return showing.reply(request.path, draw)
