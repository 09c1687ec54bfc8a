from collections import Counter

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation import jobs
from annotation.actions import queue
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.studies import update_study
from annotation.errors import InputError
from annotation.models import Job
from qc.exports import labelled_records
from qc.loop import replication
from qc.loop.models import Loop
from qc.loop.reporting.report import report
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, waiting, work
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, add_member, answer_next, api, make_study

pytestmark = pytest.mark.django_db
CONDITION = INDEPENDENT | {"relation": "condition"}


def adaptive(items=6, people=5, **settings):
    study = make_study(items, **{"certainty": 0.9, "replicas": 4} | settings)
    return study, [add_member(study) for _ in range(people)]


def answer_all(people, first_item):
    """Everyone agrees, but on the first item each gives their own of these answers."""
    for member, odd in zip(people, first_item, strict=False):
        while lease := queue.claim(member):
            answer_next(member, odd if lease.item.key == "item-0" else REQUIRED)


def given(study):
    return Counter(study.judgements.filter(standing="current").values_list("item__key", flat=True))


def run_jobs():
    replication.tick()
    Job.objects.update(due=timezone.now())
    jobs.run_due_jobs()


def test_only_an_open_item_gets_more_and_those_answers_are_marked():
    study, people = adaptive()
    answer_all(people, [REQUIRED, OPTIONAL, REQUIRED, REQUIRED, REQUIRED])
    assert given(study).pop("item-0") > 2
    assert {count for key, count in given(study).items() if key != "item-0"} == {2}
    marked = study.judgements.filter(notes__has_key="further")
    assert Counter(marked.values_list("item__key", flat=True)) == {"item-0": given(study)["item-0"] - 2}


def test_the_job_asks_for_more_before_anyone_runs_out_and_then_rests():
    study, people = adaptive(items=1)
    answer_next(people[0])
    answer_next(people[1], OPTIONAL)
    assert waiting(study, "annotation") == 0
    for _ in range(3):
        run_jobs()
    assert waiting(study, "annotation") == 1
    replication.tick()
    assert not Job.objects.filter(state="queued").exists()


def test_an_item_that_stays_open_is_disputed_until_an_expert_has_ruled():
    study, people = adaptive()
    answer_all(people, [REQUIRED, OPTIONAL, INDEPENDENT, CONDITION, REQUIRED])
    assert given(study)["item-0"] == 4
    finals = {r.key: r.final for r in labelled_records(study) if hasattr(r, "key")}
    assert [key for key, final in finals.items() if final.notes.get("disputed")] == ["item-0"]
    assert "1 item is disputed" in report(study)["markdown"]
    expert = add_member(study, "expert")
    run_jobs()
    advance(study)
    assert [(j.level, j.item.key) for j in work(expert)] == [("adjudication", "item-0")]
    assert not replication.disputed(study).exists()


def test_certainty_covers_the_question_that_an_answer_opens():
    _, people = adaptive(items=1)
    answer_next(people[0], INDEPENDENT)
    answer_next(people[1], INDEPENDENT | {"revision": [5]})
    assert queue.claim(people[2])


def test_nobody_loses_the_item_in_their_hands_when_the_bar_is_lowered():
    study, people = adaptive(items=1)
    answer_next(people[0])
    answer_next(people[1], OPTIONAL)
    queue.claim(people[2])
    update_study(study, certainty=0.1)
    run_jobs()
    assert answer_next(people[2]).standing == "current"


def test_a_first_answer_that_is_set_aside_is_replaced_by_a_first_answer_and_can_come_back():
    study, people = adaptive(items=1)
    for member, answer in zip(people, [OPTIONAL, REQUIRED, REQUIRED], strict=False):
        answer_next(member, answer)
    exclusion = exclude(people[0], "Careless.")
    assert list(study.slots.filter(state="open").values_list("further", flat=True)) == [False]
    run_jobs()
    reverse_exclusion(exclusion)
    assert given(study) == {"item-0": 3}


def test_turning_it_off_asks_for_the_full_number_and_on_again_for_the_least():
    study, _ = adaptive()
    counts = []
    for certainty in (None, 0.9):
        update_study(study, certainty=certainty)
        run_jobs()
        counts.append(waiting(study, "annotation"))
    assert counts == [24, 12]


@pytest.mark.parametrize("settings", [{"certainty": 95}, {"certainty": float("nan")}, {"replicas": 1}])
def test_a_rule_that_cannot_work_is_refused(settings):
    study, _ = adaptive(items=0, people=0)
    with pytest.raises(InputError, match="certain"):
        update_study(study, **settings)


def test_the_plan_does_not_end_while_an_item_is_open():
    team = make_team(items=1, replicas=3, inspect=0)
    update_study(team.study, certainty=0.9)
    run_jobs()
    second, third = add_member(team.study), add_member(team.study)
    answer_next(team.annotator)
    answer_next(second, OPTIONAL)
    advance(team.study)
    assert not Loop.objects.get(study=team.study).ended
    assert len(work(third)) == 1


def test_an_answer_costs_no_more_queries_than_under_a_fixed_quota():
    counts = []
    for slug, certainty in (("fixed", None), ("adaptive", 0.9)):
        client = api(add_member(make_study(slug=slug, replicas=3, certainty=certainty)))
        lease = client.post(f"/api/v1/studies/{slug}/next/").json()["lease"]
        with CaptureQueriesContext(connection) as queries:
            assert client.post(f"/api/v1/leases/{lease}/answer/", {"answers": REQUIRED}).json()["next"]
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_small_team_hands_an_open_item_to_the_expert():
    team = make_team(items=1, replicas=7, inspect=0)
    update_study(team.study, certainty=0.999)
    run_jobs()
    second = add_member(team.study)
    answer_next(team.annotator)
    answer_next(second)
    advance(team.study)
    assert not Loop.objects.get(study=team.study).ended
    assert [judgement.level for judgement in work(team.expert)] == ["adjudication"]
    assert waiting(team.study, "annotation") == 0


@pytest.mark.parametrize("change", [{"replicas": 5}, {"replicas": 5, "certainty": None}])
@pytest.mark.parametrize("begun", [False, True])
def test_an_item_that_is_open_again_leaves_the_expert_unless_the_ruling_has_begun(change, begun):
    study, people = adaptive(items=1)
    answer_all(people, [REQUIRED, OPTIONAL, INDEPENDENT, CONDITION])
    expert = add_member(study, "expert")
    run_jobs()
    advance(study)
    assert waiting(study, "adjudication") == 1
    if begun:
        queue.claim(expert)
    update_study(study, **change)
    run_jobs()
    advance(study)
    assert (waiting(study, "adjudication"), study.referrals.count()) == (begun, begun)


def test_a_higher_maximum_gives_work_before_the_job_has_run():
    study, people = adaptive(items=1)
    answer_all(people, [REQUIRED, OPTIONAL, INDEPENDENT, CONDITION])
    assert not queue.claim(people[4])
    update_study(study, replicas=5)
    people[4].study.refresh_from_db()
    assert queue.claim(people[4])
