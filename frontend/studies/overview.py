from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation import summaries
from annotation.actions.studies import update_study
from annotation.models import Item, Member
from annotation.models.corpus import IN_USE
from annotation.queue.counts import study_status
from crowd.templatetags.paid_work import crowd_in_pause
from frontend.access import manager_view, study_view
from qc.distribution import counted_questions
from qc.loop.replication import disputed


@study_view()
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if not member.is_manager:
        return redirect("work:page", study.slug)
    status = study_status(study)
    context = {
        "status": status,
        "wanted": status["judgements"] + status["open_slots"],
        "labels": summaries.figures(study, "labels"),
        "counts_labels": bool(counted_questions(study)),
        "flagged": study.flags.filter(resolved=False).values("item").distinct().count(),
        "faulty": study.items.filter(~IN_USE, withdrawn=Item.Withdrawn.FAULTY).count(),
        "disputed": disputed(study).count() if study.certainty else 0,
        "colleagues": study.members.exclude(pk=member.pk).filter(Member.takes_work.q()).count(),
    }
    return render(request, "studies/overview.html", context)


@manager_view
@require_POST
def pause(request: HttpRequest, member: Member) -> HttpResponse:
    paused = request.POST.get("paused") == "1"
    update_study(member.study, paused=paused)
    note = f"Paused. Items already on screen can still be answered. {crowd_in_pause(member.study)}"
    messages.success(request, note.strip() if paused else "Resumed.")
    return redirect("studies:overview", member.study.slug)
