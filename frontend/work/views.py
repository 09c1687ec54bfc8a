from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.models import Member, Study
from frontend.access import study_view
from frontend.work.config import work_config
from qc.loop.models import Loop, plan_of


@study_view()
@ensure_csrf_cookie
def page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if study.plan == Study.Plan.NONE and not Loop.objects.filter(study=study).exists():
        return render(request, "work/page.html", {"config": work_config(member)})
    config = work_config(member, extensions=["vendler/js/quality/review.js"])
    config["quality"] = {
        "inbox": reverse("quality:inbox", args=[study.slug]),
        "too_fast": plan_of(study).too_fast,
        "newcomer": not member.judgements.exists(),
    }
    return render(request, "quality/work.html", {"config": config})
