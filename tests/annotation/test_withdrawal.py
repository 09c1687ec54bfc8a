import io

import pytest

from annotation import jobs
from annotation.actions import answers, queue
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.faults import report_faulty
from annotation.actions.imports import import_files
from annotation.actions.studies import update_study
from annotation.actions.withdrawal import restore_items, withdraw_items
from annotation.errors import Conflict
from annotation.queue.counts import member_progress, study_status
from qc.exports import export
from qc.loop.reporting.report import report
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, planned_study, waiting, work
from tests.support.studies import REQUIRED, add_member, answer_next, api, make_study, signed_in

pytestmark = pytest.mark.django_db


def exported(study, format_name):
    export(study, format_name, out := io.StringIO())
    return out.getvalue()


def report_next(member):
    lease = queue.claim(member)
    report_faulty(member, lease.pk)
    return lease


def test_a_withdrawn_item_counts_nowhere_and_comes_back_whole():
    study = make_study(replicas=2)
    item = answer_next(add_member(study)).item
    before = study_status(study), exported(study, "jsonl")
    assert [withdraw_items(study, [item.pk]) for _ in range(2)] == [1, 0]
    assert study_status(study) == {"items": 2, "judgements": 0, "open_slots": 4}
    assert item.key not in exported(study, "csv")
    assert [restore_items(study, [item.pk]) for _ in range(2)] == [1, 0]
    assert (study_status(study), exported(study, "jsonl")) == before


def test_a_copy_has_the_item_withdrawn_and_can_restore_it(tmp_path):
    study = make_study()
    item = answer_next(add_member(study)).item
    withdraw_items(study, [item.pk])
    (path := tmp_path / "study.jsonl").write_text(exported(study, "jsonl"))
    copy = import_files("copy", [path]).study
    assert study_status(copy) == study_status(study)
    restore_items(copy, copy.items.values_list("pk", flat=True))
    assert study_status(copy) == {"items": 3, "judgements": 1, "open_slots": 2}


def test_work_that_is_brought_back_follows_its_item():
    study = make_study(1)
    judgement = answer_next(member := add_member(study))
    exclusion = exclude(member, "Careless.")
    withdraw_items(study, [judgement.item_id])
    reverse_exclusion(exclusion)
    assert study_status(study) == {"items": 0, "judgements": 0, "open_slots": 0}
    restore_items(study, [judgement.item_id])
    assert study_status(study) == {"items": 1, "judgements": 1, "open_slots": 0}


def test_an_answer_on_screen_is_kept_as_surplus():
    study = make_study(1)
    lease = queue.claim(member := add_member(study))
    withdraw_items(study, [lease.item_id])
    assert answers.answer(member, lease.pk, REQUIRED).standing == "surplus"


def test_the_loop_does_not_wait_for_a_withdrawn_item():
    team = make_team(items=2)
    withdraw_items(team.study, [work(team.annotator)[0].item_id])
    advance(team.study)
    assert len(work(team.inspectors[0])) == 1
    assert team.study.lots.get().phase == "done"


def test_an_item_leaves_the_queue_after_enough_reports_which_are_no_skips():
    study = make_study(1)
    first, second, third = (add_member(study) for _ in range(3))
    lease = report_next(first)
    report_faulty(first, lease.pk)
    queue.revisit_skipped(first)
    assert member_progress(first) == {"answered": 0, "left": 0, "skipped": 0}
    assert waiting(study, "annotation") == 1
    report_next(second)
    assert queue.claim(third) is None
    assert report(study)["faulty"]["share"] == 1
    manager = signed_in(add_member(study, "manager"))
    assert "Restore" in manager.get("/studies/study/items/?show=faulty").text
    manager.post(f"/studies/study/items/{lease.item_id}/use/", {"action": "restore"})
    report_next(first)
    assert answer_next(third).standing == "current"


@pytest.mark.parametrize("needed", [1, 2])
@pytest.mark.parametrize("plan", ["none", "eder"])
def test_a_report_can_be_undone(needed, plan):
    study = planned_study(1, plan=plan)
    study.fault_reports = needed
    study.save()
    client = api(add_member(study))
    advance(study)
    lease = client.post("/api/v1/studies/study/next/").json()["lease"]
    assert client.post(f"/api/v1/leases/{lease}/faulty/").json() == {"next": None}
    [entry] = client.get("/api/v1/studies/study/history/").json()
    assert (entry["faulty"], entry["changeable"]) == (True, True)
    again = client.post(f"/api/v1/leases/{lease}/undo/").json()["lease"]
    client.post(f"/api/v1/leases/{again}/answer/", {"answers": REQUIRED})
    assert study_status(study) == {"items": 1, "judgements": 1, "open_slots": 0}


def test_asking_for_fewer_reports_counts_those_already_made():
    study = make_study(3, fault_reports=3, in_order=True)
    first, second = add_member(study), add_member(study)
    twice = report_next(first).item
    report_next(first)
    report_next(second)
    update_study(study, fault_reports=2)
    jobs.run_due_jobs()
    assert list(study.items.filter(withdrawn="faulty")) == [twice]


def test_neither_a_test_item_nor_an_answered_one_can_be_reported():
    with pytest.raises(Conflict, match="of the test"):
        report_next(add_member(planned_study(gold=2, test_items=2)))
    member = add_member(make_study(slug="other"))
    with pytest.raises(Conflict, match="have answered"):
        report_faulty(member, answer_next(member).lease_id)
