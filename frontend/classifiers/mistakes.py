"""The list of likely mistakes, from which the manager sends items to the expert."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from annotation import summaries
from annotation.formats.records import FinalLabel
from annotation.models import Judgement, Level, Member, Role, Study
from annotation.models.corpus import IN_USE
from annotation.protocols import Protocol, cells
from annotation.records import StudyRecords
from annotation.sql import bulk
from frontend.access import manager_view
from learning.classifiers.models import Prediction
from learning.estimators.settings import targets
from qc.blindness import hidden_items
from qc.final_labels import settler
from qc.loop.actions.managing import send_to_expert
from qc.machine_part import answer_of

PAGE = 25


def open_mistakes(study: Study) -> QuerySet[Prediction]:
    """Likely mistakes on items that were neither sent to the expert nor answered by one."""
    ruled = Judgement.objects.filter(
        item=OuterRef("item"),
        level__in=[Level.EXPERT, Level.ADJUDICATION],
        standing=Judgement.Standing.CURRENT,
    )
    found = Prediction.objects.filter(~Exists(ruled), version__study=study, item__referral=None)
    found = found.filter(item__withdrawn="")
    return found.order_by("-doubt", "pk")


class Listed(NamedTuple):
    shown: QuerySet[Prediction]
    # How many more there are on items that the manager may have to review blind.
    held_back: int


def listed_mistakes(member: Member) -> Listed:
    """What the list holds for this manager, and so what its link counts and what they can send."""
    found = open_mistakes(member.study)
    # Merely listing an item would hint to its blind reviewer that the label is wrong.
    hidden = hidden_items(member, list(found.values_list("item", flat=True)))
    return Listed(found.exclude(item__in=hidden), found.filter(item__in=hidden).count())


def machine_doubts(member: Member) -> tuple[list[int], summaries.Figures | None]:
    """The items whose label the aiming machine disagrees with, as far as this manager may know and send."""
    if not member.study.aiming_machine_id:
        return [], None
    figures = summaries.figures(member.study, "doubts")
    still = member.study.items.filter(IN_USE, pk__in=bulk.ids(figures.data or ()), referral=None)
    ids = list(still.order_by("pk").values_list("pk", flat=True))
    hidden = hidden_items(member, ids)
    return [pk for pk in ids if pk not in hidden], figures


def _doubt_rows(study: Study, ids: list[int]) -> list[dict[str, Any]]:
    assert study.aiming_machine
    items = study.items.select_related("sentence", "second_sentence").in_bulk(ids)
    records, settle = StudyRecords(study).items(ids), settler(study, people_only=True)
    return [
        {"item": items[pk], "final": settle(records[pk]), "its": answer_of(records[pk], study.aiming_machine)}
        for pk in ids
    ]


@manager_view
def mistakes(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        _send(request, member)
        return redirect("classifiers:mistakes", study.slug)
    found, held_back = listed_mistakes(member)
    found = found.select_related("item__sentence", "item__second_sentence")
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))
    records, settle = StudyRecords(study).items([one.item_id for one in page]), settler(study)
    context = {
        "page": page,
        "held_back": held_back,
        "rows": [_row(study.protocol, one, settle(records[one.item_id])) for one in page],
        "named": len(targets(study.protocol)) > 1,
        "trained": study.versions.exists(),
        "has_expert": study.members.filter(role=Role.EXPERT, status=Member.Status.ACTIVE).exists(),
        "with_expert": Prediction.objects.filter(version__study=study, item__referral__isnull=False).count(),
    }
    doubted, figures = machine_doubts(member)
    if figures:
        own = Paginator(doubted, PAGE).get_page(request.GET.get("doubts"))
        context |= {"figures": figures, "doubts": own, "doubt_rows": _doubt_rows(study, list(own))}
    return render(request, "classifiers/mistakes.html", context)


def _send(request: HttpRequest, member: Member) -> None:
    listed = {*listed_mistakes(member).shown.values_list("item", flat=True), *machine_doubts(member)[0]}
    ticked = set(request.POST.getlist("item"))
    if chosen := [item for item in listed if str(item) in ticked]:
        sent = send_to_expert(member.study, chosen)
        messages.success(request, f"Sent {sent:,} item{pluralize(sent)} to the expert.")
    elif ticked:
        messages.warning(request, "Nothing was sent: the ticked items are no longer on this list.")
    else:
        messages.warning(request, "Tick the items to send first.")


def _row(protocol: Protocol, prediction: Prediction, final: FinalLabel | None) -> dict[str, Any]:
    question = next(column.question for column in protocol.columns if column.name == prediction.target)
    chances, label = prediction.probabilities, question.options[prediction.label]
    now = {cell.column: cell.value for cell in cells(protocol, final.answers if final else {})}
    return {
        "item": prediction.item,
        "target": prediction.target,
        "label": label.label,
        "label_chance": chances[prediction.label],
        "guess": question.options[chances.index(max(chances))].label,
        "guess_chance": max(chances),
        "changed": now.get(prediction.target) != label.value,
        "is_gold": bool(final and final.level == "gold"),
    }
