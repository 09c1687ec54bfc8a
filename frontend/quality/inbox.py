from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.models import Level, Member
from annotation.models.work import UNFILLED
from frontend.access import study_view
from frontend.posted import posted_ids
from qc.loop.actions.inbox import mark_read
from qc.loop.review.feedback import letters

PAGE = 20


@study_view()
def inbox(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        mark_read(member, posted_ids(request, "shown"))
        return HttpResponse(status=204)
    entries = member.feedback.select_related(
        "judgement__remark", "judgement__item__sentence", "judgement__item__second_sentence"
    )
    page = Paginator(entries.order_by("-pk"), PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "letters": letters(member, list(page)),
        "unread": [entry.pk for entry in page if not entry.read],
        "rework": member.reserved.filter(level=Level.REWORK, state__in=UNFILLED).count(),
        "test": member.verdicts.filter(level=Level.SCREENING).first(),
        "gates": member.verdicts.filter(level=Level.INSPECTION, round=1)
        .select_related("lot")
        .order_by("-pk")[:4],
    }
    return render(request, "quality/inbox.html", context)
