import numpy as np

from annotation.formats.records import JudgementRecord
from annotation.protocols import load_protocol
from learning.estimators.ranker import chances_wrong
from learning.estimators.settings import LABELS
from tests.support.classifiers import EDER, pair, pairs
from tests.support.studies import sample_item


def chances(items, predicted, protocol=EDER):
    found = chances_wrong(protocol, items, predicted)
    return {(item.key, judgement.annotator): chance for item, judgement, chance in found}


def test_an_answer_that_the_model_contradicts_is_more_suspect():
    found = chances(pairs(2, wrong=[1]), {"relation": np.eye(4)[:2] * 0.96 + 0.01})
    assert found["pair-0", "ann"] < 0.05 < 0.5 < found["pair-1", "ann"]


def test_a_person_whom_reviewers_overruled_is_more_suspect_elsewhere():
    items = [pair(n, n % 4 if n % 2 else 1, "careful" if n % 2 else "hasty") for n in range(42)]
    for number, item in enumerate(items[:40]):
        item.judgements.append(
            JudgementRecord("inspector", {"relation": LABELS[number % 4]}, level="inspection")
        )
    found = chances(items, {"relation": np.full((42, 4), 0.25)})
    assert found["pair-40", "hasty"] > 2 * found["pair-41", "careful"]


def test_confidence_counts_relative_to_the_persons_own_use_of_the_scale():
    protocol = load_protocol("event-entity")
    items = [sample_item(number, protocol) for number in range(4)]
    for item, name, rating in zip(items, ["bold", "bold", "shy", "shy"], [5, 3, 3, 1], strict=True):
        item.judgements = [JudgementRecord(name, {"distributive": 1}, {"distributive": rating})]
    found = list(chances(items, {"distributive": np.full((4, 2), 0.5)}, protocol).values())
    assert found[0] == found[2] < found[1] == found[3]


def test_judgements_that_do_not_count_are_left_out():
    items = pairs(2)
    items[0].judgements[0].standing = "excluded"
    assert list(chances(items, {"relation": np.full((2, 4), 0.25)})) == [("pair-1", "ann")]
