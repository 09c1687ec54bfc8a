"""Which items a model is asked about or shown as examples, and what it sees of them."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation.actions.answers import complete_answers
from annotation.api.payloads import item_payload
from annotation.context import context_of
from annotation.errors import InvalidAnswer
from annotation.models import Item, Member, Study
from annotation.models.corpus import IN_USE
from annotation.protocols import Protocol
from annotation.protocols.schema import CONFIDENCES
from annotation.queue.eligibility import unanswered_by
from learning.prelabelling.models import Failure, Run
from learning.prelabelling.prompt import Shown

SENTENCES = ("sentence", "second_sentence")
# How many gold items the examples are chosen among.
MOST_CANDIDATES = 500
Example = tuple[Item, dict[str, Any]]


def shown(protocol: Protocol, item: Item) -> Shown:
    """Just what an annotator is sent, which holds no gold and nobody's label."""
    context = context_of(item, protocol.context) if protocol.context else {}
    return item_payload(protocol, item) | {"context": context}


def unanswered(study: Study, machine: Member | None) -> QuerySet[Item]:
    return unanswered_by(machine) if machine else Item.objects.filter(IN_USE, study=study)


def to_ask(study: Study, machine: Member | None, examples: Collection[int]) -> QuerySet[Item]:
    """A machine is never asked about an item that any of its runs showed it, so none of those is scored."""
    earlier = Run.objects.filter(study=study, machine=machine, judgements__gt=0)
    seen = {*examples, *chain.from_iterable(earlier.values_list("examples", flat=True))}
    return unanswered(study, machine).exclude(pk__in=seen)


def in_order(items: QuerySet[Item], study: Study, name: str) -> QuerySet[Item]:
    """Those that have failed before come last, so that they cannot keep a run from the others."""
    failures = Failure.objects.filter(item=OuterRef("pk"), run__study=study, run__name=name)
    return items.order_by(Exists(failures), _spread(study))


def _spread(study: Study) -> Any:
    """Fibonacci hashing: the first few items, however few, lie evenly over the corpus."""
    return (F("pk") + study.seed % 2**20) * 2654435761 % 2**32


def choose_examples(study: Study, machine: Member | None, count: int, kept: Sequence[int]) -> list[Example]:
    """Up to `count` gold items that the machine has not answered, each with the reply that it should get.

    Those in `kept` come first, so that new gold does not change a prompt. The others take turns by their
    first answer, so that a few examples show each label.
    """
    if not count:
        return []
    gold = unanswered(study, machine).filter(gold__isnull=False).select_related("gold", *SENTENCES)
    by_id = gold.in_bulk(kept)
    chosen = _with_replies(study.protocol, [by_id[pk] for pk in kept if pk in by_id])
    if len(chosen) < count:
        others = gold.exclude(pk__in=kept).order_by(_spread(study))[:MOST_CANDIDATES]
        first, groups = study.protocol.questions[0], dict[Any, list[Example]]()
        for item, reply in _with_replies(study.protocol, list(others)):
            answer = reply["answers"][first.name]
            groups.setdefault(answer if first.rules.is_single else bool(answer), []).append((item, reply))
        chosen += filter(None, chain.from_iterable(zip_longest(*groups.values())))
    return chosen[:count]


def _with_replies(protocol: Protocol, items: Sequence[Item]) -> list[Example]:
    """Imported gold may lack a part, and would teach a reply that fails the checks."""
    examples = []
    for item in items:
        gold = item.gold.answers
        sure = {q.name: max(CONFIDENCES) for q in protocol.questions if q.confidence and q.name in gold}
        try:
            answers, confidence, _ = complete_answers(protocol, item, gold, sure)
        except InvalidAnswer:
            continue
        examples.append((item, {"answers": answers} | ({"confidence": confidence} if confidence else {})))
    return examples
