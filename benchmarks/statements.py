"""Processor time of each piece of raw SQL, beside the queryset that would do its work. On SQLite.

python -m benchmarks.statements
"""

import os
import tempfile
import time
from collections.abc import Callable
from statistics import median

import django

Call = Callable[[], object]
TURNS, CALLS = 5, 200


def pairs() -> dict[str, tuple[Call, Call]]:
    from django.db.models import Exists, OuterRef
    from django.utils import timezone

    from annotation.actions import people, queue
    from annotation.models import Intake, Item, Job, Judgement, Lease, Member, Slot, Token
    from annotation.queue.eligibility import reserved_slots, unseen_slots
    from annotation.sql import bulk, running
    from annotation.sql import statements as s
    from tests.support.studies import add_member, make_study

    study = make_study(2000, replicas=3)
    member = add_member(study)
    people.new_token(member)
    lease, digest, now = queue.claim(member), Token.objects.get().digest, timezone.now()
    me, ids = {"member": member.pk}, list(study.items.values_list("pk", flat=True)[:500])
    place = {"item": lease.item_id, "level": "annotation", "round": 1, **me}
    leases = Lease.objects.filter(pk=lease.pk)
    unfinished = Intake.objects.filter(done=False)
    slot = {"study_id": study.pk, "item_id": ids[0], "position": 0, "state": "cancelled"}
    return {
        "MEMBER_OF_TOKEN": (
            lambda: s.MEMBER_OF_TOKEN.first(digest=digest),
            lambda: Token.objects.select_related("member__study").filter(digest=digest).first(),
        ),
        "MEMBER_OF_LEASE": (
            lambda: s.MEMBER_OF_LEASE.first(lease=lease.pk, user=member.user_id),
            lambda: (
                Member.objects.select_related("study").filter(leases=lease.pk, user=member.user_id).first()
            ),
        ),
        "LOCK_MEMBER": (lambda: s.LOCK_MEMBER.first(**me), lambda: Member.objects.get(pk=member.pk)),
        "LOCK_LEASE": (
            lambda: s.LOCK_LEASE.first(lease=lease.pk, **me),
            lambda: Lease.objects.select_related("slot").get(pk=lease.pk, **me),
        ),
        "HELD_LEASE": (
            lambda: s.HELD_LEASE.first(**me),
            lambda: Lease.objects.filter(**me, outcome="live", replaces=None).order_by("created").first(),
        ),
        "RESERVED_SLOT": (
            lambda: s.RESERVED_SLOT.first(**me),
            lambda: reserved_slots(member).order_by("position").first(),
        ),
        "OPEN_SLOT": (
            lambda: s.OPEN_SLOT.first(**me, study=study.pk, level="annotation", cursor=0),
            lambda: unseen_slots(member, "annotation").filter(position__gt=0).order_by("position").first(),
        ),
        "COUNTED_JUDGEMENT": (
            lambda: s.COUNTED_JUDGEMENT.first(**place),
            lambda: Judgement.stored.filter(**place, standing__in=["current", "pending"]).exists(),
        ),
        "ITEM": (
            lambda: s.load_item(ids[0]),
            lambda: Item.stored.select_related("sentence", "second_sentence").get(pk=ids[0]),
        ),
        "WAITING_JOB": (
            lambda: s.WAITING_JOB.first(key="advance:1"),
            lambda: Job.objects.filter(key="advance:1", state="queued").exists(),
        ),
        "MOVE_SLOT": (
            lambda: running.change(s.MOVE_SLOT, slot=lease.slot_id, state="leased", to="leased"),
            lambda: Slot.stored.filter(pk=lease.slot_id, state="leased").update(state="leased"),
        ),
        "MOVE_CURSORS": (
            lambda: running.change(s.MOVE_CURSORS, cursors="{}", **me),
            lambda: Member.objects.filter(pk=member.pk).update(cursors={}),
        ),
        "CLOSE_LEASE": (
            lambda: running.change(s.CLOSE_LEASE, lease=0, now=now),
            lambda: leases.filter(pk=0).update(outcome="answered", ended=now),
        ),
        "save_new": (lambda: running.save_new(Slot(**slot)), lambda: Slot(**slot).save()),
        "PUBLISHED": (
            lambda: Item.objects.filter(pk=ids[0]).exists(),
            lambda: Item.stored.filter(~Exists(unfinished.filter(pk=OuterRef("intake"))), pk=ids[0]).exists(),
        ),
        "bulk.ids, 500": (
            lambda: Item.stored.filter(pk__in=bulk.ids(ids)).count(),
            lambda: Item.stored.filter(pk__in=ids).count(),
        ),
        "bulk.fetch, 500 rows": (
            lambda: bulk.fetch(Lease.objects.values_list("created", "slot__study__items__spans")[:500]),
            lambda: list(Lease.objects.values_list("created", "slot__study__items__spans")[:500]),
        ),
        "bulk.append, 100 rows": (
            lambda: bulk.append(Slot, ["item_id"], [(ids[0],)] * 100, **slot),
            lambda: Slot.stored.bulk_create([Slot(**slot) for _ in range(100)]),
        ),
    }


def microseconds(call: Call) -> float:
    began = time.process_time()
    for _ in range(CALLS):
        call()
    return (time.process_time() - began) / CALLS * 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(VENDLER_DATA=folder, DATABASE_URL="", DJANGO_SETTINGS_MODULE="vendler.settings")
        django.setup()
        from django.core.management import call_command
        from django.db import transaction

        call_command("migrate", verbosity=0)
        for name, calls in pairs().items():
            with transaction.atomic():
                turns = [list(map(microseconds, calls)) for _ in range(TURNS)]
            raw, orm = map(median, zip(*turns, strict=True))
            ratios = sorted(slow / quick for quick, slow in turns)
            spread = f"{median(ratios):.1f} times ({ratios[0]:.1f} to {ratios[-1]:.1f})"
            print(f"{name}: {raw:.0f} against {orm:.0f} µs, {spread}")


if __name__ == "__main__":
    main()
