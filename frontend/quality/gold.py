"""Gold answers: making them where the experts agree, and explaining them."""

import re

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.models import Item, Level, Member
from annotation.models.work import UNFILLED
from frontend.access import study_view
from frontend.posted import posted_ids
from frontend.quality.forms import ExplanationForm, PanelForm, marking_rule
from qc.blindness import hidden_items
from qc.loop import screening
from qc.loop.actions import gold as actions
from qc.loop.models import plan_of
from qc.loop.review.final_check import final_draws

PAGE = 20
MOST_PROPOSED = 200
judge_view = study_view(*actions.JUDGES)


@judge_view
def gold(request: HttpRequest, member: Member) -> HttpResponse:
    study, plan = member.study, plan_of(member.study)
    listed = screening.gold_of(study).select_related("item__sentence", "item__second_sentence").order_by("pk")
    answered = actions.expert_answers(study)
    if not member.is_manager:
        answered = answered.filter(member=member)
    ids = list(answered.order_by("-item").values_list("item", flat=True).distinct()[:1000])
    verdicts = actions.agreed_answers(study, list(set(ids) - hidden_items(member, ids)))
    agreed = sorted(item for item, answers in verdicts.items() if answers)
    # Items drawn for the final check come last: the accuracy estimate would lose them if they became gold.
    checks = set(final_draws(study).filter(item__in=agreed).values_list("item", flat=True))
    first = sorted(agreed, key=lambda item: item in checks)[:MOST_PROPOSED]
    items = Item.objects.select_related("sentence", "second_sentence").in_bulk(first)
    asked = study.slots.filter(level=Level.CHECK, state__in=UNFILLED, reserved_for__role__in=actions.JUDGES)
    context = {
        "plan": plan,
        "marking": marking_rule(study, plan),
        "page": Paginator(listed, PAGE).get_page(request.GET.get("page")),
        "test": set(screening.drawn_test(study, plan)),
        "proposed": [(items[item], verdicts[item], item in checks) for item in first],
        "agreed": len(agreed),
        "has_checks": not checks.isdisjoint(first),
        "differing": sum(answers is None for answers in verdicts.values()),
        "panel": actions.panel(study),
        "mine": asked.filter(reserved_for=member).count(),
        "theirs": asked.exclude(reserved_for=member).count(),
        "form": PanelForm(),
    }
    return render(request, "quality/gold.html", context)


@judge_view
@require_POST
def ask(request: HttpRequest, member: Member) -> HttpResponse:
    form = PanelForm(request.POST)
    if not form.is_valid():
        raise InputError("Ask for 1 to 1,000 items.")
    if not (count := actions.ask_panel(member.study, form.cleaned_data["count"])):
        raise InputError("No item is left to ask about. Import some first.")
    messages.success(request, f"Each expert and manager has {count} item{pluralize(count)} to answer.")
    return _back(request, member)


@judge_view
@require_POST
def make(request: HttpRequest, member: Member) -> HttpResponse:
    ids = posted_ids(request, "item")
    count = actions.make_gold(member, list(set(ids) - hidden_items(member, ids)))
    messages.success(request, f"{count} gold answer{pluralize(count)} made.")
    return _back(request, member)


@judge_view
@require_POST
def change(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    """Any button of the list saves every explanation that was edited on the page."""
    item = get_object_or_404(member.study.items, pk=item_id)
    edited = _edited(request.POST, item)
    saved = screening.gold_of(member.study).filter(item__in=edited).select_related("item")
    for one in saved:
        actions.explain_gold(one.item, edited.pop(one.item_id))
    if saved:
        messages.success(request, f"{len(saved)} explanation{pluralize(len(saved))} saved.")
    for text in filter(None, edited.values()):
        messages.warning(request, f"Not saved, since its item is no longer gold: {text}")
    if "remove" in request.POST:
        actions.remove_gold(item)
    # Scroll back to the item, unless there is a warning to read at the top of the page.
    return _back(request, member, None if any(edited.values()) else f"item-{item.pk}")


def _back(request: HttpRequest, member: Member, fragment: str | None = None) -> HttpResponse:
    query = {"page": request.POST["page"]} if "page" in request.POST else {}
    return redirect(reverse("quality:gold", args=[member.study.slug], query=query, fragment=fragment))


def _edited(data: QueryDict, item: Item) -> dict[int, str]:
    """The changed explanations by item. Saving unchanged ones too could overwrite a colleague's edit."""
    texts = data.getlist("explanation")
    rows: list[dict[str, object]]
    if "explained" in data:
        columns = zip(data.getlist("explained"), data.getlist("before"), texts, strict=False)
        # A field of one line drops the line breaks of an imported explanation.
        rows = [
            {"item": pk, "explanation": new} for pk, old, new in columns if new != re.sub("[\r\n]", "", old)
        ]
    else:
        rows = [] if "remove" in data else [{"item": item.pk, "explanation": data.get("explanation")}]
    forms = [ExplanationForm(row) for row in rows]
    if not all(form.is_valid() for form in forms):
        raise InputError("An explanation is plain text of at most 2,000 characters.")
    return {form.cleaned_data["item"]: form.cleaned_data["explanation"] for form in forms}
