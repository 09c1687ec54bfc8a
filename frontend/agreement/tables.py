"""Agreement for people who have a table and no study."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from pathlib import PurePath
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.errors import Conflict, InputError, NotFound
from annotation.models import Job, User
from frontend.access import View
from frontend.agreement import machines
from frontend.agreement.context import alpha_row, f1_tables
from frontend.agreement.downloads import CONTENT_TYPES, PLOT_POLICY
from frontend.agreement.forms import OptionsForm, TableForm
from frontend.studies.transfer import progress_of
from qc.agreement import uploads
from qc.stats.guide import GUIDE


def owner_view(view: Callable[..., HttpResponseBase]) -> View:
    """Turn the URL's `token` into one of the visitor's own tables."""

    @wraps(view)
    def checked(request: HttpRequest, token: str, **arguments: Any) -> HttpResponseBase:
        return view(request, uploads.find_upload(cast(User, request.user), token), **arguments)

    return never_cache(login_required(checked))


@never_cache
@login_required
def upload(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = TableForm(request.POST, request.FILES) if request.method == "POST" else TableForm()
    if form.is_valid():
        try:
            started = uploads.start_upload(user, form.cleaned_data["table"], form.options)
            return redirect("agreement:table", started.token)
        except (InputError, Conflict) as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "uploads": uploads.uploads_of(user),
        "max_bytes": uploads.MAX_BYTES,
        "max_answers": uploads.MAX_ANSWERS,
        "too_large": uploads.TOO_LARGE,
        "hours": uploads.KEEP // timedelta(hours=1),
    }
    return render(request, "agreement/tables/upload.html", context, status=400 if form.errors else 200)


@owner_view
def result(request: HttpRequest, table: uploads.Upload) -> HttpResponse:
    form = OptionsForm(request.POST) if request.method == "POST" else OptionsForm.showing(table.options)
    if form.is_valid():
        try:
            uploads.change_options(cast(User, request.user), table.token, form.options)
            return redirect("agreement:table", table.token)
        except (InputError, Conflict) as error:
            form.add_error(None, str(error))
    context = {"table": table, "job": table.job, "form": form, "guide": GUIDE}
    if table.job.state == Job.State.DONE:
        report = table.job.result
        context |= f1_tables(report["questions"]) | {
            "report": report,
            "questions": [alpha_row(question) for question in report["questions"]],
            "plots": [(name, GUIDE[name]) for name in report["plots"]],
            "sheets": [(name, GUIDE[name]) for name in report["sheets"]],
        }
        context |= machines.section(request, report)
    return render(request, "agreement/tables/result.html", context, status=400 if form.errors else 200)


@owner_view
def state(request: HttpRequest, table: uploads.Upload) -> JsonResponse:
    return progress_of(table.job)


@owner_view
@require_POST
def delete(request: HttpRequest, table: uploads.Upload) -> HttpResponse:
    uploads.delete_upload(table)
    messages.success(request, f"Deleted {table.name} and its figures.")
    return redirect("agreement:tables")


@owner_view
def download(request: HttpRequest, table: uploads.Upload, name: str, file_format: str) -> FileResponse:
    path = table.results / f"{name}.{file_format}"
    if table.job.state != Job.State.DONE or not path.exists():
        raise NotFound(f"This table has no {path.name}.")
    return FileResponse(
        path.open("rb"),
        as_attachment=True,
        filename=f"{PurePath(table.name).stem}-{path.name}",
        content_type=CONTENT_TYPES.get(file_format, "application/json"),
        headers=PLOT_POLICY,
    )
