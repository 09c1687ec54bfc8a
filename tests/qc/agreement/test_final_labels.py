import random

import pytest
from django.db.models import Value
from django.db.models.functions import Concat

from annotation import jobs, summaries
from annotation.formats.records import ItemRecord
from annotation.protocols import cells
from qc.agreement.actions import choose_aggregation
from qc.agreement.tables import study_table
from qc.exports import labelled_records
from qc.stats.aggregation import METHODS
from qc.weighing import weigher
from tests.support.agreement import answered_study, judged, two_good_and_a_contrary

pytestmark = pytest.mark.django_db


def items_of(study, **options):
    return [record for record in labelled_records(study, **options) if isinstance(record, ItemRecord)]


def noisy_subevents():
    chance = random.Random(0)

    def judgement(person, truth):
        lower = min(max(truth * 4 + chance.choice([-1, 0, 0, 1]), 0), 11)
        telic = truth if chance.random() < 0.9 - person / 10 else 1 - truth
        answers = {"natural_parts": 0, "telic": telic, "dynamic": 1, "situation_duration": [lower, lower + 2]}
        return judged(f"person-{person}", answers, chance.randint(1, 5))

    return [[judgement(person, n % 2) for person in chance.sample(range(5), 2 + n % 3)] for n in range(60)]


@pytest.mark.parametrize("method", METHODS)
def test_final_labels_are_those_of_the_statistics_for_the_whole_table(method):
    study = answered_study(noisy_subevents(), "subevent")
    choose_aggregation(study, method)
    study.members.update(name=Concat(Value("Dr "), "name"))
    finals = {item.key: item.final for item in items_of(study, names=True)}
    table = study_table(study)
    labels = METHODS[method](table.questions["telic"])
    for item, value, probability, tied in zip(*vars(labels).values(), strict=True):
        final = finals[table.items[item]]
        assert ("telic" in final.ties) == tied
        if not tied:
            assert final.answers["telic"] == table.questions["telic"].scale.values[value]
            assert final.probability["telic"] == pytest.approx(probability, abs=1e-4)
    for final in finals.values():
        bounds = [c.value for c in cells(study.protocol, final.answers) if c.question.kind == "range"]
        assert bounds == sorted(bounds)


def test_a_duration_takes_the_weighted_mean_of_each_bound():
    def lasting(person, bounds, confidence):
        answers = {"natural_parts": 0, "telic": 0, "dynamic": 0, "situation_duration": bounds}
        return judged(person, answers, confidence)

    first = [lasting("ann", [0, 4], 1), lasting("bob", [4, 8], 5)]
    second = [lasting("ann", [0, 4], 5), lasting("bob", [4, 8], 1)]
    study = answered_study([first, second], "subevent", aggregation="ridit")
    assert [item.final.answers["situation_duration"] for item in items_of(study)] == [[3, 7], [1, 5]]


def test_exports_get_each_judgements_ridits_from_current_ratings_only():
    yes = {"distributive": 1}
    study = answered_study(
        [
            [judged("ann", yes, 2)],
            [judged("ann", {"distributive": 0}, 5, standing="superseded"), judged("ann", yes, 4)],
        ]
    )
    ridits = [item.judgements[-1].ridits for item in items_of(study, ridits=True)]
    assert ridits == [{"distributive": 0.25}, {"distributive": 0.75}]


def test_a_large_study_is_fitted_by_a_job_and_votes_meanwhile(monkeypatch, django_assert_num_queries):
    recipe = summaries.recipes["annotator-weights"]
    monkeypatch.setitem(summaries.recipes, "annotator-weights", summaries.Recipe(recipe.path, 0))
    study = answered_study(two_good_and_a_contrary())
    item, question = items_of(study)[0], study.protocol.questions[0]
    choose_aggregation(study, "dawid-skene")
    assert weigher(study)(item, question, item.judgements) == [(0, 2 / 3), (1, 1 / 3)]
    jobs.run_due_jobs()
    with django_assert_num_queries(3):
        assert dict(weigher(study)(item, question, item.judgements))[0] > 0.9
