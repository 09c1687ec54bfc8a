"""Uploads, exports, and the progress of their jobs."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.actions import setting_aside
from annotation.actions.uploads import accept_preview, discard_preview, start_import, start_preview
from annotation.api.payloads import item_payload
from annotation.errors import NotFound
from annotation.formats.registry import writers_for
from annotation.importing.findings import as_item
from annotation.jobs import lacks_worker, unfinished
from annotation.models import Job, Member
from annotation.protocols import Protocol
from frontend.access import manager_view
from frontend.posted import posted_ids
from frontend.studies.forms import UploadForm
from frontend.studies.publishing import PublicationForm
from qc.exports import export_path, start_export

LISTED = 10


@manager_view
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.POST.keys() & {"accept", "discard"}:
        return _decide(request, member)
    form = UploadForm(study, request.POST or None, request.FILES or None)
    if form.is_valid():
        options = dict(form.cleaned_data)
        files = {name: options.pop(name) for name in ("corpus", *form.SIDE_FILES) if name in options}
        start = start_preview if options.pop("preview") else start_import
        start(member, files, **options)
        return redirect("studies:import", study.slug)
    previews = study.jobs.filter(kind="preview").exclude(state=Job.State.FAILED).order_by("-pk")
    others = study.jobs.filter(Q(kind__in=["import", "copy"]) | Q(kind="preview", state=Job.State.FAILED))
    context = {
        "form": form,
        "previews": [(job, _samples(study.protocol, job)) for job in previews[:LISTED]],
        "jobs": others.order_by("-due", "-pk")[:LISTED],
        "page": Paginator(setting_aside.imports_of(study).reverse(), LISTED).get_page(
            request.GET.get("page")
        ),
        "setting_aside": unfinished(study.jobs.filter(kind=setting_aside.JOB, arguments__has_key="intake")),
        "limit": settings.MAX_UPLOAD_BYTES,
    }
    return render(request, "studies/import.html", context, status=400 if form.errors else 200)


def _decide(request: HttpRequest, member: Member) -> HttpResponse:
    for job_id in posted_ids(request, "accept"):
        accept_preview(member, job_id)
    for job_id in posted_ids(request, "discard"):
        discard_preview(member.study, job_id)
        messages.success(request, "The files are discarded. Nothing was stored.")
    return redirect("studies:import", member.study.slug)


def _samples(protocol: Protocol, job: Job) -> list[dict[str, Any]]:
    items = map(as_item, job.result.get("samples", ()))
    return [
        {"item": item, "columns": protocol.show and item_payload(protocol, item)["columns"]} for item in items
    ]


@manager_view
def exports(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    format_name = request.POST.get("format", "")
    form = PublicationForm(request.POST) if format_name == "dataset" else PublicationForm.as_last_time(study)
    if request.method == "POST" and not form.errors:
        options = form.cleaned_data if form.is_bound else {}
        start_export(member, format_name, names="names" in request.POST, **options)
        return redirect("studies:export", study.slug)
    context = {
        "form": form,
        "writers": writers_for(study.protocol, binary=True),
        "jobs": study.jobs.filter(kind="export").order_by("-pk")[:LISTED],
    }
    return render(request, "studies/export.html", context, status=400 if form.errors else 200)


@manager_view
def download(request: HttpRequest, member: Member, job_id: int) -> FileResponse:
    job = get_object_or_404(member.study.jobs, pk=job_id, kind="export", state=Job.State.DONE)
    if not export_path(job).exists():
        raise NotFound("This file is no longer kept. Export the study again.")
    return FileResponse(export_path(job).open("rb"), as_attachment=True, filename=job.arguments["filename"])


@manager_view
def job_state(request: HttpRequest, member: Member, job_id: int) -> JsonResponse:
    return progress_of(get_object_or_404(member.study.jobs.defer("arguments", "result"), pk=job_id))


def progress_of(job: Job) -> JsonResponse:
    return JsonResponse(
        {"finished": job.finished, "progress": job.progress, "step": job.step, "stranded": lacks_worker(job)}
    )
