"""What a study lets its machines do."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.actions import machine_uses
from annotation.errors import NotFound
from annotation.models import Member
from vendler.api.base import Body, JobReply, StudyRoutes


def _member_id(**options: Any) -> s.IntegerField:
    return s.IntegerField(min_value=1, max_value=2**62, help_text="A member's id.", **options)


class Uses(Body):
    aiming_machine = _member_id(source="aiming_machine_id", required=False, allow_null=True)
    voting_machine = _member_id(source="voting_machine_id", required=False, allow_null=True)
    suggesting_machine = _member_id(source="suggesting_machine_id", required=False, allow_null=True)
    labelling_machine = s.IntegerField(source="labelling_machine_id", read_only=True, allow_null=True)
    unsuggested_share = s.FloatField(required=False)


class Rest(Body):
    machine = _member_id()
    checks = s.IntegerField(help_text="How many random items people check.")


class Machines(StudyRoutes):
    def _machine(self, member_id: int) -> Member:
        if (member := self.study.members.filter(pk=member_id).first()) is None:
            raise NotFound(f"The study has no member {member_id}.")
        return member

    @extend_schema(responses=Uses)
    @action(detail=False)
    def uses(self, request: Request, slug: str) -> Response:
        return Response(Uses(self.study).data)

    @extend_schema(request=Uses, responses=Uses)
    @uses.mapping.patch
    def choose(self, request: Request, slug: str) -> Response:
        """Give a use to a machine, or end it with null."""
        given = self.body(Uses)
        for name in [name for name in given if name.endswith("_id")]:
            given[name.removesuffix("_id")] = (pk := given.pop(name)) and self._machine(pk)
        machine_uses.choose_uses(self.study, **given)
        return Response(Uses(self.study).data)

    @extend_schema(request=Rest, responses={202: JobReply})
    @action(["POST"], detail=False)
    def rest(self, request: Request, slug: str) -> Response:
        """Leave the items that no person has answered to a machine, but for a random sample."""
        given = self.body(Rest)
        machine = self._machine(given["machine"])
        return self.started(machine_uses.start_handing_over(self.manager, machine, given["checks"]))

    @extend_schema(responses={202: JobReply})
    @rest.mapping.delete
    def take_back(self, request: Request, slug: str) -> Response:
        """Give those items back to people."""
        return self.started(machine_uses.start_taking_back(self.manager))
