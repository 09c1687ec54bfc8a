from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.corpus import Importable, Intake, Item
from annotation.models.fields import JSONField
from annotation.models.people import Member
from annotation.models.studies import Study


class Level(models.TextChoices):
    SCREENING = "screening"
    ANNOTATION = "annotation"
    CHECK = "check", "Gold making or check"
    INSPECTION = "inspection"
    EXPERT = "expert", "Expert review"
    REWORK = "rework"
    ADJUDICATION = "adjudication"
    AUDIT = "audit"
    FINAL_CHECK = "final_check", "Final check"


# The slots and judgements that count toward an item's quota.
FIRST_ROUND = Q(level=Level.ANNOTATION, round=1)
# The level of the slots in a machine's queue. It is no `Level`, so no quota, stage or count meets them.
MACHINE_QUEUE = "machine"
# The expert's word on an item.
RULINGS = (Level.EXPERT, Level.ADJUDICATION)
# The outcomes of a lease whose item was reported as faulty, whether or not the report still stands.
REPORTED = ("faulty", "dismissed")


class Slot(Importable):
    """One wanted judgement."""

    class State(models.TextChoices):
        HELD = "held"  # Its stage is not released.
        OPEN = "open"
        LEASED = "leased"
        DONE = "done"
        CANCELLED = "cancelled"
        SHELVED = "shelved"  # Kept for a member who is removed, in case they are brought back.

    study = models.ForeignKey(
        Study, models.CASCADE, db_index=False, db_constraint=False, related_name="slots"
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="slots")
    level = models.CharField(max_length=12, choices=Level, default=Level.ANNOTATION)
    stage = models.PositiveSmallIntegerField(default=0)
    round = models.PositiveSmallIntegerField(default=1)
    position = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # Goes to this member alone, even if they have seen the item.
    reserved_for = models.ForeignKey(
        Member, models.CASCADE, null=True, db_index=False, related_name="reserved"
    )
    # Wanted only because the item's first annotations left it open. Agreement leaves its answer out.
    further = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["study", "level", "position"],
                condition=Q(state="open", reserved_for__isnull=True),
                name="open_slots",
            ),
            models.Index(
                fields=["reserved_for", "state", "position"],
                condition=Q(reserved_for__isnull=False),
                name="reserved_slots",
            ),
            models.Index(fields=["study", "level", "state", "stage", "intake"], name="slot_counts"),
        ]

    @property
    def judged_at(self) -> str:
        """The level of the judgement that fills it."""
        return Level.ANNOTATION if self.level == MACHINE_QUEUE else self.level


UNFILLED = (Slot.State.OPEN, Slot.State.LEASED)
# Those, and the slots of stages that are yet to be released.
WAITING = (Slot.State.HELD, *UNFILLED)


class Quota(models.Model):
    """What adaptive replication has decided for an item that its first annotations did not settle."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="quota")
    study = models.ForeignKey(Study, models.CASCADE, related_name="quotas")
    wanted = models.PositiveSmallIntegerField()
    # It has the most annotations that an item may get, and is still open.
    disputed = models.BooleanField(default=False)


class Handover(models.Model):
    """An item that is left to the study's labelling machine, unless it was drawn for people to check."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="handover")
    study = models.ForeignKey(Study, models.CASCADE, related_name="handovers")
    checked = models.BooleanField(default=False)


class Lease(models.Model):
    """A slot in one member's hands. Never deleted."""

    class Outcome(models.TextChoices):
        LIVE = "live"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        EXPIRED = "expired"  # Ran out or was given back, so the member may get the item again.
        FAULTY = "faulty"  # The member reported that the item cannot be answered.
        DISMISSED = "dismissed"  # Such a report, after a manager has restored the item.

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="leases")
    member = models.ForeignKey(Member, models.CASCADE, db_index=False, related_name="leases")
    item = models.ForeignKey(Item, models.CASCADE, db_index=False, related_name="leases")
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.LIVE)
    guidelines_version = models.PositiveIntegerField()
    # Crowd work: its answer stays pending until the platform or the manager confirms the worker's attempt.
    provisional = models.BooleanField(default=False)
    # Set by undo: the judgement that this lease's answer will supersede.
    replaces = models.ForeignKey("Judgement", models.SET_NULL, null=True, related_name="+")
    # Where a machine suggests answers: see `annotation.suggesting`.
    suggestion = JSONField(null=True)
    created = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField()
    ended = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slot"], condition=Q(outcome="live"), name="one_live_lease")
        ]
        indexes = [
            models.Index(fields=["item", "member"], name="leases_of_item"),
            models.Index(fields=["member", "outcome", "ended"], name="leases_of_member"),
            models.Index(fields=["expires"], condition=Q(outcome="live"), name="live_leases"),
            models.Index(fields=["member"], condition=Q(outcome__in=REPORTED), name="fault_reports"),
        ]


