import re
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions.answers import resolve_flags
from annotation.models import Item, Judgement, Lease, Level, Member, Study
from annotation.records import StudyRecords
from frontend.access import manager_view
from frontend.forms import RowNumberField
from qc.blindness import hidden_items
from qc.final_labels import settler
from qc.loop.actions import managing
from qc.loop.models import Referral
from qc.loop.review import referrals

PAGE = 40
# A search looks at this many items a page, so that one without a hit stays quick in a large study.
WINDOW = 50_000
# The filters that must try each item in turn.
UNINDEXED = ("answered", "unanswered", "audited", "gold")


class SearchForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=400)
    show = forms.ChoiceField(
        required=False,
        choices=[
            ("", "All items"),
            ("answered", "Answered"),
            ("unanswered", "Not answered"),
            ("flagged", "Flagged"),
            ("skipped", "Skipped"),
            ("tied", "Tied"),
            ("audited", "Audited"),
            ("referred", "Sent to the expert"),
            ("unruled", "Waiting for a ruling"),
            ("gold", "With a gold answer"),
        ],
    )
    member = RowNumberField(required=False)
    after = RowNumberField(required=False)


def _search(study: Study, query: dict[str, Any]) -> QuerySet[Item]:
    items = study.items.filter(pk__gt=query.get("after") or 0)
    if words := query.get("q"):
        # Corpora split off punctuation and clitics in ways of their own, so only the words count.
        parts = re.findall(r"\w+", words.casefold()) or words.split()
        text = Q(*(Q(sentence__text__contains=p) | Q(second_sentence__text__contains=p) for p in parts))
        items = items.filter(text | Q(key=words) | Q(sentence__document__name__contains=words))
    current = Judgement.objects.filter(item=OuterRef("pk"), standing=Judgement.Standing.CURRENT)
    if member := query.get("member"):
        items = items.filter(Exists(current.filter(member=member)))
    if (show := query.get("show", "")) == "tied":
        return items.filter(key__in=(summaries.figures(study, "labels").data or {}).get("tied", []))
    if show == "unruled":
        return items.filter(pk__in=referrals.unruled(study).values("item"))
    skipped = Lease.objects.filter(member__study=study, outcome=Lease.Outcome.SKIPPED)
    conditions = {
        "answered": Exists(current),
        "unanswered": ~Exists(current),
        "flagged": Q(pk__in=study.flags.filter(resolved=False).values("item")),
        "skipped": Q(pk__in=skipped.values("item")),
        "audited": Exists(Judgement.objects.filter(item=OuterRef("pk"), level=Level.AUDIT)),
        "referred": Q(referral__isnull=False),
        "gold": Q(gold__isnull=False),
    }
    return items.filter(conditions.get(show, Q()))


def _window_end(study: Study, query: dict[str, Any]) -> int | None:
    """The id of the last item that this page's search looks at, or None if it can look at all that remain."""
    if not (query.get("q") or query.get("member") or query.get("show") in UNINDEXED):
        return None
    later = Item.stored.filter(study=study, pk__gt=query.get("after") or 0).order_by("pk")
    edge = list(later.values_list("pk", flat=True)[WINDOW - 1 : WINDOW + 1])
    return edge[0] if len(edge) == 2 else None


@manager_view
def item_list(request: HttpRequest, member: Member) -> HttpResponse:
    study, form = member.study, SearchForm(request.GET)
    form.is_valid()  # A bad filter is left out.
    found = _search(study, form.cleaned_data).select_related("sentence", "second_sentence").order_by("pk")
    # A search for an item's exact key is quick, so it is not limited to the WINDOW.
    by_key = study.items.filter(key=form.cleaned_data.get("q", "")).first()
    end = None if by_key else _window_end(study, form.cleaned_data)
    found = found.filter(pk=by_key.pk) if by_key else found.filter(pk__lte=end) if end else found
    items = list(found[: PAGE + 1])
    ids = [item.pk for item in items]
    records, hidden, settle = StudyRecords(study).items(ids), hidden_items(member, ids), settler(study)
    rows = [
        {
            "item": item,
            "hidden": item.pk in hidden,
            "final": settle(records[item.pk]),
            "judgements": sum(judgement.standing == "current" for judgement in records[item.pk].judgements),
            "flags": [flag for flag in records[item.pk].flags if not flag.resolved],
        }
        for item in items[:PAGE]
    ]
    context = {"form": form, "rows": rows, "after": ids[PAGE - 1] if len(ids) > PAGE else None}
    whose = study.members.filter(pk=form.cleaned_data.get("member") or 0).first()
    context |= {"further": end, "window": WINDOW, "whose": whose}
    if form.cleaned_data.get("show") == "tied":
        context["figures"] = summaries.figures(study, "labels")
    return render(request, "studies/items.html", context)


@manager_view
def item_detail(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item = get_object_or_404(member.study.items.select_related("sentence__document"), pk=item_id)
    context: dict[str, Any] = {"item": item}
    if hidden_items(member, [item_id]):
        context |= {"hidden": True, "reviewed": member.judgements.filter(item=item).exists()}
    else:
        record = StudyRecords(member.study).items([item_id])[item_id]
        referral = Referral.objects.filter(item=item).first()
        waiting = referrals.unruled(member.study).filter(item=item).exists()
        context |= {
            "referral": referral,
            "awaits_ruling": waiting,
            "withdrawable": referral and waiting and managing.can_withdraw(referral),
            "final": settler(member.study)(record),
            "gold": record.gold,
            "judgements": item.judgements.select_related("member", "exclusion", "remark").order_by("pk"),
            "flags": item.flags.select_related("member").order_by("pk"),
            "open_flags": any(not flag.resolved for flag in record.flags),
            "draws": item.draws.select_related("sample").order_by("pk"),
            "skips": item.leases.filter(outcome=Lease.Outcome.SKIPPED).select_related("member"),
        }
    return render(request, "studies/item.html", context)


@manager_view
@require_POST
def resolve(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    resolve_flags(get_object_or_404(member.study.items, pk=item_id))
    return redirect("studies:item", member.study.slug, item_id)
