from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Q, Subquery


def note_earlier_exclusions(apps: Any, schema_editor: Any) -> None:
    """Here, since only an attempt tells whether an excluded judgement was pending or current."""
    SetAside = apps.get_model("annotation", "SetAside")
    confirmed = ["submitted", "approved"]
    listed = apps.get_model("crowd", "Attempt").slots.through.objects.exclude(attempt__state__in=confirmed)
    pending = set(listed.values_list("slot", "attempt__worker__member"))
    excluded = apps.get_model("annotation", "Judgement")._base_manager.filter(
        standing="excluded", exclusion__isnull=False
    )
    # What each item counted when the exclusion was made.
    then = excluded.model._base_manager.filter(
        item=OuterRef("item"), level="annotation", round=1, created__lte=OuterRef("exclusion__created")
    ).filter(Q(standing__in=["current", "pending"]) | Q(exclusion__created__gte=OuterRef("exclusion__created")))
    rows = excluded.annotate(counted=Subquery(then.values("item").annotate(n=Count("pk")).values("n")))
    SetAside.objects.bulk_create(
        (
            SetAside(
                judgement_id=pk,
                exclusion_id=exclusion,
                standing="pending" if (slot, member) in pending else "current",
                quota=counted if counted and counted > replicas else None,
            )
            for pk, exclusion, slot, member, counted, replicas in rows.values_list(
                "pk", "exclusion", "lease__slot", "member", "counted", "study__replicas"
            )
        ),
        batch_size=2000,
    )


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_restore_what_was_there"), ("crowd", "0002_given_ids_and_list_counts")]

    operations = [migrations.RunPython(note_earlier_exclusions, migrations.RunPython.noop)]
