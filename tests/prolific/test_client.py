"""The real HTTP client against the stand-in."""

import pytest

from crowd.platforms import OutcomeUnknown, Refused, Status, StopBatch, TryLater
from prolific.platform import Prolific
from tests.crowd.stand_ins import bonus, offer
from vendler.demo.stand_ins.prolific.market import NotPossible
from vendler.demo.stand_ins.serving import Fault

PERSON = "5f" * 12


@pytest.fixture
def api(prolific):
    return Prolific().client()


def submit(prolific, study, participant=PERSON):
    submission = prolific.start(prolific.market.studies[study], participant)
    prolific.market.complete(submission, "C0DE")
    return submission


def test_a_study_is_published_with_cents_and_placeholders_that_prolific_fills(prolific, api):
    submission = submit(prolific, api.publish(offer()))
    study = submission.study
    assert (study.status, study.fields["reward"], submission.status) == ("ACTIVE", 29, "AWAITING REVIEW")
    assert submission.url.endswith(f"/?PROLIFIC_PID={PERSON}&STUDY_ID={study.id}&SESSION_ID={submission.id}")
    assert prolific.balance == 50_000 - 3 * (29 + api.fee(29, 3))


@pytest.mark.parametrize("operation", ["create_study", "move_study"])
def test_publishing_again_after_a_lost_reply_makes_no_second_study(prolific, api, operation):
    prolific.fail(operation, Fault.ERROR_AFTER)
    with pytest.raises(OutcomeUnknown):
        api.publish(offer())
    study = api.publish(offer())
    assert {key: found.status for key, found in prolific.market.studies.items()} == {study: "ACTIVE"}


@pytest.mark.parametrize("changes", [{"allowed_minutes": 8}, {"reward": 19}, {"title": ""}])
def test_a_study_past_a_limit_is_refused(prolific, api, changes):
    with pytest.raises(Refused):
        api.publish(offer(**changes))


def test_pause_start_stop_and_extend_are_safe_to_repeat(prolific, api):
    study = prolific.market.studies[api.publish(offer())]
    for step, status in [
        (api.pause, "PAUSED"),
        (lambda key: api.reopen(key, offer().closes), "ACTIVE"),
        (lambda key: api.extend(key, 5), "ACTIVE"),
        (api.stop, "COMPLETED"),
    ]:
        step(study.id)
        step(study.id)
        assert study.status == status
    assert study.free_places == 5


@pytest.mark.parametrize("count", [0, 21, 100, 101])
def test_every_submission_is_listed_whatever_the_page_boundary(prolific, api, count):
    study = api.publish(offer(places=101))
    ids = [submit(prolific, study, f"p{n}").id for n in range(count)]
    assert [found.id for found in api.submissions(study)] == ids


def test_work_is_approved_only_once_submitted_and_paid_once(prolific, api):
    study = prolific.market.studies[api.publish(offer())]
    submission = prolific.start(study, PERSON)
    assert [found.status for found in api.submissions(study.id)] == [Status.WORKING]
    with pytest.raises(Refused, match=r"\(id\) is ACTIVE"):
        api.approve(submission.id)
    prolific.market.complete(submission, "NOCODE")
    api.approve(submission.id)
    api.approve(submission.id)
    assert prolific.market.paid == [(PERSON, "reward", 29)]


def test_a_rejection_needs_a_long_reason_and_a_return_can_be_asked_for(prolific, api):
    submission = submit(prolific, api.publish(offer()))
    with pytest.raises(Refused, match="100 characters"):
        api.reject(submission.id, "x" * 99, "NO_DATA")
    api.request_return(submission.id, "No answers arrived.")
    api.reject(submission.id, "x" * 100, "NO_DATA")
    assert (submission.status, submission.return_reasons) == ("REJECTED", ["No answers arrived."])


def test_a_bonus_goes_out_in_major_units_and_each_call_pays(prolific, api):
    study = api.publish(offer())
    sent = bonus(study, submit(prolific, study).id, PERSON)
    reference, fee = api.prepare_bonus(sent)
    assert (fee, api.bonuses(sent.submission)) == (10, [])
    api.pay_bonus(sent, reference)
    api.pay_bonus(sent, reference)
    assert api.bonuses(sent.submission) == [29, 29]


@pytest.mark.parametrize(
    ("fault", "error"),
    [(Fault.THROTTLE, TryLater), (Fault.ERROR, OutcomeUnknown), (Fault.SILENCE_AFTER, OutcomeUnknown)],
)
def test_faults_are_sorted_and_nothing_is_repeated(prolific, monkeypatch, fault, error):
    monkeypatch.setenv("VENDLER_PLATFORM_TIMEOUT", "0.5")
    prolific.fail("cost", fault)
    with pytest.raises(error):
        Prolific().client().fee(29, 3)
    assert prolific.calls["cost"] == 1


@pytest.mark.parametrize("token", ["", "wrong", "wröng"])
def test_missing_or_wrong_credentials_stop_the_batch(prolific, monkeypatch, token):
    monkeypatch.setenv("PROLIFIC_API_TOKEN", token)
    with pytest.raises(StopBatch, match="PROLIFIC_API_TOKEN"):
        Prolific().client().fee(29, 3)


def test_too_little_money_stops_the_batch(prolific, api):
    prolific.balance = 100
    with pytest.raises(StopBatch, match="too little money"):
        api.publish(offer())


def test_a_study_for_a_group_admits_its_members_only(prolific, api):
    group = api.create_group("Passed")
    for participant in (PERSON, "gone"):
        api.add_to_group(group, participant)
    api.remove_from_group(group, "gone")
    study = api.publish(offer(group=group))
    assert submit(prolific, study).participant == PERSON
    with pytest.raises(NotPossible, match="not eligible"):
        submit(prolific, study, "gone")


def test_a_full_study_awaits_review_and_a_rejection_pauses_it_until_it_is_started(prolific, api):
    submission = submit(prolific, api.publish(offer(places=1)))
    study = submission.study
    assert study.status == "AWAITING REVIEW"
    api.reject(submission.id, "x" * 100, "NO_DATA")
    assert study.status == "PAUSED"
    api.reopen(study.id, offer().closes)
    submit(prolific, study.id, "next")
    api.stop(study.id)
    assert study.status == "COMPLETED"
