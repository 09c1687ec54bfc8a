"""The manager's pages for reviewing, paying and erasing."""

import re
from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotation.errors import Conflict, VendlerError
from annotation.models import Judgement, Member
from crowd.actions import bonuses, erasure, reviews
from crowd.actions.attempts import attempts
from crowd.models import OWED, Attempt, Batch, Payment
from crowd.platforms import PLATFORMS
from frontend.access import manager_view
from frontend.batches import signs
from frontend.batches.forms import BonusForm, DecisionForm
from frontend.posted import posted_ids
from qc import blindness


@manager_view
def attempt_page(request: HttpRequest, member: Member, attempt_id: int) -> HttpResponse:
    attempt = get_object_or_404(attempts(), pk=attempt_id, batch__study=member.study)
    action = request.POST.get("action", "")
    decision = DecisionForm(
        attempt.batch.platform, request.POST if action in Attempt.Decision.values else None
    )
    bonus = BonusForm(request.POST if action == "bonus" else None)
    if action == "erase":
        namesakes = member.study.workers.filter(identity__iexact=attempt.worker.identity, erased=None)
        erasure.erase(attempt.worker, answers="answers" in request.POST)
        messages.success(request, "Erased. The study's stored exports are deleted too: export it again.")
        for other in namesakes:
            where = PLATFORMS[other.platform_name].label
            messages.warning(
                request, f"A worker at {where} has the same id. If it is them, erase them there."
            )
        return redirect(request.path)
    try:
        if decision.is_valid():
            reviews.decide(attempt, action, member, **decision.cleaned_data)
            return redirect("batches:batch", member.study.slug, attempt.batch_id)
        if bonus.is_valid():
            bonuses.grant(attempt, by=member, **bonus.cleaned_data)
            return redirect(request.path)
    except VendlerError as error:
        messages.error(request, str(error))  # The form keeps what was typed.
    judgements = attempt.judgements().exclude(standing=Judgement.Standing.SUPERSEDED).order_by("pk")
    judgements = judgements.select_related("item__sentence", "item__second_sentence")
    context = {
        "attempt": attempt,
        "batch": attempt.batch,
        "judgements": judgements,
        "hidden": blindness.hidden_items(member, {judgement.item_id for judgement in judgements}),
        "owed": attempt.payments.filter(OWED).first(),
        "choices": reviews.choices(attempt),
        "decision": decision,
        "bonus": bonus if bonuses.can_have_bonus(attempt) else None,
        "payments": attempt.payments.order_by("pk"),
    }
    return render(request, "batches/attempt.html", context | signs.review(attempt, list(judgements)))


@manager_view
@require_POST
def approve_several(request: HttpRequest, member: Member, batch_id: int) -> HttpResponse:
    """By the ticked boxes, or by the completion codes that another platform collected."""
    batch = get_object_or_404(member.study.batches, pk=batch_id)
    ids = posted_ids(request, "attempt")
    codes = set(re.findall(r"\w+", request.POST.get("codes", "").upper())[:10_000])
    states = [Attempt.State.FINISHED, Attempt.State.SUBMITTED, Attempt.State.APPROVED]
    own = attempts().filter(batch=batch, state__in=states)
    approved, earlier = 0, 0
    for attempt in own.filter(pk__in=ids) | own.filter(code__in=codes):
        with suppress(Conflict):  # Decided otherwise meanwhile.
            if attempt.state == Attempt.State.APPROVED:
                earlier += 1
            else:
                reviews.decide(attempt, Attempt.Decision.APPROVE, member)
                approved += 1
            codes.discard(attempt.code)
    if approved:
        messages.success(request, _approval_report(batch, approved))
    if earlier:
        messages.warning(request, f"{earlier} list{pluralize(earlier, ' was,s were')} approved before.")
    if not (approved or earlier or codes):
        messages.warning(request, "No list that waits for your review was ticked.")
    if codes:
        listed = ", ".join(code[:20] for code in sorted(codes)[:20])
        messages.warning(request, f"No waiting work has these codes ({len(codes)}): {listed}.")
    return redirect("batches:batch", member.study.slug, batch.pk)


def _approval_report(batch: Batch, count: int) -> str:
    if not batch.platform.has_api:
        return f"Approved: {count}."
    when = "once you resume the batch" if batch.problem else "next"
    return (
        f"Vendler asks {batch.platform.label} to approve {count} list{pluralize(count)} {when}. "
        "The table shows what it has confirmed."
    )


@manager_view
@require_POST
def resolve_payment(request: HttpRequest, member: Member, payment_id: int) -> HttpResponse:
    payment = get_object_or_404(Payment, pk=payment_id, batch__study=member.study)
    settle = reviews.settle_owed if payment.kind == Payment.Kind.REWARD else bonuses.resolve
    settle(payment, request.POST.get("state", ""), member)
    return redirect("batches:batch", member.study.slug, payment.batch_id)
