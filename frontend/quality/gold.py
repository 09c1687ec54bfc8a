"""Gold answers: making them where the experts agree, and explaining them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from annotation.errors import InputError
from annotation.models import Item, Level, Member
from frontend.access import study_view
from frontend.quality.forms import ExplanationForm, PanelForm, marking_rule
from qc.blindness import hidden_items
from qc.loop import screening
from qc.loop.actions import gold as actions
from qc.loop.models import plan_of
from qc.loop.staffing import UNFILLED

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
    agreed = sorted(item for item, answers in verdicts.items() if answers)[:MOST_PROPOSED]
    items = Item.objects.filter(pk__in=agreed).select_related("sentence", "second_sentence").order_by("pk")
    asked = study.slots.filter(level=Level.CHECK, state__in=UNFILLED, reserved_for__role__in=actions.JUDGES)
    context = {
        "plan": plan,
        "marking": marking_rule(study, plan),
        "page": Paginator(listed, PAGE).get_page(request.GET.get("page")),
        "test": set(screening.drawn_test(study, plan)),
        "proposed": [(item, verdicts[item.pk]) for item in items],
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
    return redirect("quality:gold", member.study.slug)


@judge_view
@require_POST
def make(request: HttpRequest, member: Member) -> HttpResponse:
    ids = [int(pk) for pk in request.POST.getlist("item") if pk.isdecimal() and len(pk) < 19]
    count = actions.make_gold(member, list(set(ids) - hidden_items(member, ids)))
    messages.success(request, f"{count} gold answer{pluralize(count)} made.")
    return redirect("quality:gold", member.study.slug)


@judge_view
@require_POST
def change(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item, form = get_object_or_404(member.study.items, pk=item_id), ExplanationForm(request.POST)
    if "remove" in request.POST:
        actions.remove_gold(item)
    elif form.is_valid():
        actions.explain_gold(item, form.cleaned_data["explanation"])
    else:
        raise InputError("An explanation is plain text of at most 2,000 characters.")
    query = urlencode({"page": request.POST.get("page", "1")})
    return redirect(f"{reverse('quality:gold', args=[member.study.slug])}?{query}#item-{item.pk}")