# The member gave no answer, and is not offered the item again.
DECLINED = (Lease.Outcome.SKIPPED, Lease.Outcome.FAULTY)


class Exclusion(models.Model):
    """Why a member's judgements were set aside. Reversible."""

    class Kind(models.TextChoices):
        WORK = ""  # A failed audit, or a crowd attempt that fell through.
        IMPORT = "import"
        LABELS = "labels"  # All of the member's imported labels.
        MACHINE = "machine"  # The member was marked as one.

    member = models.ForeignKey(Member, models.CASCADE, related_name="exclusions")
    kind = models.CharField(max_length=10, choices=Kind, blank=True)
    intake = models.ForeignKey(Intake, models.CASCADE, null=True, related_name="exclusions")
    by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField()
    created = models.DateTimeField(default=timezone.now)
    reversed = models.DateTimeField(null=True)


class Judgement(Importable):
    """One member's answers to one item. Only its standing ever changes."""

    class Standing(models.TextChoices):
        CURRENT = "current"
        PENDING = "pending"  # Crowd work that is not yet confirmed, or a ruling not yet concluded.
        SUPERSEDED = "superseded"
        SURPLUS = "surplus"  # Came after its slot was filled; outside quota and statistics.
        EXCLUDED = "excluded", "Set aside"
        WITHDRAWN = "withdrawn"  # Keeps its place, and is current again once its item is restored.
        MACHINE = "machine"  # A machine's. It fills no place, and is outside all figures about people.

    study = models.ForeignKey(
        Study, models.CASCADE, db_index=False, db_constraint=False, related_name="judgements"
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="judgements")
    member = models.ForeignKey(Member, models.CASCADE, db_index=False, related_name="judgements")
    # Imported judgements have none.
    lease = models.OneToOneField(Lease, models.CASCADE, null=True, related_name="judgement")
    level = models.CharField(max_length=12, choices=Level, default=Level.ANNOTATION)
    round = models.PositiveSmallIntegerField(default=1)
    answers = JSONField()
    confidence = JSONField(default=dict)
    notes = JSONField(default=dict)
    seconds = models.FloatField(null=True)
    guidelines_version = models.PositiveIntegerField(null=True)
    created = models.DateTimeField(default=timezone.now)
    supersedes = models.OneToOneField("self", models.SET_NULL, null=True, related_name="successor")
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.CURRENT)
    exclusion = models.ForeignKey(
        Exclusion, models.SET_NULL, null=True, db_index=False, related_name="judgements"
    )
    # It has gone to review or been paid for, so its author can no longer undo it.
    locked = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "member", "level", "round"],
                condition=Q(standing__in=["current", "pending", "withdrawn"]),
                name="one_current_judgement",
            ),
            models.UniqueConstraint(
                fields=["member", "item", "level", "round"],
                condition=Q(standing="machine"),
                name="one_machine_judgement",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "id"], name="judgements_of_study"),
            models.Index(fields=["member", "standing", "level", "intake"], name="judgements_of_member"),
            models.Index(fields=["exclusion"], condition=Q(exclusion__isnull=False), name="set_aside_work"),
        ]

    @property
    def counts(self) -> bool:
        """Whether it fills one of its item's places."""
        return self.standing in COUNTED


CURRENT = Judgement.Standing.CURRENT
# Which of these two a judgement is follows from its item.
CONFIRMED = (CURRENT, Judgement.Standing.WITHDRAWN)
COUNTED = (*CONFIRMED, Judgement.Standing.PENDING)
MACHINE = Judgement.Standing.MACHINE
# A member's word on an item, of which they have one at each level and round.
IN_FORCE = (*COUNTED, MACHINE)


class SetAside(models.Model):
    """What an exclusion took from one judgement, so that reversing it restores just that."""

    exclusion = models.ForeignKey(Exclusion, models.CASCADE, related_name="set_aside")
    judgement = models.ForeignKey(Judgement, models.CASCADE, related_name="+")
    standing = models.CharField(max_length=10, choices=Judgement.Standing)
    # How many judgements its item counted, if that was more than the study asked for.
    quota = models.PositiveIntegerField(null=True)


class Flag(Importable):
    """A comment for the manager about an item."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="flags")
    item = models.ForeignKey(Item, models.CASCADE, related_name="flags")
    member = models.ForeignKey(Member, models.CASCADE, related_name="flags")
    comment = models.TextField()
    resolved = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
