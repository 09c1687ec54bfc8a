import hashlib
import json

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from annotation.errors import NotFound
from annotation.models import Member
from frontend.access import manager_view
from frontend.agreement.context import figures_for, last_comparison
from qc.stats.sheets import SHEETS, Json, plotted, write_csv

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "svg": "image/svg+xml", "pdf": "application/pdf"}
KEEP_PLOTS_SECONDS = 24 * 3600


def _report(request: HttpRequest, member: Member) -> Json:
    """Narrowed to one question where the address names one."""
    report = figures_for(request, member.study).data
    if report is None:
        raise NotFound("These figures are still being computed. Try again in a moment.")
    if name := request.GET.get("question"):
        lists = ("questions", "mereology", "revisions", "durations")
        return report | {key: [entry for entry in report[key] if entry["name"] == name] for key in lists}
    return report


def _attachment(member: Member, name: str, file_format: str, content: bytes = b"") -> HttpResponse:
    disposition = content_disposition_header(True, f"{member.study.slug}-{name}.{file_format}")
    return HttpResponse(content, CONTENT_TYPES[file_format], headers={"Content-Disposition": disposition})


@manager_view
def sheet(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    if name not in SHEETS:
        raise NotFound(f"There is no table called {name!r}.")
    comparison = last_comparison(member.study)
    response = _attachment(member, name, "csv")
    write_csv(
        SHEETS[name](_report(request, member) | {"comparison": comparison and comparison.result}), response
    )
    return response


@manager_view
def plot(request: HttpRequest, member: Member, name: str, file_format: str) -> HttpResponse:
    report = _report(request, member)
    if name not in (panels := plotted(report)):
        raise NotFound(f"This study has no {name} plot.")
    key = f"plot:{name}.{file_format}:{hashlib.sha256(json.dumps(panels[name]).encode()).hexdigest()}"
    if (content := cache.get(key)) is None:
        from qc.stats.plots import render

        content = render(report, name, file_format)
        cache.set(key, content, KEEP_PLOTS_SECONDS)
    response = _attachment(member, name, file_format, content)
    # Matplotlib's SVG is styled inline, and needs nothing else.
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response
