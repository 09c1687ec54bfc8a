from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions.answers import resolve_flags
from annotation.models import Lease, Member
from annotation.records import StudyRecords
from frontend.access import manager_view
from frontend.studies.derived import sources_of
from frontend.studies.search import WINDOW, SearchForm, search, window_end
from qc.blindness import hidden_items
from qc.final_labels import settler
from qc.loop.actions import managing
from qc.loop.models import Referral
from qc.loop.replication import disputed
from qc.loop.review import referrals

PAGE = 40


@manager_view
def item_list(request: HttpRequest, member: Member) -> HttpResponse:
    study, form = member.study, SearchForm(request.GET)
    form.is_valid()  # A bad filter is left out.
    found = search(study, form.cleaned_data).select_related("sentence", "second_sentence").order_by("pk")
    # A search for an item's exact key is quick, so it is not limited to the WINDOW.
    by_key = study.items.filter(key=form.cleaned_data.get("q", "")).first()
    end = None if by_key else window_end(study, form.cleaned_data)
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
    context["is_filtered"] = any(form.cleaned_data.get(name) for name in ("q", "show", "member"))
    if form.cleaned_data.get("show") == "tied":
        context["figures"] = summaries.figures(study, "labels")
    return render(request, "studies/items.html", context)


@manager_view
def item_detail(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item = get_object_or_404(member.study.items.select_related("sentence__document"), pk=item_id)
    reports = item.leases.filter(outcome=Lease.Outcome.FAULTY).select_related("member")
    context: dict[str, Any] = {"item": item, "reports": reports, "sources": sources_of(member, item)}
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
            "disputed": disputed(member.study).filter(item=item).exists(),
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
