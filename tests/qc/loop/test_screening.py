import pytest

from annotation.actions import people, queue
from annotation.actions.studies import update_study
from annotation.formats.records import GoldRecord
from annotation.models import Gold, Member
from qc.loop import screening
from qc.loop.actions import gold, managing
from qc.loop.reporting.report import report
from qc.loop.scheduling.advance import advance
from tests.support.loop import decisions, planned_study, waiting, work
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, add_items, add_member, api, sample_item

pytestmark = pytest.mark.django_db


def missing(count):
    return lambda turn: OPTIONAL if turn < count else REQUIRED


def status(member):
    return Member.objects.get(pk=member.pk).status


@pytest.mark.parametrize(("misses", "outcome"), [(3, "active"), (4, "candidate")])
def test_exactly_the_pass_mark_passes(misses, outcome):
    candidate = add_member(planned_study(gold=25, test_items=20))
    test = work(candidate, missing(misses), 20)
    assert {judgement.level for judgement in test} == {"screening"}
    assert status(candidate) == outcome
    assert (queue.claim(candidate) is None) == (outcome == "candidate")


def test_those_who_pass_go_through_their_misses_with_the_explanation_before_any_work():
    study = planned_study(gold=4, test_items=4, pass_mark=0.7)
    candidate = add_member(study)
    missed = work(candidate, missing(1), 4)[0]
    lease = api(candidate).post("/api/v1/studies/study/next/").json()
    assert lease["item"]["id"] == missed.item_id
    assert lease["feedback"]["yours"] == OPTIONAL
    assert lease["feedback"]["reference"]["explanation"] == "Because the event needs it."
    assert [judgement.level for judgement in work(candidate)] == ["screening"] + ["annotation"] * 4
    assert waiting(study, "annotation") == 0  # The test's items need no annotation.


def test_training_takes_only_what_the_test_would_have_counted_as_right():
    study = planned_study(0, test_items=1, pass_mark=0)
    add_items(study, [sample_item(1, gold=GoldRecord(INDEPENDENT))])
    candidate, one_word_off = add_member(study), INDEPENDENT | {"revision": [0, 1, 2, 5, 6, 7]}
    work(candidate, one_word_off, 1)
    client, path = api(candidate), f"/api/v1/leases/{queue.claim(candidate).pk}/answer/"
    for wrong, cause in ((one_word_off, "“who”"), (REQUIRED, "not the right answer")):
        reply = client.post(path, {"answers": wrong})
        assert (reply.status_code, candidate.judgements.count()) == (400, 1)
        assert cause in str(reply.json())
    assert client.post(path, {"answers": INDEPENDENT}).status_code == 200


def test_the_report_gives_the_length_of_the_test_as_it_was_taken():
    study = planned_study(gold=2, test_items=50)
    assert "No candidate has finished the test" in report(study)["markdown"]
    work(add_member(study), count=2)
    assert "Candidates answered 2 gold items," in report(study)["markdown"]


def test_everyone_gets_the_same_test():
    study = planned_study(gold=12, test_items=5)
    first, second = ({slot.item_id for slot in add_member(study).reserved.all()} for _ in range(2))
    assert first == second
    assert len(first) == 5


def test_gold_made_in_the_app_starts_the_test_once_there_is_enough():
    study = planned_study(items=6, test_items=2)
    candidate, expert, manager = (add_member(study, role) for role in ("annotator", "expert", "manager"))
    assert gold.ask_panel(study, 3) == 3
    items = [judgement.item_id for judgement in work(expert)]
    assert gold.make_gold(manager, items) == 0  # One opinion is no agreement.
    work(manager, missing(1))
    assert gold.make_gold(manager, items[:2]) == 1
    assert screening.screen(candidate) == "no_test"
    gold.make_gold(manager, items)
    assert set(Gold.objects.values_list("item", flat=True)) == set(items[1:])
    assert queue.claim(candidate).slot.level == "screening"


def test_admitting_by_hand_withdraws_the_test():
    study = planned_study(gold=3, test_items=3)
    candidate = add_member(study)
    people.update_member(candidate, status="active")
    advance(study)
    assert queue.claim(candidate).slot.level == "annotation"


def test_the_uds_plan_keeps_the_top_candidates_once_all_have_finished():
    study = planned_study(gold=4, plan="uds", test_items=4, places=2)
    candidates = [add_member(study) for _ in range(3)]
    work(candidates[0], missing(3))
    work(candidates[1], missing(0))
    assert [status(one) for one in candidates] == ["candidate"] * 3
    work(candidates[2], missing(2))
    assert [status(one) for one in candidates] == ["candidate", "active", "active"]
    assert decisions(candidates[0], "screening") == ["failed"]


def test_the_manager_can_give_out_places_without_waiting():
    study = planned_study(gold=2, plan="uds", test_items=2, places=5)
    quick, _ = add_member(study), add_member(study)
    work(quick)
    assert screening.screen(quick) == "ranked"
    managing.fill_places(study)
    assert screening.screen(quick) == "passed"


def test_a_crowd_worker_is_screened_in_one_call_and_never_shown_gold():
    study = planned_study(gold=4, test_items=4, pass_mark=0.5)
    worker = study.members.create(name="worker", origin="crowd", status="candidate")
    assert [screening.screen(worker), screening.screen(worker)] == ["testing", "testing"]
    assert len(work(worker, missing(1), 4)) == 4
    assert screening.screen(worker) == "passed"
    assert queue.claim(worker).slot.level == "annotation"
    assert not worker.feedback.exists()


def test_switching_the_plan_off_admits_candidates_and_opens_every_item():
    study = planned_study(items=6, gold=2, test_items=2, stages=3)
    candidate = add_member(study)
    advance(study)
    update_study(study, plan="none")
    advance(study)
    assert [judgement.level for judgement in work(candidate)] == ["annotation"] * 8


def test_a_hidden_gold_check_looks_like_any_item():
    study = planned_study(items=12, gold=2, stages=2, gold_checks=0.5)
    study.slots.filter(item__gold__isnull=False).update(state="cancelled")
    annotator = add_member(study)
    advance(study)
    work(annotator, count=2)
    client = api(annotator)
    ordinary = client.post("/api/v1/studies/study/next/").json()
    advance(study)
    reply = client.post(f"/api/v1/leases/{ordinary['lease']}/answer/", {"answers": REQUIRED}).json()
    assert Gold.objects.filter(item=reply["next"]["item"]["id"]).exists()
    assert (reply["next"].keys(), reply["next"]["level"]) == (ordinary.keys(), "annotation")
    assert client.get("/api/v1/studies/study/queues/").json()["waiting"].keys() == {"annotation"}
