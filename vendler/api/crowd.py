"""Batches, attempts and payments. Amounts are sent as the pages take them, and come back in cents."""

from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.errors import InputError
from crowd import ledger
from crowd.actions import batches, bonuses, erasure, reviews
from crowd.actions.attempts import attempts
from crowd.models import Attempt, Batch, Payment
from crowd.platforms import PLATFORMS
from frontend.batches.forms import BatchForm, BonusForm, ExtendForm
from frontend.batches.views import STEERING
from vendler.api.base import Body, StudyRoutes, through_form


class BatchReply(s.ModelSerializer):
    platform = s.CharField(source="platform_name")
    reward_cents = s.IntegerField(source="reward")
    budget_cents = s.IntegerField(source="budget")
    total_cents = s.SerializerMethodField(help_text="What a launch agrees to. Null until the fee is known.")
    spent_cents = s.SerializerMethodField()
    link = s.SerializerMethodField(help_text="Of an open link, once it is launched.")

    class Meta:
        model = Batch
        fields = (
            *("id", "platform", "title", "state", "problem", "places", "list_length", "per_item", "closes"),
            *("currency", "reward_cents", "budget_cents", "total_cents", "spent_cents", "link"),
        )

    def get_total_cents(self, batch: Batch) -> int | None:
        return None if batch.fee is None else batch.agreed_places * batch.list_cost

    def get_spent_cents(self, batch: Batch) -> int:
        return ledger.spent(batch)["total"]

    def get_link(self, batch: Batch) -> str | None:
        posting = None if batch.platform.has_api else batch.postings.first()
        return posting.url if posting else None


class Steering(Body):
    step = s.ChoiceField(["launch", *STEERING])
    total_cents = s.IntegerField(required=False, help_text="To launch: the batch's, to confirm the cost.")


class Batches(mixins.ListModelMixin, mixins.RetrieveModelMixin, StudyRoutes):
    queryset = Batch.objects.none()
    serializer_class = BatchReply
    lookup_url_kwarg = "batch_id"
    open_while_archived = ("steer", "extend", "destroy")

    def get_queryset(self) -> QuerySet[Batch]:
        return self.study.batches.all()

    def _saved(self, platform_name: str, draft: Batch | None, data: Any) -> dict[str, Any]:
        form = partial(BatchForm, self.study, PLATFORMS[platform_name], draft)
        return BatchReply(
            batches.save_draft(self.study, platform_name, draft, **through_form(form, data))
        ).data

    @extend_schema(request=OpenApiTypes.OBJECT, responses={201: BatchReply})
    def create(self, request: Request, slug: str) -> Response:
        """Draft a batch: `platform`, and the fields of the page's form, such as `"reward": "1.50"`."""
        given = dict(request.data) if isinstance(request.data, dict) else {}
        if (name := str(given.pop("platform", ""))) not in PLATFORMS:
            raise InputError(f"The platform must be one of {', '.join(PLATFORMS)}.")
        return Response(self._saved(name, None, given), 201)

    @extend_schema(request=OpenApiTypes.OBJECT)
    def partial_update(self, request: Request, slug: str, batch_id: int) -> Response:
        """Change a draft."""
        draft = self.get_object()
        return Response(self._saved(draft.platform_name, draft, request.data))

    def destroy(self, request: Request, slug: str, batch_id: int) -> Response:
        """Discard a draft."""
        batches.discard(self.get_object())
        return Response(status=204)

    @extend_schema(request=Steering)
    @action(["POST"], detail=True)
    def steer(self, request: Request, slug: str, batch_id: int) -> Response:
        batch, given = self.get_object(), self.body(Steering)
        if given["step"] != "launch":
            STEERING[given["step"]](batch)
        elif "total_cents" not in given:
            raise InputError("Confirm the cost with `total_cents` to launch the batch.")
        else:
            site = settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")
            batches.launch(batch, given["total_cents"], site, self.manager)
        return Response(BatchReply(self.get_object()).data)

    @extend_schema(request=OpenApiTypes.OBJECT)
    @action(["POST"], detail=True)
    def extend(self, request: Request, slug: str, batch_id: int) -> Response:
        """New totals of `places` and `budget`, and more `days`."""
        batch = self.get_object()
        given = through_form(
            lambda data: ExtendForm(data, initial=ExtendForm.of(batch).initial), request.data
        )
        batches.extend(batch, **given | {"days": given["days"] or 0})
        return Response(BatchReply(batch).data)


