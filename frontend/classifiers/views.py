"""The Models page."""

from typing import Any

from django.contrib import messages
from django.core.cache import cache
from django.core.paginator import Paginator
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotation.errors import NotFound
from annotation.models import Job, Member, Study
from frontend.access import manager_view
from frontend.agreement.downloads import CONTENT_TYPES, KEEP_PLOTS_SECONDS, PLOT_POLICY
from frontend.classifiers.forms import ScheduleForm
from frontend.classifiers.mistakes import listed_mistakes
from frontend.tags import spaced
from learning.classifiers import schedule
from learning.classifiers.models import Version
from learning.estimators.settings import FEWEST_LABELS, NOTHING_TO_PREDICT, targets

VERSIONS = 10
SHADES = 4  # Of a cell in the confusion table.
TASKS = {
    "binary": "Argument or not",
    "three_way": "Required, optional or neither",
    "four_way": "All four labels",
}
# The best accuracies in the paper's Tables 3 and 6.
PAPER = {"binary": 0.8261, "three_way": 0.7079}


@manager_view
def page(request: HttpRequest, member: Member, number: int | None = None) -> HttpResponse:
    study = member.study
    if not targets(study.protocol):
        return render(request, "classifiers/nothing.html", {"reason": NOTHING_TO_PREDICT})
    form = ScheduleForm(study, request.POST or None, initial=model_to_dict(schedule.schedule_of(study)))
    if form.is_valid():
        schedule.update_schedule(study, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("classifiers:page", study.slug)
    if number is None:
        version = study.versions.filter(serving=True).first()
    else:
        version = get_object_or_404(study.versions, number=number)
    context = {
        "form": form,
        "models": schedule.offered_models(study),
        "fewest": FEWEST_LABELS,
        "job": _last_run(study),
        "page": Paginator(study.versions.order_by("-number"), VERSIONS).get_page(request.GET.get("page")),
        "mistakes": listed_mistakes(member),
        **(_scores(version, request.GET.get("question", "")) if version else {}),
    }
    return render(request, "classifiers/page.html", context, status=400 if form.errors else 200)


def _last_run(study: Study) -> Job | None:
    """The training job to show: one that is under way, or one that ended without making a version."""
    job = study.jobs.filter(kind=schedule.JOB).last()
    is_old = job and job.finished and study.versions.filter(created__gt=job.created).exists()
    return None if is_old else job


def _scores(version: Version, wanted: str) -> dict[str, Any]:
    questions = version.scores["questions"]
    question = next((one for one in questions if one["name"] == wanted), questions[0])
    tasks = [
        version.scores[key] | {"label": label, "paper": PAPER.get(key)}
        for key, label in TASKS.items()
        if key in version.scores
    ]
    rows = tasks or [one | {"label": spaced(one["name"])} for one in questions]
    confusion = [
        (option, [(count, round(SHADES * count / max(sum(counts), 1))) for count in counts])
        for option, counts in zip(question["options"], question["confusion"], strict=True)
    ]
    return {
        "version": version,
        "is_eder": bool(tasks),
        "rows": rows,
        "weak": [row for row in rows if not row["beats_majority"]],
        "question": question,
        "confusion": confusion,
    }


@manager_view
@require_POST
def train(request: HttpRequest, member: Member) -> HttpResponse:
    schedule.start_training(member.study, request.POST.get("model", ""), by=member)
    return redirect("classifiers:page", member.study.slug)


@manager_view
def plot(
    request: HttpRequest, member: Member, number: str, target: str, name: str, kind: str
) -> HttpResponse:
    version = get_object_or_404(member.study.versions, number=number)
    question = next((one for one in version.scores["questions"] if one["name"] == target), None)
    if question is None or (name == "curve" and "curve" not in question):
        raise NotFound(f"Version {number} has no such plot.")
    key = f"model-plot:{version.pk}:{version.created.timestamp()}:{target}-{name}.{kind}"
    if (content := cache.get(key)) is None:
        from learning.estimators import plots

        content = plots.render(question, name, kind)
        cache.set(key, content, KEEP_PLOTS_SECONDS)
    filename = f"{member.study.slug}-v{number}-{target}-{name}.{kind}"
    headers = {"Content-Disposition": content_disposition_header(True, filename), **PLOT_POLICY}
    return HttpResponse(content, CONTENT_TYPES[kind], headers=headers)
