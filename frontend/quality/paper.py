"""The report's tables, plots and methods paragraph as files."""

import hashlib
import io
import json
from pathlib import PurePosixPath
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from annotation.errors import NotFound
from annotation.files import zipping
from annotation.models import Member
from frontend.access import manager_view
from frontend.agreement.downloads import CONTENT_TYPES, KEEP_PLOTS_SECONDS, PLOT_POLICY
from frontend.downloads import download
from qc.facts.files import paper_files
from qc.facts.topics import account_of
from qc.loop.reporting.report import stored_report

EVERYTHING = "paper.zip"
_TEXT = "text/plain; charset=utf-8"
_TYPES = CONTENT_TYPES | {"zip": "application/zip", "tex": _TEXT, "txt": _TEXT}


@manager_view
def file(request: HttpRequest, member: Member, filename: str) -> HttpResponse:
    figures = stored_report(member.study)
    return download(
        request, figures, f"{member.study.slug}-{filename}", lambda report: reply(report, filename)
    )


def reply(report: dict[str, Any], filename: str) -> HttpResponse:
    content = _content(report, filename)
    return HttpResponse(content, _TYPES[PurePosixPath(filename).suffix[1:]], headers=PLOT_POLICY)


def _content(report: dict[str, Any], filename: str) -> str | bytes:
    files = paper_files(account) if (account := account_of(report)) else {}
    digest = hashlib.sha256(json.dumps(report, sort_keys=True).encode()).hexdigest()

    def made(name: str) -> Any:
        is_slow = name.endswith((".svg", ".pdf"))
        return (
            cache.get_or_set(f"paper:{name}:{digest}", files[name], KEEP_PLOTS_SECONDS)
            if is_slow
            else files[name]()
        )

    if filename in files:
        return made(filename)
    if filename != EVERYTHING or not files:
        raise NotFound(f"This report has no file called {filename!r}.")
    with zipping(packed := io.BytesIO()) as put:
        for name in files:
            put(name, made(name))
    return packed.getvalue()
