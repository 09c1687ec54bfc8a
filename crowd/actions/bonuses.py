"""Granting a bonus, sending it at most once, and settling one whose fate is unknown."""

from django.db import transaction
from django.utils import timezone

from annotation.actions.studies import lock_study
from annotation.errors import Conflict, InputError
from annotation.models import Member
from annotation.versions import count_write
from crowd import ledger
from crowd.actions.batches import lock_batch, request_sync
from crowd.models import Attempt, Batch, Payment, new_token
from crowd.money import display
from crowd.platforms import Bonus, Client, OutcomeUnknown, PlatformError, Refused

State = Payment.State


def can_have_bonus(attempt: Attempt) -> bool:
    approved = attempt.state == Attempt.State.APPROVED
    return approved and attempt.batch.platform.has_api and not attempt.worker.erased


@transaction.atomic
def grant(attempt: Attempt, amount: int, reason: str, by: Member, token: str = "") -> Payment:
    """`token` comes with the form, so that sending the form twice grants one bonus."""
    batch = attempt.batch
    lock_study(batch.study)
    lock_batch(batch)
    attempt.worker.refresh_from_db()
    if earlier := attempt.payments.filter(token=token).first():
        return earlier
    if not can_have_bonus(attempt):
        raise Conflict("A bonus goes with work that the platform has approved.")
    if amount < 1 or not reason.strip():
        raise InputError("A bonus needs an amount and a reason.")
    # An estimate. `send` gets the real fee, and checks the budget again before it pays.
    fee = batch.platform.least_bonus_fee(amount, batch.reward, batch.fee or 0)
    ledger.check_budget(batch, amount + fee, "this bonus")
    request_sync(batch)
    Attempt.objects.filter(pk=attempt.pk).update(note="")
    line = {"amount": amount, "fee": fee, "reason": reason, "by": by, "token": token or new_token()}
    return attempt.payments.create(batch=batch, kind=Payment.Kind.BONUS, **line)


def send(payment: Payment, client: Client) -> None:
    """Runs outside any transaction, so that "sending" is committed before the call that pays."""
    attempt, row = payment.attempt, Payment.objects.filter(pk=payment.pk)
    repeatable = payment.batch.platform.repeats_bonus_safely
    if payment.state == State.SENDING and not repeatable:
        row.filter(state=State.SENDING).update(state=State.UNKNOWN)  # A job died during the call.
        return
    bonus = Bonus(
        payment.token,
        payment.first_sent or timezone.now(),
        attempt.posting.remote_id,
        attempt.submission,
        attempt.worker.identity,
        payment.amount,
        payment.reason,
    )
    claimed = 0
    try:
        reference, fee = client.prepare_bonus(bonus)
        with transaction.atomic():
            _check_fee(payment, fee)
            claimed = row.filter(state=payment.state).update(
                state=State.SENDING, fee=fee, first_sent=bonus.first_sent
            )
        if claimed:
            client.pay_bonus(bonus, reference)
            row.update(state=State.PAID)
            count_write(attempt.member)  # The report tells what was paid.
    except Refused as error:
        row.update(state=State.CANCELLED, note=str(error))
        Attempt.objects.filter(pk=attempt.pk).update(note="The last bonus was not paid.")
    except PlatformError as error:
        if claimed and not repeatable:
            row.update(state=State.UNKNOWN if isinstance(error, OutcomeUnknown) else State.DUE)
        raise


def _check_fee(payment: Payment, fee: int) -> None:
    """The budget was checked against an estimate, which the platform's fee may exceed."""
    if fee > payment.fee:
        batch = Batch.objects.select_for_update(no_key=True).get(pk=payment.batch_id)
        if (needed := ledger.committed(batch) + fee - payment.fee) > batch.budget:
            raise Refused(
                f"With the platform's fee, this bonus needs a budget of {display(needed, batch.currency)}. "
                "Raise it, then add the bonus again."
            )


def look_up(payment: Payment, client: Client) -> None:
    """Note the bonuses that the platform lists, so that the manager can tell whether this one was paid."""
    listed = client.bonuses(payment.attempt.submission)
    amounts = ", ".join(display(cents, payment.batch.currency) for cents in listed)
    note = f"At {timezone.now():%H:%M} UTC it listed these bonuses for the work: {amounts or 'none'}."
    Payment.objects.filter(pk=payment.pk, state=State.UNKNOWN).update(note=note)


@transaction.atomic
def resolve(payment: Payment, state: str, by: Member) -> None:
    """The manager has looked at the platform: the bonus was paid, is to be sent again, or is dropped."""
    if state not in (State.PAID, State.DUE, State.CANCELLED):
        raise InputError("Say whether the bonus was paid.")
    count_write(payment.attempt.member)
    unknown = Payment.objects.filter(pk=payment.pk, state=State.UNKNOWN)
    unknown.update(state=state, note=f"The outcome was unknown, and {by.name} settled it.")
    if not Payment.objects.filter(pk=payment.pk, state=state).exists():
        raise Conflict("This bonus has been settled already.")
    request_sync(payment.batch)
