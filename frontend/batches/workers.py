"""The worker's pages. Only they may be shown in another site's frame, which is safe as they use no cookie."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt

from annotation.errors import InputError, NotFound, VendlerError
from crowd import qualification, signs
from crowd.actions import attempts, lists
from crowd.auth import attempt_of, attempt_to_show, own_attempts, token_for
from crowd.models import Attempt, Batch, Posting, new_token
from crowd.platforms import Arrival
from frontend.work.config import work_config

# No form-action: browsers apply it to wherever the platform redirects after the hand-back.
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors *"

# The most tokens of earlier attempts that a browser sends: see js/batches/resume.js.
MAX_REMEMBERED = 200

View = Callable[[HttpRequest, str], HttpResponse]


def worker_view(view: View) -> View:
    @wraps(view)
    def framed(request: HttpRequest, token: str) -> HttpResponse:
        try:
            response = view(request, token)
        except VendlerError as error:
            response = _refused(request, error)
        response["Content-Security-Policy"] = POLICY
        response["X-Robots-Tag"] = "noindex"
        return response

    return csrf_exempt(xframe_options_exempt(never_cache(framed)))


def _refused(request: HttpRequest, error: VendlerError, **context: Any) -> HttpResponse:
    context |= {"message": str(error), "passing": isinstance(error, attempts.NoRoom)}
    return render(request, "batches/workers/refused.html", context, status=error.status)


@worker_view
def entry(request: HttpRequest, token: str) -> HttpResponse:
    """The preview and the consent. Only the consent stores anything."""
    posting = Posting.objects.select_related("batch__study").filter(token=token).first()
    if posting is None:
        raise NotFound("This link is not valid. Check that it is complete.")
    arrival = None
    try:
        # At an open link the worker types their name; elsewhere the platform puts the ids into the address.
        arrival = posting.batch.platform.arrival(request.GET.dict() | request.POST.dict())
        if arrival:
            arrival = replace(arrival, ticket=request.POST.get("ticket", ""))
            if page := _way_back(request, posting, arrival):
                return page
        return _way_in(request, posting, arrival)
    except VendlerError as error:
        return _refused(request, error, batch=posting.batch, posting=posting, arrival=arrival)


def _way_back(request: HttpRequest, posting: Posting, arrival: Arrival) -> HttpResponse | None:
    """Lead a returning visitor to their own attempt, even if the batch admits nobody new."""
    if earlier := attempts.find_attempt(posting, arrival):
        return redirect("batches:standing", token_for(earlier))
    own = own_attempts(posting, arrival.worker, request.POST.get("remembered", "").split()[:MAX_REMEMBERED])
    if "back" not in request.POST:
        own = [attempt for attempt in own if not attempt.finished][:1]
    elif not own:
        raise InputError(
            "This browser knows no list under that name or id. Check its spelling, or open the personal "
            "address that was shown under the guidelines."
        )
    if len(own) > 1:
        rows = [(attempt, token_for(attempt)) for attempt in own]
        return render(request, "batches/workers/own.html", {"batch": posting.batch, "rows": rows})
    return redirect("batches:standing", token_for(own[0])) if own else None


def _way_in(request: HttpRequest, posting: Posting, arrival: Arrival | None) -> HttpResponse:
    batch = posting.batch
    attempts.check_open(posting, arrival)
    if request.method == "POST":
        if arrival is None or "consent" not in request.POST:
            raise InputError("To take part, give your name or id and agree to the terms.")
        return redirect("batches:standing", token_for(attempts.start(posting, arrival)))
    context = {
        "batch": batch,
        "posting": posting,
        "arrival": arrival,
        "ticket": new_token(),
        "preview": batch.platform.has_api and not arrival,
        "tested": batch.study.plan != "none" and batch.audience != Batch.Audience.QUALIFIED,
    }
    return render(request, "batches/workers/entry.html", context)


@worker_view
def standing(request: HttpRequest, token: str) -> HttpResponse:
    """Where an attempt stands: the guidelines before the work, and the hand-back after it."""
    attempt = attempt_to_show(token)
    batch = attempt.batch
    context = {"batch": batch, "posting": attempt.posting, "attempt": attempt, "token": token}
    if request.method == "POST":
        attempts.resume(attempt)
        if attempts.needs_resuming(attempt):  # It has no work left, and too little to hand in.
            qualification.check_admitted(batch, attempt.member)
            raise attempts.NoRoom(attempts.NO_ITEM)
        return redirect("batches:standing", token)
    if attempts.needs_resuming(attempt):
        return render(request, "batches/workers/resume.html", context)
    tested = attempt.slots.filter(level="screening").exists()
    if attempt.state == Attempt.State.WORKING:
        details = {
            "testing": lists.is_testing(attempt),
            "progress": lists.progress(attempt),
            "passed": not lists.is_testing(attempt) and tested,
            "own_link": request.build_absolute_uri(),
        }
        return render(request, "batches/workers/guidelines.html", context | details)
    details = {
        "hand_back": batch.platform.hand_back(attempt.submission, attempt.return_to, batch.code),
        "test_result": tested and qualification.result(attempt.member),
        "timed_out": attempt.state == Attempt.State.LAPSED and attempt.payments.exists(),
    }
    return render(request, "batches/workers/end.html", context | details)


@worker_view
def items(request: HttpRequest, token: str) -> HttpResponse:
    attempt = attempt_of(token)
    if attempt.state not in (Attempt.State.WORKING, Attempt.State.FINISHED):
        return redirect("batches:standing", token)
    headers = {"Authorization": f"Worker {token}"}
    extensions = ["vendler/js/batches/signs.js"] * signs.is_counted(attempt) + ["vendler/js/batches/list.js"]
    config = work_config(attempt.member, headers=headers, extensions=extensions)
    return render(request, "batches/workers/items.html", {"batch": attempt.batch, "config": config})
