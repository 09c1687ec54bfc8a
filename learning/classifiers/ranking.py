"""The ranker for guided inspection."""

from collections.abc import Iterable

from annotation.formats.records import ItemRecord
from annotation.models import Judgement, Study
from annotation.sql import bulk
from learning.classifiers.labels import latest_ids, read_items
from learning.estimators.examples import Examples
from learning.estimators.linear import Fitter
from learning.estimators.ranker import chances_wrong
from qc.final_labels import final_label

# How many recent items the model and the annotators' records come from.
CONTEXT = 5_000


def rank(study: Study, judgement_ids: Iterable[int]) -> dict[int, float]:
    """The chance that each judgement is wrong.

    It fits a model of its own: a stored version is out of date, and may have learnt from gold answers.
    """
    protocol = study.protocol
    chances: dict[int, float] = {}
    context = _without_gold(study, latest_ids(study, CONTEXT, gold=False))
    examples = Examples.of(protocol, list(context.values()))
    if not examples or not examples.labels:
        return {}
    model = Fitter(examples).fit(tuned=False)
    for chunk in bulk.chunks(judgement_ids, CONTEXT):
        rows = Judgement.objects.filter(study=study, pk__in=chunk)
        wanted = list(rows.values_list("pk", "item", "item__key", "member__pseudonym", "level", "round"))
        items = [*(context | _without_gold(study, {row[1] for row in wanted} - context.keys())).values()]
        found = {
            (item.key, judgement.annotator, judgement.level, judgement.round): chance
            for item, judgement, chance in chances_wrong(protocol, items, model.held_out(items))
        }
        chances |= {row[0]: found.get(row[2:], 0.0) for row in wanted}
    return chances


def _without_gold(study: Study, item_ids: Iterable[int]) -> dict[int, ItemRecord]:
    items = {pk: item for chunk in read_items(study, item_ids) for pk, item in chunk.items()}
    for item in items.values():
        item.gold = None
        item.final = final_label(study.protocol, item)
    return items
