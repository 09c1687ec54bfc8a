from typing import TypeVar

from django.db import models
from django.utils import timezone

from annotation.models.fields import JSONField
from annotation.models.people import Member
from annotation.models.studies import Study
from annotation.sql.fragments import PUBLISHED

M = TypeVar("M", bound=models.Model)

# The items that are not withdrawn.
IN_USE = models.Q(withdrawn="")


class Intake(models.Model):
    """One import. It stores its rows in many short transactions, and they all appear when it is done."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="intakes")
    files = JSONField(default=list)
    items = models.PositiveIntegerField(default=0)
    # How many of those are withdrawn just now.
    withdrawn = models.PositiveIntegerField(default=0)
    # The items of its files that the study had already.
    repeated = models.PositiveIntegerField(default=0)
    # It left some items of its files out, though not their sentences.
    sampled = models.BooleanField(default=False)
    judgements = models.PositiveIntegerField(default=0)
    done = models.BooleanField(default=False)
    abandoned = models.BooleanField(default=False)
    touched = models.DateTimeField(default=timezone.now)
    # All that it brought is out of the study: see `annotation.actions.setting_aside`.
    set_aside = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study"], condition=models.Q(done=False), name="one_import_at_once"
            )
        ]


class PublishedManager(models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(PUBLISHED)


class Importable(models.Model):
    """`objects` hides the rows of an unfinished import; `stored` has them all."""

    # PostgreSQL checks a foreign key with a query for each row, so two that follow from others go unchecked:
    # this one, which an import looks up in each transaction, and the study of a row that has a parent.
    intake = models.ForeignKey(
        Intake, models.CASCADE, null=True, db_index=False, db_constraint=False, related_name="+"
    )

    objects = PublishedManager()
    stored = models.Manager()  # noqa: DJ012

    class Meta:
        abstract = True


class Document(Importable):
    study = models.ForeignKey(Study, models.CASCADE, db_index=False, related_name="documents")
    name = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_document_per_name")]


class Sentence(Importable):
    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="sentences")
    position = models.BigIntegerField()
    name = models.TextField(blank=True)
    split = models.TextField(blank=True)
    genre = models.TextField(blank=True)
    tokens = JSONField()
    # Indices of tokens that no space follows.
    glued = JSONField(default=list)
    # The tokens in lower case, for searching.
    text = models.TextField()
    # The source's own columns, to write the corpus back.
    source = JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["document", "position"], name="one_sentence_per_place")
        ]


class Item(Importable):
    """What one question sheet is about. It can be withdrawn, and is otherwise never changed."""

    class Withdrawn(models.TextChoices):
        FAULTY = "faulty", "Reported as faulty"  # And no manager has looked at it yet.
        MANAGER = "manager", "Withdrawn"
        IMPORT = "import", "Set aside with its import"

    study = models.ForeignKey(
        Study, models.CASCADE, db_index=False, db_constraint=False, related_name="items"
    )
    key = models.CharField(max_length=400)
    sentence = models.ForeignKey(Sentence, models.CASCADE, related_name="items")
    second_sentence = models.ForeignKey(Sentence, models.CASCADE, null=True, db_index=False, related_name="+")
    # Sorted indices into the tokens of both sentences, by span name.
    spans = JSONField()
    # What the source says of the item. Never sent to annotators.
    meta = JSONField(default=dict)
    # Why it is out of the study. Empty while it is in use.
    withdrawn = models.CharField(max_length=10, choices=Withdrawn, blank=True, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_item_per_key")]
        indexes = [
            models.Index(fields=["study", "id"], name="items_of_study"),
            models.Index(fields=["study", "withdrawn"], condition=~IN_USE, name="withdrawn_items"),
            models.Index(
                fields=["second_sentence"],
                condition=models.Q(second_sentence__isnull=False),
                name="items_of_second_sentence",
            ),
        ]

    @property
    def sentences(self) -> list[Sentence]:
        return [self.sentence, self.second_sentence] if self.second_sentence else [self.sentence]

    @property
    def tokens(self) -> list[str]:
        return [token for sentence in self.sentences for token in sentence.tokens]

    @property
    def glued(self) -> list[int]:
        later = self.second_sentence.glued if self.second_sentence else []
        offset = len(self.sentence.tokens)
        return [i for i in self.sentence.glued if i < offset - 1] + [offset + i for i in later]


class Repeat(models.Model):
    """A later import had the item too, and so keeps it in the study if the first is set aside."""

    intake = models.ForeignKey(Intake, models.CASCADE, db_constraint=False, related_name="repeats")
    item = models.ForeignKey(Item, models.CASCADE, related_name="repeats")


class Gold(Importable):
    """An item's known answer."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="gold")
    answers = JSONField()
    explanation = models.TextField(blank=True)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")


class ShelvedGold(models.Model):
    """A gold answer whose import is set aside. It leaves its table, so that no query can take it for gold."""

    intake = models.ForeignKey(Intake, models.CASCADE, related_name="shelved_gold")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    answers = JSONField()
    explanation = models.TextField(blank=True)
