import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError, NotFound, VendlerError
from annotation.formats.records import FinalLabel
from annotation.protocols import load_protocol
from benchmarks.classifiers import plain_baseline, read_examples
from learning.estimators import training
from learning.estimators.examples import Examples
from learning.estimators.features import pair_features
from learning.estimators.linear import Fitter
from learning.estimators.measures import evaluate
from learning.estimators.splits import folds_of
from tests.shared import shared
from tests.support.classifiers import EDER, noise, pair, pairs
from tests.support.studies import sample_item


@pytest.fixture(scope="module")
def trained():
    return training.train("linear", Examples.of(EDER, pairs(60)))


def test_it_learns_a_pattern_and_is_sure_of_it(trained):
    assert trained.scores["four_way"]["accuracy"] == 1
    assert trained.scores["four_way"]["beats_majority"]
    unseen = trained.model.probabilities(pairs(4, start=1000))["relation"]
    assert np.diag(unseen).min() > 0.9


def test_the_learning_curve_ends_at_the_reported_accuracy(trained):
    [question] = trained.scores["questions"]
    sizes = [point["labels"] for point in question["curve"]]
    assert sizes == sorted(sizes)
    assert question["curve"][-1] == {"labels": 48, "accuracy": question["accuracy"]}


def test_random_labels_are_no_better_than_the_majority_and_get_modest_probabilities():
    trained = training.train("linear", Examples.of(EDER, noise(200)))
    assert not trained.scores["four_way"]["beats_majority"]
    assert trained.held_out["relation"].max(1).mean() < 0.4


def test_a_held_out_prediction_owes_nothing_to_the_labels_of_its_fold():
    items = pairs(60, wrong=range(0, 60, 7))
    held = folds_of(items, "document") == 0
    changed = [pair(n, 3 - n % 4) if held[n] else item for n, item in enumerate(items)]
    before, after = (
        Fitter(Examples.of(EDER, one)).fit().held_out(items)["relation"] for one in (items, changed)
    )
    np.testing.assert_array_equal(before[held], after[held])
    assert not np.allclose(before[~held], after[~held], atol=0.01)


def test_folds_keep_documents_together_and_never_move():
    folds = Examples.of(EDER, pairs(200)).folds
    assert (folds[::2] == folds[1::2]).all()
    # Stored versions depend on these.
    assert folds[:12:2].tolist() == [0, 1, 1, 1, 4, 4]


def test_a_single_document_is_split_by_sentence():
    items = pairs(60) + pairs(60)
    for item in items:
        item.sentences[0].document = "the only one"
    examples = Examples.of(EDER, items)
    assert (examples.unit, len(set(examples.folds))) == ("sentence", 5)
    assert (examples.folds[:60] == examples.folds[60:]).all()


@pytest.mark.parametrize(
    ("items", "cause"), [(pairs(5), "needs 20 or more final labels"), ([pair(0)] * 30, "too few sentences")]
)
def test_too_little_data_is_refused(items, cause):
    with pytest.raises(InputError, match=cause):
        training.train("linear", Examples.of(EDER, items))


def test_one_label_throughout_gives_a_model_that_repeats_it():
    scores = training.train("linear", Examples.of(EDER, [pair(n, 0) for n in range(30)])).scores
    assert (scores["binary"]["accuracy"], scores["binary"]["roc_auc"]) == (1, None)
    json.dumps(scores, allow_nan=False)


def test_other_protocols_get_a_model_for_each_question_that_was_asked():
    protocol, chance, items = load_protocol("subevent"), random.Random(0), []
    for number in range(120):
        item = sample_item(number, protocol)
        item.sentences[0].tokens[5] = ("popped", "owns")[number % 2]
        answers = {"natural_parts": 0, "telic": chance.randrange(2), "dynamic": 1 - number % 2}
        item.final = FinalLabel(answers | {"situation_duration": [number % 2, 8]}, "annotation")
        items.append(item)
    examples = Examples.of(protocol, items)
    questions = training.train("linear", examples).scores["questions"]
    assert {question["name"]: question["beats_majority"] for question in questions} == {
        "natural_parts": False,
        "telic": False,
        "dynamic": True,
        "situation_duration_lbound": True,
        "situation_duration_ubound": False,
    }
    with pytest.raises(InputError, match="Only the eder protocol"):
        training.train("rules", examples)


@given(
    st.data(),
    st.lists(st.sampled_from(["if", "who", "to", "left", ",", "that", "X"]), min_size=1, max_size=9),
)
def test_any_pair_of_spans_has_features_even_without_roles(data, tokens):
    item, index = pair(0), st.integers(0, len(tokens) - 1)
    item.sentences[0].tokens, item.meta = tokens, {}
    for number in "12":
        verb = data.draw(index)
        item.spans[f"predicate{number}"] = [verb]
        item.spans[f"event{number}"] = sorted({verb} | data.draw(st.sets(index)))
    assert all(0 <= value <= 4 for value in pair_features(item).values())


def test_a_stored_model_predicts_the_same_and_holds_no_pickle(trained, tmp_path):
    training.save(trained.model, tmp_path)
    items = noise(20, start=500)
    np.testing.assert_array_equal(
        training.load(tmp_path, EDER).held_out(items)["relation"], trained.model.held_out(items)["relation"]
    )
    np.savez(tmp_path / "linear.npz", np.array([{"an": "object"}]))
    with pytest.raises(NotFound, match="missing or damaged"):
        training.load(tmp_path, EDER)


def test_the_first_stored_format_still_opens(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 1, "kind": "linear"}')
    stored = {"unit": "document", "vocabulary": ["role=ARGM-PRP"], "targets": ["relation"]}
    (tmp_path / "linear.json").write_text(json.dumps(stored))
    np.savez(tmp_path / "linear.npz", np.array([[[0, 9, 0, 0], [1, 0, 0, 0]]] * 6, np.float32))
    assert training.load(tmp_path, EDER).probabilities(pairs(2))["relation"].argmax(1).tolist() == [0, 1]
    (tmp_path / "model.json").write_text('{"format": 2}')
    with pytest.raises(VendlerError, match="later release"):
        training.load(tmp_path, EDER)


def test_on_the_released_data_linear_is_level_with_the_baseline_and_rules_match_the_paper():
    examples = read_examples(shared("eder/dev.json"))
    ours = evaluate(examples, Fitter(examples).fit().held_out(examples.items))
    plain = evaluate(examples, {"relation": plain_baseline(examples)})
    assert ours["binary"]["accuracy"] >= max(0.788, plain["binary"]["accuracy"] - 0.005)
    assert ours["three_way"]["accuracy"] >= max(0.65, plain["three_way"]["accuracy"])
    assert ours["binary"]["calibration_error"] < 0.03
    # The paper's Table 3, on the test split, has 34.93%.
    assert training.train("rules", examples).scores["binary"]["recall"] == pytest.approx(0.35, abs=0.01)
