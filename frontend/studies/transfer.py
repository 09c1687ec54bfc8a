"""Uploads, exports, and the progress of their jobs."""

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.actions.uploads import start_import
from annotation.errors import NotFound
from annotation.formats.registry import writers_for
from annotation.jobs import lacks_worker
from annotation.models import Job, Member
from frontend.access import manager_view
from frontend.studies.forms import UploadForm
from qc.exports import export_path, start_export

LISTED = 10


@manager_view
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = UploadForm(study, request.POST or None, request.FILES or None)
    if form.is_valid():
        options = dict(form.cleaned_data)
        files = {name: options.pop(name) for name in ("corpus", *form.SIDE_FILES) if name in options}
        start_import(member, files, **options)
        return redirect("studies:import", study.slug)
    context = {
        "form": form,
        "jobs": study.jobs.filter(kind="import").order_by("-pk")[:LISTED],
        "limit": settings.MAX_UPLOAD_BYTES,
    }
    return render(request, "studies/import.html", context, status=400 if form.errors else 200)


@manager_view
def exports(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        start_export(member, request.POST.get("format", ""), names="names" in request.POST)
        return redirect("studies:export", study.slug)
    context = {
        "writers": writers_for(study.protocol, binary=True),
        "jobs": study.jobs.filter(kind="export").order_by("-pk")[:LISTED],
    }
    return render(request, "studies/export.html", context)


@manager_view
def download(request: HttpRequest, member: Member, job_id: int) -> FileResponse:
    job = get_object_or_404(member.study.jobs, pk=job_id, kind="export", state=Job.State.DONE)
    if not export_path(job).exists():
        raise NotFound("This file is no longer kept. Export the study again.")
    return FileResponse(export_path(job).open("rb"), as_attachment=True, filename=job.arguments["filename"])


@manager_view
def job_state(request: HttpRequest, member: Member, job_id: int) -> JsonResponse:
    return progress_of(get_object_or_404(member.study.jobs, pk=job_id))


def progress_of(job: Job) -> JsonResponse:
    return JsonResponse(
        {"finished": job.finished, "progress": job.progress, "step": job.step, "stranded": lacks_worker(job)}
    )
