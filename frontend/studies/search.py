"""Finding a study's items by their words and by what has become of them."""

import re
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation import summaries
from annotation.models import Item, Judgement, Lease, Level, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CONFIRMED, MACHINE
from frontend.forms import RowNumberField
from qc.loop.replication import disputed
from qc.loop.review import referrals

# A search looks at this many items a page, so that one without a hit stays quick in a large study.
WINDOW = 50_000
# The filters that must try each item in turn.
UNINDEXED = ("answered", "unanswered", "audited", "gold")
# The filters that show items which are out of the study. All others leave them out.
WITHDRAWN = {
    "faulty": Item.Withdrawn.FAULTY,
    "withdrawn": Item.Withdrawn.MANAGER,
    "aside": Item.Withdrawn.IMPORT,
}
SHOWN = [
    ("", "All items"),
    ("answered", "Answered"),
    ("unanswered", "Not answered"),
    ("flagged", "Flagged"),
    ("skipped", "Skipped"),
    ("tied", "Tied"),
    ("disputed", "Disputed"),
    ("audited", "Audited"),
    ("referred", "Sent to the expert"),
    ("unruled", "Waiting for a ruling"),
    ("gold", "With a gold answer"),
    ("reported", "Reported, still in the queue"),
    ("faulty", "Out of the queue as faulty"),
    ("withdrawn", "Withdrawn"),
    ("aside", "Set aside with their import"),
]


class SearchForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=400)
    show = forms.ChoiceField(required=False, choices=SHOWN)
    member = RowNumberField(required=False)
    after = RowNumberField(required=False)


def search(study: Study, query: dict[str, Any]) -> QuerySet[Item]:
    withdrawn = WITHDRAWN.get(query.get("show", ""))
    items = study.items.filter(~IN_USE & Q(withdrawn=withdrawn) if withdrawn else IN_USE)
    items = items.filter(pk__gt=query.get("after") or 0)
    if words := query.get("q"):
        # Corpora split off punctuation and clitics in ways of their own, so only the words count.
        parts = re.findall(r"\w+", words.casefold()) or words.split()
        text = Q(*(Q(sentence__text__contains=p) | Q(second_sentence__text__contains=p) for p in parts))
        items = items.filter(text | Q(key=words) | Q(sentence__document__name__contains=words))
    current = Judgement.objects.filter(item=OuterRef("pk"), standing=Judgement.Standing.CURRENT)
    if member := query.get("member"):
        own = Judgement.objects.filter(item=OuterRef("pk"), member=member, standing__in=[*CONFIRMED, MACHINE])
        items = items.filter(Exists(own))
    if (show := query.get("show", "")) == "tied":
        return items.filter(key__in=(summaries.figures(study, "labels").data or {}).get("tied", []))
    if show == "unruled":
        return items.filter(pk__in=referrals.unruled(study).values("item"))
    leases = Lease.objects.filter(member__study=study)
    conditions = {
        "answered": Exists(current),
        "unanswered": ~Exists(current),
        "flagged": Q(pk__in=study.flags.filter(resolved=False).values("item")),
        "skipped": Q(pk__in=leases.filter(outcome=Lease.Outcome.SKIPPED).values("item")),
        "reported": Q(pk__in=leases.filter(outcome=Lease.Outcome.FAULTY).values("item")),
        "disputed": Q(pk__in=disputed(study).values("item")),
        "audited": Exists(Judgement.objects.filter(item=OuterRef("pk"), level=Level.AUDIT)),
        "referred": Q(referral__isnull=False),
        "gold": Q(gold__isnull=False),
    }
    return items.filter(conditions.get(show, Q()))


def all_matching(study: Study, query: dict[str, Any]) -> QuerySet[Item]:
    """On every page of the list, however far a search must look. An exact key means that item alone."""
    found = search(study, query | {"after": None}).order_by("pk")
    return found.filter(key=key) if study.items.filter(key=(key := query.get("q", ""))).exists() else found


def window_end(study: Study, query: dict[str, Any]) -> int | None:
    """The id of the last item that this page's search looks at, or None if it can look at all that remain."""
    if not (query.get("q") or query.get("member") or query.get("show") in UNINDEXED):
        return None
    later = Item.stored.filter(study=study, pk__gt=query.get("after") or 0).order_by("pk")
    edge = list(later.values_list("pk", flat=True)[WINDOW - 1 : WINDOW + 1])
    return edge[0] if len(edge) == 2 else None
