"""A study's version, by which stored figures know whether they are current.

It rises with every write that a figure may rest on, because every such write takes one of two locks:
`lock_study`, or a member's lock through `lock_lease`. Members count their own writes, so that their answers
never wait for one another at the study's row.
"""

from django.db.models import F, Max, Sum

from annotation.models import Judgement, Member, Study


def version(study: Study) -> str:
    row = Study.objects.filter(pk=study.pk)
    [counts] = row.values_list("changes", "writes").annotate(Sum("members__writes"))
    # For scripts that add judgements through the models, past the actions.
    last = Judgement.stored.filter(study=study).aggregate(last=Max("pk"))["last"]
    return ":".join(str(number or 0) for number in (*counts, last))


def count_write(writer: Study | Member) -> None:
    """Raise the version. It locks the study's or the member's row until the transaction ends."""
    type(writer).objects.filter(pk=writer.pk).update(writes=F("writes") + 1)
