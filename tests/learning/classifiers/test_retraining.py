import json
from contextlib import closing
from datetime import timedelta

import psycopg2
import pytest
from django.utils import timezone

from annotation import jobs
from annotation.actions import answers, queue
from annotation.models import Job, Slot
from annotation.protocols import load_protocol
from learning.classifiers import actions, ordering
from learning.classifiers.models import Schedule
from learning.classifiers.schedule import retrain_due, start_training, update_schedule
from tests.support.classifiers import pair, pairs, study_of, unlabelled
from tests.support.services import wait_for
from tests.support.studies import add_member, answer_next, api


def runs():
    return Job.objects.filter(kind="train")


def test_every_n_new_labels_start_one_run_on_the_training_queue(db):
    study = study_of(pairs(29) + unlabelled(pairs(2, start=29)))
    update_schedule(study, every=30)
    jobs.tick()
    assert not runs().exists()
    annotator = add_member(study)
    answer_next(annotator)
    jobs.tick()
    jobs.tick()
    assert runs().get().queue == "training"
    jobs.run_due_jobs("training")
    assert study.versions.get().automatic
    answer_next(annotator)
    jobs.tick()
    assert runs().count() == 1


def test_nothing_starts_while_it_is_off_resting_or_running(db):
    study = study_of(pairs(100))
    later = timezone.now() + timedelta(minutes=1)
    for settings in ({"every": 0}, {"every": 100, "rests_until": later}):
        Schedule.objects.update_or_create(study=study, defaults=settings)
        retrain_due()
    running = Job.objects.create(kind="train", study=study, state="running")
    Schedule.objects.all().delete()
    retrain_due()
    assert list(runs()) == [running]
    running.delete()
    retrain_due()
    assert runs().get().state == "queued"


def test_idle_studies_cost_a_tick_one_query(db, django_assert_num_queries):
    for slug in ("one", "two"):
        start_training(study_of(pairs(2), slug), "rules")
    runs().delete()
    with django_assert_num_queries(1):
        retrain_due()


def test_a_slow_run_earns_a_rest(db, monkeypatch):
    monkeypatch.setattr(actions, "FREE_SECONDS", -10)
    study = study_of(pairs(4))
    start_training(study, "rules")
    jobs.run_due_jobs("training")
    assert Schedule.objects.get().rests_until > timezone.now() + timedelta(seconds=80)


def test_only_a_run_that_nobody_asked_for_is_capped(db, monkeypatch):
    assert actions.affordable_labels(study_of([], "wide", load_protocol("subevent"))) == 2000
    monkeypatch.setattr(actions, "affordable_labels", lambda study: 3)
    study = study_of(pairs(5))
    for by in (None, add_member(study, "manager")):
        start_training(study, "rules", by)
        jobs.run_due_jobs("training")
    assert [version.data["labels"] for version in study.versions.order_by("number")] == [3, 5]


def test_a_job_waits_while_the_command_line_trains(db):
    study = study_of(pairs(4))
    start_training(study, "rules")
    actions.train_version(study, "rules", progress=lambda share, step: jobs.run_due_jobs("training"))
    assert (runs().get().state, study.versions.count()) == ("queued", 1)
    assert "being trained" in runs().get().step


def test_uncertain_items_come_first_even_for_someone_halfway_through(db, monkeypatch):
    monkeypatch.setattr(ordering, "FRONT", 3)
    # Only the third shape has contradictory labels.
    labelled = [pair(number, 3 if number % 8 == 2 else None) for number in range(80)]
    study = study_of(labelled + unlabelled(pairs(24, start=80)))
    annotator = add_member(study)
    answer_next(annotator)
    shuffled = dict(Slot.objects.values_list("pk", "position"))
    actions.train_version(study, "linear")
    assert dict(Slot.objects.values_list("pk", "position")) == shuffled
    update_schedule(study, uncertain_first=True)
    jobs.run_due_jobs("training")
    reply = api(annotator).post("/api/v1/studies/study/next/").json()
    assert reply["item"]["tokens"][1] == "stays"
    assert "probab" not in json.dumps(reply)
    lease = queue.claim(annotator)
    answers.skip(annotator, lease.pk)
    assert queue.claim(annotator).item.tokens[1] == "stays"
    update_schedule(study, uncertain_first=False)
    assert not Slot.objects.filter(state="open", position__lt=0).exists()


@pytest.mark.full_stack
def test_new_answers_lead_to_a_new_version_through_a_real_worker(full_site):
    rows = "".join(
        f"Case {n} was {('fine', 'awful')[n % 2]}.,{n % 2 if n < 98 else ''}\n" for n in range(100)
    )
    (full_site.folder / "items.csv").write_text(f"text,bad\n{rows}")
    (full_site.folder / "own.toml").write_text(
        'name = "own"\ntitle = "Own"\n[[questions]]\nname = "bad"\nkind = "binary"\nprompt = "Is it bad?"\n'
    )
    full_site.run("import", "study", "items.csv", "--protocol", "own.toml")
    token = full_site.run("invite", "study", "ann")["token"]
    full_site.worker()
    full_site.serve()
    database = psycopg2.connect(full_site.env["DATABASE_URL"])
    database.autocommit = True

    def versions():
        with database.cursor() as cursor:
            cursor.execute("SELECT data, scores FROM classifiers_version WHERE serving AND automatic")
            return cursor.fetchall()

    with closing(database), full_site.api(token) as client:
        work = client.post("studies/study/next/").json()
        assert not versions()
        while work:
            answer = {"answers": {"bad": int("awful" in work["item"]["tokens"])}}
            work = client.post(f"leases/{work['lease']}/answer/", json=answer).json()["next"]
        wait_for(versions, 300, "a new version")
        [(data, scores)] = versions()
    assert (data["labels"], scores["questions"][0]["accuracy"]) == (100, 1)
