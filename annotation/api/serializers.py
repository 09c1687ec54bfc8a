"""Request bodies, and the shapes of replies for the OpenAPI schema."""

from rest_framework import serializers as s


class AnswerRequest(s.Serializer):
    answers = s.DictField(help_text="By question name. Leave out questions that are not asked.")
    confidence = s.DictField(required=False, help_text="By question name, from 1 to 5.")
    seconds = s.FloatField(required=False, min_value=0, max_value=1e7, help_text="Default: the lease's age.")
    explanation = s.CharField(required=False, allow_blank=True, max_length=2000)
    provisional = s.BooleanField(
        required=False, help_text="An expert review or adjudication then counts only once it is concluded."
    )


class FlagRequest(s.Serializer):
    comment = s.CharField(max_length=2000)


class Item(s.Serializer):
    id = s.IntegerField()
    tokens = s.ListField(child=s.CharField())
    glued = s.ListField(child=s.IntegerField(), help_text="Tokens that no space follows.")
    direction = s.CharField(help_text="ltr or rtl: the way that most of its letters run.")
    starts = s.ListField(child=s.IntegerField(), help_text="The first token of each sentence.")
    spans = s.DictField(child=s.ListField(child=s.IntegerField()))
    suggestions = s.DictField(help_text="Suggested revisions, by question and by the answer that opens it.")
    joined = s.ListField(
        required=False,
        help_text="Tokens that are written as one word: the first, the one after the last, the word.",
    )
    columns = s.ListField(
        required=False, help_text="The header and cell of each column that the protocol shows."
    )


class Sentence(s.Serializer):
    tokens = s.ListField(child=s.CharField())
    glued = s.ListField(child=s.IntegerField())
    direction = s.CharField()
    joined = s.ListField()


class Context(s.Serializer):
    before = Sentence(many=True)
    between = Sentence(many=True, help_text="Where the item's two sentences are not neighbours.")
    after = Sentence(many=True)


class Lease(s.Serializer):
    lease = s.IntegerField()
    level = s.CharField()
    guidelines = s.IntegerField(help_text="The version that the answer will be recorded under.")
    item = Item()
    context = Context(required=False, help_text="Where the protocol shows some by default.")  # type: ignore[assignment]
    previous = s.DictField(required=False, help_text="After an undo: the earlier answers and confidence.")
    suggestion = s.DictField(required=False, help_text="A machine's `answers`, where the manager shows them.")
    feedback = s.DictField(required=False, help_text="With rework: what the reviewers answered, and why.")


class Next(s.Serializer):
    next = Lease(allow_null=True)


class Answered(Next):
    judgement = s.IntegerField()
    surplus = s.BooleanField(help_text="The answer is kept, but came too late to count.")
    standing = s.CharField(
        help_text="As it is now: current, pending, superseded, surplus, excluded, withdrawn or machine."
    )


class Progress(s.Serializer):
    answered = s.IntegerField()
    left = s.IntegerField(help_text="Counted up to 10,000.")
    skipped = s.IntegerField()
    paused = s.BooleanField()


class HistoryEntry(s.Serializer):
    lease = s.IntegerField()
    item = Item()
    answers = s.DictField(allow_null=True, help_text="Null for an item that you skipped or reported.")
    faulty = s.BooleanField(help_text="You reported it as faulty.")
    changeable = s.BooleanField()


class HistoryQuery(s.Serializer):
    offset = s.IntegerField(default=0, min_value=0, max_value=10**9)


class Guidelines(s.Serializer):
    version = s.IntegerField()
    html = s.CharField(allow_blank=True)


class StudyDescription(s.Serializer):
    slug = s.CharField()
    title = s.CharField()
    role = s.CharField()
    protocol = s.DictField()


class Status(s.Serializer):
    items = s.IntegerField()
    judgements = s.IntegerField()
    open_slots = s.IntegerField()
