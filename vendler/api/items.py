"""Reading items and judgements, and what a manager does about items."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.actions import withdrawal
from annotation.actions.answers import resolve_flags
from annotation.api.views import validated
from annotation.errors import InputError
from annotation.formats.offsets import spelled
from annotation.formats.records import ItemRecord
from annotation.models import Item, Judgement
from annotation.records import StudyRecords
from frontend.studies.search import SHOWN, all_matching
from qc.blindness import hidden_items
from qc.final_labels import settler
from qc.loop.actions import managing
from vendler.api.base import Body, Count, JobReply, StudyRoutes

HIDDEN = "You may yet have to review this item blind, so its answers are left out. See `reveal`."


class Filter(s.Serializer):
    q = s.CharField(required=False, max_length=400, help_text="Words, a document or a key.")
    show = s.ChoiceField([value for value, _ in SHOWN if value], required=False)
    member = s.IntegerField(required=False, min_value=1, max_value=2**62, help_text="Answered by them.")


class Chosen(Body, Filter):
    """Keys, or else a filter."""

    keys = s.ListField(child=s.CharField(trim_whitespace=False), required=False)


class ItemReply(s.Serializer):
    id = s.IntegerField()
    key = s.CharField()
    document = s.CharField()
    split = s.CharField()
    text = s.CharField()
    tokens = s.ListField(child=s.CharField())
    spans = s.DictField()
    withdrawn = s.CharField(help_text="Empty, or why: manager, faulty or import.")
    hidden = s.BooleanField(help_text=HIDDEN)
    judgements = s.IntegerField(help_text="How many count.")
    flags = s.ListField(child=s.CharField(), help_text="The comments that are not resolved.")
    final = s.DictField(allow_null=True, help_text="The final label, by question.")
    final_level = s.CharField(allow_null=True)
    final_machine = s.CharField(allow_null=True, help_text="The machine that made it, or had a vote in it.")
    ties = s.DictField(allow_null=True)


class Items(StudyRoutes):
    queryset = Item.objects.none()
    lookup_url_kwarg = "item_id"
    open_while_archived = ("reveal",)

    def get_queryset(self) -> QuerySet[Item]:
        return self.study.items.all()

    def _replies(self, ids: list[int]) -> list[dict[str, Any]]:
        records, settle = StudyRecords(self.study).items(ids), settler(self.study)
        hidden = hidden_items(self.manager, ids)

        def reply(pk: int, item: ItemRecord) -> dict[str, Any]:
            final, first = None if pk in hidden else settle(item), item.sentences[0]
            return {
                "id": pk,
                "key": item.key,
                "document": first.document,
                "split": first.split,
                "text": " ".join(map(spelled, item.sentences)),
                "tokens": item.tokens,
                "spans": item.spans,
                "withdrawn": item.withdrawn,
                "hidden": pk in hidden,
                "judgements": sum(judgement.standing == "current" for judgement in item.judgements),
                "flags": [flag.comment for flag in item.flags if not flag.resolved and pk not in hidden],
                "final": final and final.answers,
                "final_level": final and final.level,
                "final_machine": final and final.notes.get("machine"),
                "ties": final and final.ties,
            }

        return [reply(pk, records[pk]) for pk in ids]

    def _chosen(self, **by_default: str) -> list[int]:
        given = self.body(Chosen)
        if not given or ("keys" in given and len(given) > 1):
            raise InputError("Give either `keys`, or a filter of `q`, `show` and `member`.")
        if "keys" in given:
            return withdrawal.with_keys(self.study, given["keys"])
        return list(all_matching(self.study, by_default | given).values_list("pk", flat=True))

    @extend_schema(parameters=[Filter], responses=ItemReply(many=True))
    def list(self, request: Request, slug: str) -> Response:
        """The items in use with their final labels, or those that a filter chooses."""
        found = all_matching(self.study, validated(Filter, request.query_params)).only("study")
        return self.get_paginated_response(
            self._replies([item.pk for item in self.paginate_queryset(found) or ()])
        )

    @extend_schema(responses=ItemReply)
    def retrieve(self, request: Request, slug: str, item_id: int) -> Response:
        return Response(self._replies([self.get_object().pk])[0])

    @extend_schema(request=Chosen, responses={202: JobReply})
    @action(["POST"], detail=False)
    def withdraw(self, request: Request, slug: str) -> Response:
        return self.started(withdrawal.start_withdrawal(self.manager, self._chosen()))

    @extend_schema(request=Chosen, responses={202: JobReply})
    @action(["POST"], detail=False)
    def restore(self, request: Request, slug: str) -> Response:
        """Put withdrawn items back, and dismiss the reports of a fault."""
        return self.started(
            withdrawal.start_withdrawal(self.manager, self._chosen(show="withdrawn"), undo=True)
        )

    @extend_schema(request=Chosen, responses=Count)
    @action(["POST"], detail=False)
    def send(self, request: Request, slug: str) -> Response:
        """Send items to the expert for a ruling."""
        return Response({"items": managing.send_to_expert(self.study, self._chosen())})

    @extend_schema(request=None, responses=ItemReply)
    @action(["POST", "DELETE"], detail=True)
    def ruling(self, request: Request, slug: str, item_id: int) -> Response:
        """Ask for a new ruling. DELETE takes the request back."""
        (managing.reopen_ruling if request.method == "POST" else managing.withdraw_referral)(
            self.get_object()
        )
        return self.retrieve(request, slug, item_id)

    @extend_schema(request=None, responses=ItemReply)
    @action(["POST"], detail=True)
    def reveal(self, request: Request, slug: str, item_id: int) -> Response:
        """See its answers. Any blind check of it goes to someone else."""
        managing.reveal(self.manager, self.get_object())
        return self.retrieve(request, slug, item_id)

    @extend_schema(request=None, responses=ItemReply)
    @action(["POST"], detail=True)
    def resolve(self, request: Request, slug: str, item_id: int) -> Response:
        """Mark its flags as resolved."""
        resolve_flags(self.get_object())
        return self.retrieve(request, slug, item_id)


class JudgementReply(s.ModelSerializer):
    item = s.CharField(source="item.key")
    annotator = s.CharField(source="member.pseudonym")
    machine = s.BooleanField(source="member.is_machine")
    answers = s.DictField(allow_null=True, help_text=f"Null where hidden. {HIDDEN}")
    confidence = s.DictField(allow_null=True)

    class Meta:
        model = Judgement
        fields = (
            *("id", "item", "annotator", "member", "machine", "level", "round", "standing"),
            *("answers", "confidence", "seconds", "created"),
        )


class Judgements(StudyRoutes):
    queryset = Judgement.objects.none()
    serializer_class = JudgementReply

    def list(self, request: Request, slug: str) -> Response:
        """All of them, oldest first. Only those whose standing is `current` count."""
        page = self.paginate_queryset(self.study.judgements.select_related("item", "member")) or []
        hidden = hidden_items(self.manager, {judgement.item_id for judgement in page})
        blank = {"answers": None, "confidence": None}
        rows = zip(page, JudgementReply(page, many=True).data, strict=True)
        return self.get_paginated_response(
            [row | blank if one.item_id in hidden else row for one, row in rows]
        )
