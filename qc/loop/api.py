"""The API's routes for reviewers, and for annotators who get feedback."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api import serializers
from annotation.api.auth import caller_in_study, caller_of_lease
from annotation.api.payloads import lease_payload
from annotation.api.views import validated
from annotation.errors import Conflict
from annotation.models import Judgement, Level, Member, Role
from annotation.queue.counts import MOST_COUNTED, work_left
from qc.loop.actions import reviewing
from qc.loop.models import Referral, Remark, plan_of
from qc.loop.review import referrals
from qc.loop.review.feedback import remark_on
from qc.loop.review.staffing import unconcluded


class TestResult(s.Serializer):
    decision = s.CharField(help_text="passed, failed or ranked.")
    share = s.FloatField()
    threshold = s.FloatField()


class Queues(s.Serializer):
    waiting = s.DictField(child=s.IntegerField(), help_text="By level, counted up to 10,000.")
    unread = s.IntegerField(help_text="Feedback in your inbox.")
    candidate = s.BooleanField()
    test = TestResult(allow_null=True)
    unconcluded = serializers.Lease(
        many=True, help_text="Those whose provisional answers wait for `conclude`."
    )
    dispute = s.CharField(
        allow_null=True,
        allow_blank=True,
        help_text="Who is to rule on your latest dispute: expert, manager, or blank for nobody yet.",
    )


class Opinion(s.Serializer):
    judgement = s.IntegerField()
    level = s.CharField()
    yours = s.BooleanField()
    answers = s.DictField()
    differs = s.ListField(child=s.CharField(), help_text="The questions on which it differs from yours.")
    remark = s.CharField(allow_blank=True, help_text="An explanation or, on an annotation, a dispute.")


class Comparison(s.Serializer):
    opinions = Opinion(many=True)
    referral = s.CharField(allow_blank=True, help_text="Why the item went to adjudication.")


class Conclusion(s.Serializer):
    adopt = s.IntegerField(required=False, min_value=1, max_value=2**62, help_text="A judgement's id.")
    answers = s.DictField(
        required=False, help_text="In place of `adopt`: answers that nobody need have given."
    )
    explanation = s.CharField(required=False, allow_blank=True, max_length=2000)


class Dispute(s.Serializer):
    reason = s.CharField(max_length=2000)


@extend_schema(responses=Queues)
@api_view(["GET"])
def queues(request: Request, slug: str) -> Response:
    """What waits for you at each level, and the result of your screening test."""
    member = caller_in_study(request, slug).member
    result = member.verdicts.filter(level=Level.SCREENING).first()
    begun = unconcluded(member.study).filter(member=member)
    return Response(
        {
            "waiting": _waiting(member),
            "unread": member.feedback.filter(read=False).count(),
            "candidate": member.status == Member.Status.CANDIDATE,
            "test": result and TestResult(result).data,
            "unconcluded": [lease_payload(answer.lease) for answer in begun.order_by("pk")],
            "dispute": _last_dispute(member),
        }
    )


def _waiting(member: Member) -> dict[str, int]:
    left = work_left(member)
    if member.role == Role.ANNOTATOR:  # A hidden check must look like any other item.
        left[Level.ANNOTATION] += left.pop(Level.CHECK, 0)
    return {str(level): min(count, MOST_COUNTED) for level, count in left.items() if count}


def _last_dispute(member: Member) -> str | None:
    remarks = Remark.objects.filter(judgement__member=member, judgement__level=Level.ANNOTATION)
    items = remarks.order_by("-pk").values_list("judgement__item", flat=True)[:1]
    return next(iter(referrals.owners(member.study, items).values()), None) if items else None


@extend_schema(request=None, responses=Comparison)
@api_view(["POST"])
def compare(request: Request, lease_id: int) -> Response:
    """After your own review: the item's other answers, without names. Yours can then no longer be undone."""
    member = caller_of_lease(request, lease_id).member
    judgements = reviewing.compare(member, lease_id)
    own = [judgement for judgement in judgements if judgement.member_id == member.pk][-1]
    plan, questions = plan_of(member.study), member.study.protocol.questions

    def opinion(judgement: Judgement) -> dict[str, Any]:
        given = judgement.answers
        return {
            "judgement": judgement.pk,
            "level": judgement.level,
            "yours": judgement == own,
            "answers": given,
            "differs": [
                q.name
                for q in questions
                if q.name in given
                and not (q.name in own.answers and plan.same(q, given[q.name], own.answers[q.name]))
            ],
            "remark": remark_on(judgement),
        }

    referral = Referral.objects.filter(item=own.item_id).first()
    opinions = [opinion(one) for one in judgements if one == own or one.member_id != member.pk]
    return Response({"opinions": opinions, "referral": referral.latest_reason.label if referral else ""})


@extend_schema(request=Conclusion, responses={204: None})
@api_view(["POST"])
def conclude(request: Request, lease_id: int) -> Response:
    """After an expert review or adjudication: explain your answer, adopt someone else's, or give others."""
    member = caller_of_lease(request, lease_id).member
    if reviewing.conclude(member, lease_id, **validated(Conclusion, request.data)).member_id != member.pk:
        raise Conflict("A colleague ruled on this item while you were away, and their ruling stands.")
    return Response(status=204)


@extend_schema(request=Dispute, responses={204: None})
@api_view(["POST"])
def dispute(request: Request, lease_id: int) -> Response:
    """In place of reworking an item, ask for a ruling on it. 409 if there is one already."""
    reviewing.dispute(caller_of_lease(request, lease_id).member, lease_id, **validated(Dispute, request.data))
    return Response(status=204)


urlpatterns = [
    path("studies/<slug:slug>/queues/", queues),
    path("leases/<int:lease_id>/compare/", compare),
    path("leases/<int:lease_id>/conclude/", conclude),
    path("leases/<int:lease_id>/dispute/", dispute),
]
