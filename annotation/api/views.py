from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotation import access
from annotation.actions import answers, queue
from annotation.actions.faults import report_faulty
from annotation.api import serializers
from annotation.api.auth import caller_in_study, caller_of_lease
from annotation.api.payloads import item_payload, lease_payload
from annotation.context import context_of
from annotation.errors import NotFound
from annotation.models import Item, Judgement, Lease, Role
from annotation.models.work import DECLINED, IN_FORCE
from annotation.queue.counts import study_status
from annotation.queue.eligibility import skipped_slots

HISTORY_PAGE = 30


def validated(serializer: type[Serializer], data: Any) -> dict[str, Any]:
    checked = serializer(data=data)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


@extend_schema(responses=serializers.StudyDescription)
@api_view(["GET"])
def study(request: Request, slug: str) -> Response:
    """The study's protocol, and your role in it."""
    member = caller_in_study(request, slug).member
    protocol = member.study.protocol.model_dump(exclude={"guidelines"})
    return Response({"slug": slug, "title": member.study.title, "role": member.role, "protocol": protocol})


@extend_schema(responses=serializers.Status)
@api_view(["GET"])
def status(request: Request, slug: str) -> Response:
    """Counts of items, judgements and open slots. For managers."""
    return Response(study_status(caller_in_study(request, slug, Role.MANAGER).member.study))


@extend_schema(responses=serializers.Guidelines)
@api_view(["GET"])
def guidelines(request: Request, slug: str) -> Response:
    """The current guidelines."""
    current = caller_in_study(request, slug).member.study.current_guidelines()
    return Response({"version": current.version, "html": current.rendered})


@extend_schema(request=None, responses={200: serializers.Lease, 204: None})
@api_view(["POST"])
def next_item(request: Request, slug: str) -> Response:
    """The item that you hold, or else a new one. 204 when there is no work."""
    caller = caller_in_study(request, slug)
    with transaction.atomic():
        queue.lock_member(caller.member)
        lease = caller.next_lease()
    lease = lease or caller.look_again()
    return Response(lease_payload(lease), 200 if lease else 204)


@extend_schema(responses=serializers.Progress)
@api_view(["GET"])
def progress(request: Request, slug: str) -> Response:
    """How many items you have answered, skipped and got left."""
    caller = caller_in_study(request, slug)
    return Response({**caller.progress(), "paused": caller.member.study.paused})


@extend_schema(request=None, responses={204: None})
@api_view(["POST"])
def revisit(request: Request, slug: str) -> Response:
    """Be offered the items that you skipped again."""
    queue.revisit_skipped(caller_in_study(request, slug).member)
    return Response(status=204)


@extend_schema(parameters=[serializers.HistoryQuery], responses=serializers.HistoryEntry(many=True))
@api_view(["GET"])
def history(request: Request, slug: str) -> Response:
    """Your own answers, skips and reports of faults, newest first, 30 at a time."""
    latest = Q(outcome=Lease.Outcome.ANSWERED, judgement__isnull=False, judgement__successor=None)
    caller = caller_in_study(request, slug)
    leases = caller.leases().filter(latest | Q(outcome__in=DECLINED))
    offset = validated(serializers.HistoryQuery, request.query_params)["offset"]
    leases = leases.select_related("judgement", "item__sentence", "item__second_sentence")
    still_open = skipped_slots(caller.member, DECLINED).filter(
        item=OuterRef("item"), level=OuterRef("slot__level")
    )
    leases = leases.annotate(still_open=Exists(still_open)).order_by("-ended")
    return Response([_history_entry(lease) for lease in leases[offset : offset + HISTORY_PAGE]])


def _history_entry(lease: Any) -> dict[str, Any]:
    judgement = getattr(lease, "judgement", None)
    faulty, withdrawn = lease.outcome == Lease.Outcome.FAULTY, lease.item.withdrawn
    if judgement:
        changeable = judgement.standing in IN_FORCE and not judgement.locked and not withdrawn
    else:
        changeable = lease.still_open or (faulty and withdrawn == Item.Withdrawn.FAULTY)
    return {
        "lease": lease.pk,
        "item": item_payload(lease.member.study.protocol, lease.item),
        "answers": judgement.answers if judgement else None,
        "faulty": faulty,
        "changeable": changeable,
    }


@extend_schema(request=serializers.AnswerRequest, responses=serializers.Answered)
@api_view(["POST"])
def answer(request: Request, lease_id: int) -> Response:
    """Answer, and get the next item. 400 has the errors by question; 409 means another answer came first."""
    caller = caller_of_lease(request, lease_id)
    body = validated(serializers.AnswerRequest, request.data)
    with transaction.atomic():
        judgement = answers.answer(caller.member, lease_id, **body)
        lease = caller.next_lease()
    surplus = judgement.standing == Judgement.Standing.SURPLUS
    outcome = {"judgement": judgement.pk, "surplus": surplus, "standing": judgement.standing}
    return Response(outcome | {"next": lease_payload(lease or caller.look_again())})


@extend_schema(request=None, responses=serializers.Next)
@api_view(["POST"])
def skip(request: Request, lease_id: int) -> Response:
    """Leave the item to others, and get the next."""
    caller = caller_of_lease(request, lease_id)
    with transaction.atomic():
        answers.skip(caller.member, lease_id)
        lease = caller.next_lease()
    return Response({"next": lease_payload(lease or caller.look_again())})


@extend_schema(request=None, responses=serializers.Next)
@api_view(["POST"])
def faulty(request: Request, lease_id: int) -> Response:
    """Report that the item cannot be answered as it is marked, and get the next."""
    caller = caller_of_lease(request, lease_id)
    with transaction.atomic():
        report_faulty(caller.member, lease_id)
        lease = caller.next_lease()
    return Response({"next": lease_payload(lease or caller.look_again())})


@extend_schema(responses=serializers.Context)
@api_view(["GET"])
def context(request: Request, lease_id: int) -> Response:
    """Up to five sentences on each side of an item that you have or had."""
    member = caller_of_lease(request, lease_id).member
    access.require(member, ())
    lease = (
        member.leases.select_related("item__sentence", "item__second_sentence").filter(pk=lease_id).first()
    )
    if lease is None:
        raise NotFound("You hold no such lease.")
    return Response(context_of(lease.item))


@extend_schema(request=None, responses=serializers.Lease)
@api_view(["POST"])
def undo(request: Request, lease_id: int) -> Response:
    """Get a new lease on an item that you answered, skipped or reported, to answer it anew."""
    return Response(lease_payload(answers.undo(caller_of_lease(request, lease_id).member, lease_id)))


@extend_schema(request=serializers.FlagRequest, responses={204: None})
@api_view(["POST"])
def flag(request: Request, lease_id: int) -> Response:
    """Send the manager a comment on the item."""
    member = caller_of_lease(request, lease_id).member
    answers.flag(member, lease_id, **validated(serializers.FlagRequest, request.data))
    return Response(status=204)
