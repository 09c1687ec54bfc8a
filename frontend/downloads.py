"""Files made from stored figures. A file cannot show its age, so an outdated one needs `?outdated`."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annotation.summaries import Figures


def download(
    request: HttpRequest, figures: Figures, filename: str, respond: Callable[[Any], HttpResponse]
) -> HttpResponse:
    """What `respond` makes of the figures' data, as an attachment, or else a page that says why not yet."""
    if figures.data is None or (figures.as_of and "outdated" not in request.GET):
        status = 409 if figures.as_of else 404
        return render(request, "outdated.html", {"figures": figures, "filename": filename}, status=status)
    if figures.as_of:
        path = PurePosixPath(filename)
        filename = f"{path.stem}-as-of-{figures.as_of:%Y-%m-%d-%H%M}{path.suffix}"
    response = respond(figures.data)
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    return response
