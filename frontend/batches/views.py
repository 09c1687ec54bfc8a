"""The manager's pages for batches."""

import csv

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import InputError, NotFound
from annotation.formats.table.rows import defuse
from annotation.models import Job, Level, Member
from crowd import demand, ledger, signs
from crowd.actions import batches
from crowd.models import OWED, UNSETTLED, Attempt, Batch, Payment
from crowd.money import decimal_text
from crowd.platforms import PLATFORMS
from frontend.access import manager_view
from frontend.batches.forms import BatchForm, ExtendForm
from frontend.posted import shown_at

STEERING = {
    "pause": batches.pause,
    "resume": batches.resume,
    "close": batches.close,
    "check": batches.check_now,
}
LEDGER = ["time", "worker", "attempt", "kind", "state", "currency", "amount", "fee", "reason", "code", "id"]


@manager_view
def batch_list(request: HttpRequest, member: Member) -> HttpResponse:
    found = member.study.batches.order_by("-pk")
    context = {
        "rows": [(batch, ledger.places(batch), ledger.spent(batch)["total"]) for batch in found],
        # MTurk comes last, since its closing date has passed.
        "platforms": [PLATFORMS[name] for name in sorted(PLATFORMS, key=lambda name: name == "mturk")],
    }
    return render(request, "batches/list.html", context)


@manager_view
def edit(request: HttpRequest, member: Member, platform_name: str = "", batch_id: int = 0) -> HttpResponse:
    drafts = member.study.batches.filter(state=Batch.State.DRAFT)
    draft = get_object_or_404(drafts, pk=batch_id) if batch_id else None
    platform = draft.platform if draft else PLATFORMS.get(platform_name)
    if platform is None:
        raise NotFound("There is no such platform.")
    form = BatchForm(member.study, platform, draft, request.POST or None)
    if form.is_valid():
        with shown_at(form):
            batch = batches.save_draft(member.study, platform.name, draft, **form.cleaned_data)
            return redirect("batches:batch", member.study.slug, batch.pk)
    context = {"form": form, "platform": platform, "signs_sentence": signs.SENTENCE}
    return render(request, "batches/edit.html", context)


@manager_view
def batch_page(request: HttpRequest, member: Member, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(member.study.batches, pk=batch_id)
    syncs = Job.objects.filter(key=batches.sync_key(batch), state__in=[Job.State.QUEUED, Job.State.RUNNING])
    context = {"batch": batch, "platform": batch.platform, "pay": ledger.pay(batch), "job": syncs.first()}
    if batch.state == Batch.State.DRAFT:
        rewards, total = batch.agreed_places * batch.reward, batch.agreed_places * batch.list_cost
        costs = {"rewards": rewards, "fees": total - rewards, "total": total}
        costs["first"] = batch.places * batch.list_cost
        if batch.most_places and member.study.certainty:
            lists = demand.expected_lists(batch)
            costs |= {"expected_lists": lists, "expected": lists * batch.list_cost}
        if batch.fitted:
            costs["needed"] = demand.lists_needed(member.study, batch.list_length, batch.per_item)
        return render(request, "batches/draft.html", context | costs)
    owed = Exists(Payment.objects.filter(OWED, attempt=OuterRef("pk")))
    attempts = batch.attempts.select_related("worker__member").annotate(owed=owed).order_by("-pk")
    if state := request.GET.get("state"):
        attempts = attempts.filter(state=state)
    if "undecided" in request.GET:
        attempts = attempts.filter(decision="")
    if sought := " ".join(request.GET.get("q", "").split()):
        fields = ("worker__identity", "worker__member__name", "code", "submission")
        found = Q(*((f"{field}__icontains", sought) for field in fields), _connector=Q.OR)
        attempts = attempts.filter(found | Q(worker__identity__contains=batch.platform.identity(sought)))
    counts = ledger.attempt_counts(batch)
    waiting = Attempt.State.SUBMITTED if batch.platform.has_api else Attempt.State.FINISHED
    postings = batch.postings.aggregate(all=Count("pk"), published=Count("pk", filter=~Q(remote_id="")))
    page = Paginator(attempts, 50).get_page(request.GET.get("page"))
    counted = signs.by_attempt(page) if batch.counts_signs else {}
    details = {
        "counts": counts,
        "has_items": member.study.slots.filter(level=Level.ANNOTATION, state__in=["open", "leased"]).exists(),
        "places": ledger.places(batch),
        "spare": 0 if batch.state == Batch.State.CLOSED else ledger.spare_places(batch),
        "behind": batch.platform.has_api and batches.out_of_step(batch).exists(),
        "waiting_state": waiting,
        "waiting": batch.attempts.filter(state=waiting, decision="").count(),
        "spent": ledger.spent(batch),
        "committed": ledger.committed(batch),
        "postings": postings,
        "link": None if batch.platform.has_api else batch.postings.get().url,
        "unsettled": batch.payments.filter(state__in=UNSETTLED).select_related("attempt__worker"),
        "page": page,
        "rows": [(attempt, counted.get(attempt.pk)) for attempt in page],
        "states": Attempt.State,
        "extend": ExtendForm.of(batch),
    }
    return render(request, "batches/batch.html", context | details)


@manager_view
@require_POST
def steer(request: HttpRequest, member: Member, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(member.study.batches, pk=batch_id)
    action, total = request.POST.get("action", ""), request.POST.get("total", "")
    if action == "discard":
        batches.discard(batch)
        return redirect("batches:list", member.study.slug)
    if action == "launch":
        if not (total.isdecimal() and len(total) < 12 and request.POST.get("agree")):
            raise InputError("Confirm the cost to launch the batch.")
        site = settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")
        batches.launch(batch, int(total), site, member)
    elif action == "extend":
        form = ExtendForm(request.POST)
        if not form.is_valid():
            causes = (f"{form[name].label}: {errors[0]!s}" for name, errors in form.errors.items())
            raise InputError(" ".join(causes))
        batches.extend(batch, **form.cleaned_data | {"days": form.cleaned_data["days"] or 0})
        messages.success(request, "The new limits are saved.")
    elif action in STEERING:
        STEERING[action](batch)
    else:
        raise InputError("Choose what to do with the batch.")
    return redirect("batches:batch", member.study.slug, batch.pk)


@manager_view
def ledger_file(request: HttpRequest, member: Member, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(member.study.batches, pk=batch_id)
    name = f'attachment; filename="{member.study.slug}-batch-{batch.pk}-ledger.csv"'
    response = HttpResponse(content_type="text/csv; charset=utf-8", headers={"Content-Disposition": name})
    writer = csv.writer(response)
    writer.writerow(LEDGER)
    for line in ledger.lines(batch):
        who = [line.created.isoformat(timespec="seconds"), line.attempt.member.pseudonym, line.attempt_id]
        amounts = [batch.currency, decimal_text(line.amount), decimal_text(line.fee)]
        if batch.platform.has_api:
            state, payee = "owed" if line.is_owed else line.state, ["", ""]
        else:  # The manager pays, by the code or the id that each worker gave.
            state = "due from you" if line.amount else "accepted"
            payee = [line.attempt.code, defuse(line.attempt.shown_id)]
        writer.writerow([*who, line.kind, state, *amounts, defuse(line.reason), *payee])
    return response