class AttemptReply(s.ModelSerializer):
    member = s.IntegerField(source="worker.member_id")
    seconds = s.FloatField(allow_null=True)

    class Meta:
        model = Attempt
        fields = ("id", "batch", "member", "state", "decision", "code", "seconds", "note")


class Review(Body):
    decision = s.ChoiceField(Attempt.Decision.values)
    feedback = s.CharField(default="", allow_blank=True, max_length=5000, help_text="The worker reads it.")
    category = s.CharField(default="", allow_blank=True, max_length=30)


class Erasing(Body):
    answers = s.BooleanField(default=False, help_text="Also delete what they answered.")


class PaymentReply(s.ModelSerializer):
    amount_cents = s.IntegerField(source="amount")
    fee_cents = s.IntegerField(source="fee")

    class Meta:
        model = Payment
        fields = ("id", "batch", "attempt", "kind", "state", "amount_cents", "fee_cents", "reason", "created")


class Attempts(mixins.ListModelMixin, mixins.RetrieveModelMixin, StudyRoutes):
    queryset = Attempt.objects.none()
    serializer_class = AttemptReply
    lookup_url_kwarg = "attempt_id"
    open_while_archived = ("decide", "bonus", "erase")

    def get_queryset(self) -> QuerySet[Attempt]:
        return attempts().filter(batch__study=self.study)

    @extend_schema(request=Review)
    @action(["POST"], detail=True)
    def decide(self, request: Request, slug: str, attempt_id: int) -> Response:
        reviews.decide(self.get_object(), by=self.manager, **self.body(Review))
        return self.retrieve(request)

    @extend_schema(request=OpenApiTypes.OBJECT, responses=PaymentReply)
    @action(["POST"], detail=True)
    def bonus(self, request: Request, slug: str, attempt_id: int) -> Response:
        """`amount` and `reason`. With your own `token` of 32 hex digits, a repeated request pays once."""
        attempt = self.get_object()
        return Response(
            PaymentReply(
                bonuses.grant(attempt, by=self.manager, **through_form(BonusForm, request.data))
            ).data
        )

    @extend_schema(request=Erasing)
    @action(["POST"], detail=True)
    def erase(self, request: Request, slug: str, attempt_id: int) -> Response:
        """Forget who this attempt's worker is."""
        erasure.erase(self.get_object().worker, **self.body(Erasing))
        return self.retrieve(request)


class Settling(Body):
    state = s.ChoiceField([Payment.State.PAID.value, Payment.State.DUE.value, Payment.State.CANCELLED.value])


class Payments(mixins.ListModelMixin, StudyRoutes):
    queryset = Payment.objects.none()
    serializer_class = PaymentReply
    lookup_url_kwarg = "payment_id"
    open_while_archived = ("settle",)

    def get_queryset(self) -> QuerySet[Payment]:
        return Payment.objects.filter(batch__study=self.study)

    @extend_schema(request=Settling)
    @action(["POST"], detail=True)
    def settle(self, request: Request, slug: str, payment_id: int) -> Response:
        """Say what became of a reward that was owed, or of a bonus whose outcome was unknown."""
        payment = self.get_object()
        settle = reviews.settle_owed if payment.kind == Payment.Kind.REWARD else bonuses.resolve
        settle(payment, self.body(Settling)["state"], self.manager)
        return Response(PaymentReply(self.get_object()).data)
