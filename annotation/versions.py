"""A study's version, by which stored figures know whether they are current.

Every write that a figure may rest on changes it: an answer by adding a judgement, and anything else through
`count_write`, which `lock_study` calls. So answers never wait for one another at the study's row.
"""

from django.db.models import F, Sum

from annotation.models import Judgement, Member, Study


def version(study: Study) -> str:
    row = Study.objects.filter(pk=study.pk)
    [counts] = row.values_list("changes", "writes").annotate(Sum("members__writes"))
    # Not the last id alone: on PostgreSQL, an answer with a lower id can commit after one with a higher.
    latest = Judgement.stored.filter(study=study).order_by("-pk")[:1000].aggregate(ids=Sum("pk"))["ids"]
    return ":".join(str(number or 0) for number in (*counts, latest))


def count_write(writer: Study | Member) -> None:
    """Raise the version. It locks the study's or the member's row until the transaction ends."""
    type(writer).objects.filter(pk=writer.pk).update(writes=F("writes") + 1)
