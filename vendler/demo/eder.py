"""An EDeR study that is under way, so that every page has something to show."""

import random

from annotation.models import Lease
from annotation.protocols import Answers, Confidence
from learning.classifiers.schedule import LINEAR, start_training
from vendler.demo import cast, corpus


def prepare(slug: str) -> None:
    study = cast.start_study(slug, "Demo: how two events relate", "eder", replicas=5)
    corpus.import_pairs(study)
    right = corpus.model_answers(study)
    slips = [corpus.model_answers(study, label) for label in ("optional argument", "independent")]
    chance = random.Random(study.seed)

    def decide(lease: Lease) -> tuple[Answers, Confidence]:
        return (right if chance.random() < 0.85 else chance.choice(slips))[lease.item_id], {}

    for number, count in enumerate((40, 34, 26), 1):
        cast.work(cast.simulated(study, number), count, decide)
    start_training(study, LINEAR)
