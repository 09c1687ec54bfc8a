"""Inviting people, adding machines, and changing what they are."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.actions import machines, people
from annotation.actions.setting_aside import start_setting_aside
from annotation.errors import Conflict, InputError
from annotation.models import Member, Role
from qc.loop.actions.managing import take_over_rework
from vendler.api.base import Body, Count, JobReply, StudyRoutes


class MemberReply(s.ModelSerializer):
    machine = s.BooleanField(source="is_machine")

    class Meta:
        model = Member
        fields = ("id", "name", "pseudonym", "role", "status", "origin", "machine", "set_aside")


class Invitation(Body):
    name = s.CharField()
    role = s.ChoiceField(Role.values, required=False)
    machine = s.BooleanField(default=False, help_text="A machine gets a token and no link.")


class Invited(MemberReply):
    link = s.CharField(allow_null=True, help_text="Works once, for 14 days. Shown this once.")
    token = s.CharField(allow_null=True, help_text="Acts as the member in this study. Shown this once.")

    class Meta(MemberReply.Meta):
        fields = (*MemberReply.Meta.fields, "link", "token")  # type: ignore[assignment]


class MemberChange(Body):
    role = s.ChoiceField(Role.values, required=False)
    status = s.ChoiceField(
        Member.Status.values, required=False, help_text="active admits a candidate, or brings someone back."
    )


class Members(mixins.ListModelMixin, mixins.RetrieveModelMixin, StudyRoutes):
    queryset = Member.objects.none()
    serializer_class = MemberReply
    lookup_url_kwarg = "member_id"

    def get_queryset(self) -> QuerySet[Member]:
        return self.study.members.all()

    def _with_secrets(self, member: Member, link: str | None, token: str | None) -> dict[str, Any]:
        link = link and self.request.build_absolute_uri(reverse("join", args=[link]))
        return {**MemberReply(member).data, "link": link, "token": token}

    @extend_schema(request=Invitation, responses={201: Invited})
    def create(self, request: Request, slug: str) -> Response:
        """Invite someone who is not yet a member, or add a machine."""
        given, secret = self.body(Invitation), None
        with transaction.atomic():
            if not given["machine"]:
                invited = people.invite(self.study, given["name"], given.get("role"), new=True)
                member, secret = invited.member, invited.secret
            elif given.get("role", Role.ANNOTATOR) != Role.ANNOTATOR:
                raise InputError("A machine can only annotate.")
            elif self.study.members.filter(name=people.checked_name(given["name"])).exists():
                raise Conflict(f"{given['name']} is already a member. Choose another name.")
            else:
                member = machines.add_machine(self.study, given["name"])
            return Response(self._with_secrets(member, secret, people.new_token(member)), 201)

    @extend_schema(request=MemberChange)
    def partial_update(self, request: Request, slug: str, member_id: int) -> Response:
        people.update_member(member := self.get_object(), **self.body(MemberChange))
        return Response(MemberReply(member).data)

    @extend_schema(request=None, responses=Invited)
    @action(["POST"], detail=True)
    def renew(self, request: Request, slug: str, member_id: int) -> Response:
        """A new link for a person, or a new token for a machine, in place of the earlier ones."""
        if (member := self.get_object()).is_machine:
            machines.check_is_machine(member)
            return Response(self._with_secrets(member, None, people.new_token(member, replace=True)))
        invited = people.invite(self.study, member.name)
        return Response(self._with_secrets(invited.member, invited.secret, None))

    @extend_schema(request=None, responses={202: JobReply})
    @action(["POST", "DELETE"], detail=True)
    def machine(self, request: Request, slug: str, member_id: int) -> Response:
        """Mark the member as a machine. DELETE undoes it."""
        return self.started(machines.start_marking(self.get_object(), request.method == "POST", self.manager))

    @extend_schema(request=None, responses={202: JobReply})
    @action(["POST", "DELETE"], detail=True, url_path="set-aside")
    def set_aside(self, request: Request, slug: str, member_id: int) -> Response:
        """Set the member's imported labels aside. DELETE brings them back."""
        return self.started(start_setting_aside(self.get_object(), request.method == "POST", self.manager))

    @extend_schema(request=None, responses=Count)
    @action(["POST"], detail=True, url_path="take-over")
    def take_over(self, request: Request, slug: str, member_id: int) -> Response:
        """Send an absent annotator's rework to the expert."""
        return Response({"items": take_over_rework(self.get_object())})
