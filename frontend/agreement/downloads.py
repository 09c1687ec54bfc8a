import hashlib
import json

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from annotation.errors import NotFound
from annotation.models import Member
from frontend.access import manager_view
from frontend.agreement.context import figures_for, last_comparison
from frontend.downloads import download
from qc.stats.sheets import SHEETS, Json, plotted, write_csv

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "svg": "image/svg+xml", "pdf": "application/pdf"}
# Matplotlib's SVG is styled inline, and needs nothing else.
PLOT_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
KEEP_PLOTS_SECONDS = 24 * 3600


def _narrowed(request: HttpRequest, report: Json) -> Json:
    """The report, cut down to one question if the address names one."""
    if name := request.GET.get("question"):
        lists = ("questions", "mereology", "revisions", "durations")
        return report | {key: [entry for entry in report[key] if entry["name"] == name] for key in lists}
    return report


@manager_view
def sheet(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    if name not in SHEETS:
        raise NotFound(f"There is no table called {name!r}.")

    def respond(report: Json) -> HttpResponse:
        comparison = last_comparison(member.study)
        response = HttpResponse(content_type=CONTENT_TYPES["csv"])
        compared = {"comparison": comparison and comparison.result}
        write_csv(SHEETS[name](_narrowed(request, report) | compared), response)
        return response

    return download(request, figures_for(request, member.study), f"{member.study.slug}-{name}.csv", respond)


@manager_view
def plot(request: HttpRequest, member: Member, name: str, file_format: str) -> HttpResponse:
    def respond(report: Json) -> HttpResponse:
        content = _drawn(_narrowed(request, report), name, file_format)
        return HttpResponse(content, CONTENT_TYPES[file_format], headers=PLOT_POLICY)

    filename = f"{member.study.slug}-{name}.{file_format}"
    return download(request, figures_for(request, member.study), filename, respond)


def _drawn(report: Json, name: str, file_format: str) -> bytes:
    if name not in (panels := plotted(report)):
        raise NotFound(f"This study has no {name} plot.")
    key = f"plot:{name}.{file_format}:{hashlib.sha256(json.dumps(panels[name]).encode()).hexdigest()}"
    if (content := cache.get(key)) is None:
        from qc.stats.plots import render

        content = render(report, name, file_format)
        cache.set(key, content, KEEP_PLOTS_SECONDS)
    return content
