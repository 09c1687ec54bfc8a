import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from annotation.errors import InputError
from qc.stats.aggregation import METHODS, by_dawid_skene, by_majority, by_ridit, label_rows
from qc.stats.collecting import table_of
from qc.stats.comparison import compare, features, leave_one_out
from qc.stats.dawid_skene import dawid_skene
from qc.stats.scales import Scale
from qc.stats.table import Responses


def responses(values, ridits=None, level="nominal", size=2):
    """From an item by annotator matrix."""
    values = np.array(values)
    item, annotator = np.indices(values.shape).reshape(2, -1)
    ridits = np.broadcast_to(np.nan if ridits is None else ridits, values.shape)
    return Responses(Scale("q", tuple(range(size)), level), item, annotator, values.ravel(), ridits.ravel())


def test_a_split_vote_is_a_tie_in_either_order():
    labels = by_majority(responses([[0, 1], [1, 0], [1, 1]]))
    assert labels.tied.tolist() == [True, True, False]
    assert (labels.value[2], labels.probability.tolist()) == (1, [0.5, 0.5, 1])


def test_a_tie_has_no_value_in_the_table_of_labels():
    rows = list(label_rows(table_of([("x", "ann", "q", "A"), ("x", "bob", "q", "B")])))
    assert rows[1] == ("x", "q", "majority", None, 0.5, 1)


def test_one_sure_person_outweighs_two_unsure_ones():
    labels = by_ridit(responses([[1, 0, 0]], [0.9, 0.1, 0.2]))
    assert (labels.value[0], labels.probability[0]) == (1, pytest.approx(0.75))


def test_ordered_answers_take_the_value_nearest_their_weighted_mean():
    labels = by_ridit(responses([[0, 4], [0, 2]], [0.25, 0.75], "ordinal", 5))
    assert (labels.value[0], labels.tied.tolist()) == (3, [False, True])


@pytest.mark.parametrize("method", METHODS.values())
def test_a_lone_answer_stands(method):
    assert method(responses([[0]] * 20 + [[1]])).value.tolist() == [0] * 20 + [1]


@pytest.fixture(scope="module")
def crowd():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 20_000, p=[0.5, 0.3, 0.2])
    good, guessing = np.eye(3) * 0.85 + 0.05, np.full((3, 3), 1 / 3)
    swapping = np.array([[0.9, 0.05, 0.05], [0.05, 0.15, 0.8], [0.05, 0.05, 0.9]])
    matrices = np.array([good, good, guessing, guessing, swapping])
    values = (rng.random((5, len(truth), 1)) > matrices[:, truth].cumsum(axis=2)).sum(axis=2).T
    return responses(values, size=3), truth, matrices


def test_dawid_skene_recovers_each_annotators_confusion_matrix(crowd):
    answers, _, matrices = crowd
    model = dawid_skene(answers)
    np.testing.assert_allclose(model.confusion, matrices, atol=0.04)
    np.testing.assert_allclose(model.prior, [0.5, 0.3, 0.2], atol=0.03)


def test_dawid_skene_beats_the_majority_with_calibrated_probabilities(crowd):
    answers, truth, _ = crowd
    labels = by_dawid_skene(answers)
    accuracy = (labels.value == truth).mean()
    assert accuracy > (by_majority(answers).value == truth).mean() + 0.05
    assert labels.probability.mean() == pytest.approx(accuracy, abs=0.02)


def test_smoothing_keeps_one_answer_from_making_somebody_perfect():
    assert 0.5 < dawid_skene(responses([[0, 0], [1, 1]])).confusion.max() < 0.9


def test_features_are_weighted_means_and_zero_where_nothing_was_asked():
    assert features(responses([[1, 0]], [0.75, 0.25]), items=2).tolist() == [[0.5], [0]]


def test_the_short_cuts_give_the_predictions_of_plain_leave_one_out():
    rng = np.random.default_rng(0)
    points = np.tile(rng.normal(size=(30, 2)), (2, 1))[:50]
    truth = np.digitize(points[:, 0] + rng.normal(size=50), [-0.5, 0.5])
    plain = cross_val_predict(SVC(kernel="linear"), points, truth, cv=LeaveOneOut())
    assert (plain != SVC(kernel="linear").fit(points, truth).predict(points)).any()
    assert leave_one_out(points, truth).tolist() == plain.tolist()


def test_outside_labels_are_predicted_from_the_answers():
    table = table_of((item, who, "telic", item % 2) for item in range(10) for who in "ab")
    labels = {item: ["state", "Event"][item % 2] for item in range(9)} | {9: "STATE", 99: "event"}
    result = compare(table, labels)
    assert (result["micro_f1"], result["baseline"], result["items"], result["unmatched"]) == (0.9, 0.6, 10, 1)
    assert result["confusion"] == [[4, 0], [1, 5]]
    assert result["alpha"] == pytest.approx(1 - 19 / 99)


@pytest.mark.parametrize(
    ("labels", "cause"), [({"x": "a"}, "found 0"), (dict.fromkeys(range(5), "a"), "found 1")]
)
def test_labels_that_cannot_be_predicted_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        compare(table_of((item, "ann", "q", item % 2) for item in range(5)), labels)
