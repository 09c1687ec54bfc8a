"""Final labels that a model, which never saw them, contradicts."""

import heapq
from collections.abc import Iterable, Iterator

from annotation.models import Level, Study
from learning.classifiers.labels import read_labelled
from learning.classifiers.models import Prediction
from learning.estimators.examples import encode
from learning.estimators.linear import Linear
from learning.estimators.ranker import doubts

MOST_MISTAKES = 2_000
# Below this margin the model hardly prefers its own answer.
LEAST_DOUBT = 0.2


def find_mistakes(study: Study, model: Linear, item_ids: Iterable[int]) -> list[Prediction]:
    """Unsaved, the most doubtful first."""
    return heapq.nlargest(MOST_MISTAKES, _doubted(study, model, item_ids), key=lambda found: found.doubt)


def _doubted(study: Study, model: Linear, item_ids: Iterable[int]) -> Iterator[Prediction]:
    for chunk in read_labelled(study, item_ids):
        answers = {
            pk: item.final.answers
            for pk, item in chunk.items()
            if item.final and item.final.level not in (Level.EXPERT, Level.ADJUDICATION)
        }
        predicted = model.held_out([chunk[pk] for pk in answers])
        labels = encode(study.protocol, list(answers.values()))
        for row, (pk, (doubt, target)) in enumerate(zip(answers, doubts(labels, predicted), strict=True)):
            if doubt >= LEAST_DOUBT:
                probabilities, label = predicted[target][row].round(4).tolist(), int(labels[target][row])
                yield Prediction(
                    item_id=pk, target=target, probabilities=probabilities, label=label, doubt=doubt
                )
