"""The topic of what crowd workers were paid, for the report and the dataset card."""

from collections.abc import Iterator
from decimal import Decimal
from statistics import median

from django.db.models import Sum

from annotation.models import Study
from crowd import ledger
from crowd.models import Attempt, Batch, Payment
from crowd.money import decimal_text, display
from qc.facts.sections import COUNT, TENTHS, TEXT, Section, Style, Table
from qc.facts.topics import Facts
from qc.facts.wording import counted, listed, span

MONEY = Style("{:,.2f}".format)
TRIAL = " (trial, no real money)"


def find(study: Study) -> Facts:
    """Amounts are in cents. A batch counts once a list has been finished, so no figure is an estimate."""
    found = ((batch, ledger.list_seconds(batch)) for batch in study.batches.order_by("pk"))
    return {"pay": [_paid(batch, seconds) for batch, seconds in found if seconds]}


def _paid(batch: Batch, seconds: list[float]) -> Facts:
    pay, paid = ledger.pay(batch), batch.payments.filter(state=Payment.State.PAID)
    return {
        "platform": batch.platform.label,
        "trial": batch.is_stand_in or "sandbox" in batch.endpoint,
        "currency": batch.currency,
        "reward": batch.reward,
        "lists": len(seconds),
        "rejected": batch.attempts.filter(state=Attempt.State.REJECTED).count(),
        "median_seconds": median(seconds),
        "hourly": pay.hourly if pay else 0,
        "paid": ledger.spent(batch)["paid"],
        "bonuses": paid.filter(kind=Payment.Kind.BONUS).aggregate(sum=Sum("amount", default=0))["sum"],
    }


def sentences(facts: Facts) -> Iterator[str]:
    groups: dict[tuple[str, str, bool, bool], list[Facts]] = {}
    for row in facts["pay"]:
        groups.setdefault((row["platform"], row["currency"], row["trial"], not row["reward"]), []).append(row)
    for (platform, currency, trial, unpaid), rows in groups.items():
        lists = counted(sum(row["lists"] for row in rows), "list")
        start = f"Workers recruited through {platform}{TRIAL * trial} finished {lists} of items"
        yield f"{start}, without a reward." if unpaid else f"{start}{_terms(rows, currency)}."


def _terms(rows: list[Facts], currency: str) -> str:
    def amounts(key: str) -> str:
        cents = [row[key] for row in rows]
        return span(min(cents), max(cents), lambda amount: display(amount, currency))

    bonuses, rejected = (sum(row[key] for row in rows) for key in ("bonuses", "rejected"))
    asides = [f"bonuses added {display(bonuses, currency)} in all"] * bool(bonuses)
    asides += [f"{counted(rejected, 'list was', 'lists were')} rejected"] * bool(rejected)
    return (
        f" for {amounts('reward')} each, which is {amounts('hourly')} an hour at the median time"
        f"{' of each batch' * (len(rows) > 1)}{f'; {listed(asides)}' if asides else ''}"
    )


def sections(facts: Facts) -> Iterator[Section]:
    if not facts["pay"]:
        text = (
            "Vendler has no record of pay. **To be filled in:** how the annotators were recruited and paid."
        )
        yield Section("Pay", text, in_report=False, in_card=True)
        return
    columns = {"Platform": TEXT, "Currency": TEXT, "Lists": COUNT, "Reward": MONEY, "Median minutes": TENTHS}
    columns |= {"Hourly pay": MONEY, "Paid so far": MONEY}
    rows = [
        [
            *(row["platform"] + TRIAL * row["trial"], row["currency"], row["lists"], _major(row["reward"])),
            *(row["median_seconds"] / 60, _major(row["hourly"]), _major(row["paid"])),
        ]
        for row in facts["pay"]
    ]
    yield Section(
        "Pay",
        "A row for each crowd batch. Hourly pay is the reward for a list at the median time from consent "
        "to its end, without bonuses. What was paid includes bonuses, but no platform's fees. Vendler has no "
        "record of what anybody else was paid.",
        Table("pay", "Crowd workers' pay, by batch.", columns, rows),
        in_card=True,
    )


def _major(cents: int) -> Decimal:
    return Decimal(decimal_text(cents))
