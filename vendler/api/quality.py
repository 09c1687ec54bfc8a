"""The quality plan, its decisions, and gold."""

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.errors import Conflict, InputError
from annotation.models import Gold, Study
from qc.blindness import hidden_items
from qc.loop import screening
from qc.loop.actions import gold, managing, planning
from qc.loop.models import Loop, Verdict, plan_of
from vendler.api.base import Body, Count, JobReply, StudyRoutes


class PlanBody(Body):
    plan = s.ChoiceField(list(managing.PLANS), required=False)
    settings = s.DictField(required=False, help_text="Those that you name are changed.")
    released = s.IntegerField(required=False, help_text="Release the stages up to this one.")


class Comparing(Body):
    pay = s.DictField(child=s.FloatField(), help_text="For one judgement, by role.")
    annotators = s.IntegerField()
    guess = s.FloatField(help_text="How often annotators are right, until that is measured.")
    prefer_guess = s.BooleanField(default=False)


class Adopting(Body):
    offer = s.CharField(help_text="One of the plans that the comparison names.")


class PlanRoutes(StudyRoutes):
    @extend_schema(responses=PlanBody)
    @action(detail=False)
    def plan(self, request: Request, slug: str) -> Response:
        return self._plan()

    def _plan(self) -> Response:
        released = Loop.objects.filter(study=self.study).values_list("released", flat=True).first() or 0
        settings = plan_of(self.study).model_dump(mode="json")
        return Response({"plan": self.study.plan, "settings": settings, "released": released})

    @extend_schema(request=PlanBody, responses=PlanBody)
    @plan.mapping.patch
    def change(self, request: Request, slug: str) -> Response:
        """Choose a plan, change its settings, or release a stage."""
        given = self.body(PlanBody)
        with transaction.atomic():
            if "plan" in given:
                managing.choose_plan(self.study, given["plan"])
            if "study" in given.get("settings", {}):
                raise InputError("A plan has no setting called study.")
            if given.get("settings"):
                managing.change_plan(self.study, **given["settings"])
            if "released" in given:
                self._require_plan()
                managing.release_stage(self.study, given["released"])
        return self._plan()

    def _require_plan(self) -> None:
        if self.study.plan == Study.Plan.NONE:
            raise Conflict("The study has no quality plan. Choose one first.")

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=False, url_path="plan/inspect")
    def inspect(self, request: Request, slug: str) -> Response:
        """Send the work so far to review, without waiting for the stage to end."""
        self._require_plan()
        managing.inspect_now(self.study)
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=False, url_path="plan/places")
    def places(self, request: Request, slug: str) -> Response:
        """Admit the best candidates so far."""
        self._require_plan()
        managing.fill_places(self.study)
        return Response(status=204)

    @extend_schema(request=Comparing, responses={202: JobReply})
    @action(["POST"], detail=False, url_path="plan/compare")
    def compare(self, request: Request, slug: str) -> Response:
        """Have the planner weigh accuracy against cost."""
        return self.started(planning.compare_plans(self.manager, **self.body(Comparing)))

    @extend_schema(request=Adopting, responses=PlanBody)
    @action(["POST"], detail=False, url_path="plan/adopt")
    def adopt(self, request: Request, slug: str) -> Response:
        planning.adopt(self.study, self.body(Adopting)["offer"])
        return self._plan()


class VerdictReply(s.ModelSerializer):
    class Meta:
        model = Verdict
        fields = (
            "id",
            "member",
            "level",
            "round",
            "agreed",
            "checked",
            "threshold",
            "decision",
            "explanation",
        )


class Decision(Body):
    step = s.ChoiceField(["remove", "keep", "reverse"])


class Verdicts(mixins.ListModelMixin, StudyRoutes):
    """The outcomes of tests, gates and audits."""

    queryset = Verdict.objects.none()
    serializer_class = VerdictReply
    lookup_url_kwarg = "verdict_id"

    def get_queryset(self) -> QuerySet[Verdict]:
        return Verdict.objects.filter(member__study=self.study)

    @extend_schema(request=Decision)
    @action(["POST"], detail=True)
    def decide(self, request: Request, slug: str, verdict_id: int) -> Response:
        """Confirm a proposed removal, keep the annotator, or reverse a removal."""
        verdict, step = self.get_object(), self.body(Decision)["step"]
        if step == "remove":
            managing.confirm_removal(verdict, by=self.manager)
        else:
            (managing.keep_annotator if step == "keep" else managing.reverse_removal)(verdict)
        return Response(VerdictReply(verdict).data)


class GoldReply(s.ModelSerializer):
    key = s.CharField(source="item.key")

    class Meta:
        model = Gold
        fields = ("item", "key", "answers", "explanation")


class Explanation(Body):
    explanation = s.CharField(allow_blank=True, max_length=2000)


class Asking(Body):
    count = s.IntegerField(min_value=1, max_value=1000)


class Making(Body):
    items = s.ListField(child=s.IntegerField(min_value=1, max_value=2**62), max_length=1000)


class GoldRoutes(mixins.ListModelMixin, StudyRoutes):
    queryset = Gold.objects.none()
    serializer_class = GoldReply
    lookup_field, lookup_url_kwarg = "item__pk", "item_id"

    def get_queryset(self) -> QuerySet[Gold]:
        return screening.gold_of(self.study).select_related("item")

    @extend_schema(request=Making, responses=Count)
    def create(self, request: Request, slug: str) -> Response:
        """Make gold of those of these items on which the experts agree."""
        ids = self.body(Making)["items"]
        return Response(
            {"items": gold.make_gold(self.manager, list(set(ids) - hidden_items(self.manager, ids)))}
        )

    @extend_schema(request=Asking, responses=Count)
    @action(["POST"], detail=False)
    def ask(self, request: Request, slug: str) -> Response:
        """Put random items in each expert's and manager's queue, to make gold from."""
        return Response({"items": gold.ask_panel(self.study, self.body(Asking)["count"])})

    @extend_schema(request=Explanation)
    def update(self, request: Request, slug: str, item_id: int) -> Response:
        gold.explain_gold(self.get_object().item, **self.body(Explanation))
        return Response(GoldReply(self.get_object()).data)

    def destroy(self, request: Request, slug: str, item_id: int) -> Response:
        gold.remove_gold(self.get_object().item)
        return Response(status=204)
