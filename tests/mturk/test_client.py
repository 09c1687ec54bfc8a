"""The real boto3 client against the stand-in."""

import socket
from datetime import UTC, datetime, timedelta

import botocore.session
import pytest
from botocore.validate import ParamValidator

from annotation.errors import InputError
from crowd.platforms import OutcomeUnknown, Refused, Status, StopBatch, TryLater
from mturk.platform import MTurk
from tests.crowd.stand_ins import bonus, offer
from vendler.demo.stand_ins.serving import Fault

YESTERDAY = timedelta(hours=25)


@pytest.fixture
def api(mturk):
    return MTurk().client()


def submit(mturk, hit_id, worker="AWORKER1"):
    assignment = mturk.accept(mturk.market.hits[hit_id], worker)
    mturk.market.submit({"assignmentId": assignment.id, "code": "x"}, mturk.now())
    return assignment


def test_a_hit_carries_the_escaped_address_and_holds_its_cost(mturk, api):
    hit = mturk.market.hits[
        api.publish(offer(url="https://localhost/?a=1&b=2", countries=["US"], min_approval=95))
    ]
    assert (hit.url, hit.request["Reward"], len(hit.assignments)) == ("https://localhost/?a=1&b=2", "0.29", 3)
    assert [rule["Comparator"] for rule in hit.request["QualificationRequirements"]] == [
        "In",
        "GreaterThanOrEqualTo",
    ]
    assert api.balance() == 50_000 - 3 * (29 + 6)


@pytest.mark.parametrize(
    "changes",
    [{"title": "x" * 129}, {"url": "http://vendler.invalid/"}, {"places": 0}, {"group": "NOSUCHTYPE"}],
)
def test_a_hit_past_a_limit_is_refused(mturk, api, changes):
    with pytest.raises(Refused):
        api.publish(offer(**changes))
    assert not mturk.market.hits


@pytest.mark.parametrize("age", [timedelta(), YESTERDAY], ids=["token remembered", "token forgotten"])
def test_publishing_again_after_a_lost_reply_finds_the_first_hit(mturk, api, age):
    mturk.fail("CreateHIT", Fault.ERROR_AFTER)
    with pytest.raises(OutcomeUnknown):
        api.publish(offer())
    mturk.skew = age
    assert [api.publish(offer(first_sent=datetime.now(UTC) - age))] == list(mturk.market.hits)


@pytest.mark.parametrize(
    ("fault", "error"),
    [(Fault.THROTTLE, TryLater), (Fault.ERROR, OutcomeUnknown), (Fault.SILENCE_AFTER, OutcomeUnknown)],
)
def test_faults_are_sorted_and_boto3_repeats_nothing_by_itself(mturk, monkeypatch, fault, error):
    monkeypatch.setenv("VENDLER_PLATFORM_TIMEOUT", "0.5")
    mturk.fail("GetAccountBalance", fault)
    with pytest.raises(error):
        MTurk().client().balance()
    assert mturk.calls["GetAccountBalance"] == 1


def test_a_refused_connection_means_that_nothing_happened(mturk, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MTURK_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(TryLater, match="cannot be reached"):
            MTurk().client().balance()


@pytest.mark.parametrize("key", ["", "WRONG"])
def test_missing_or_wrong_credentials_stop_the_batch(mturk, monkeypatch, key):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
    with pytest.raises(StopBatch, match="AWS_ACCESS_KEY_ID"):
        MTurk().client().balance()


def test_too_little_money_stops_the_batch(mturk, api):
    mturk.balance = 104
    with pytest.raises(StopBatch, match="too little money"):
        api.publish(offer())


def test_short_pages_are_followed_to_the_end_and_only_submitted_work_is_listed(mturk, api):
    hit = api.publish(offer(places=9))
    done = [submit(mturk, hit, f"AWORKER{n}").id for n in range(6)]
    mturk.accept(mturk.market.hits[hit], "ASTILLWORKING")
    mturk.page_size = 2
    assert [(found.id, found.status) for found in api.submissions(hit)] == [
        (id, Status.SUBMITTED) for id in done
    ]


def test_approving_twice_pays_once_and_approved_work_cannot_be_rejected(mturk, api):
    assignment = submit(mturk, api.publish(offer()))
    api.approve(assignment.id)
    api.approve(assignment.id)
    assert mturk.market.paid == [("AWORKER1", "reward", 29)]
    with pytest.raises(Refused):
        api.reject(assignment.id, "Too late.", "")


def test_a_rejection_is_overturned_only_on_purpose(mturk, api):
    assignment = submit(mturk, api.publish(offer()))
    api.reject(assignment.id, "No answers.", "")
    with pytest.raises(Refused):
        api.approve(assignment.id)
    api.approve(assignment.id, overturn=True)
    assert (assignment.status, assignment.feedback) == ("Approved", "No answers.")


@pytest.mark.parametrize("age", [timedelta(), YESTERDAY], ids=["token remembered", "token forgotten"])
def test_a_repeated_bonus_is_paid_once_and_an_equal_one_is_paid_too(mturk, api, age):
    hit = api.publish(offer())
    sent = bonus(hit, submit(mturk, hit).id, "AWORKER1", first_sent=datetime.now(UTC) - age)
    api.pay_bonus(sent, "first")
    mturk.skew = age
    api.pay_bonus(sent, "first")
    api.pay_bonus(sent, "second")
    assert api.bonuses(sent.submission) == [29, 29]


def test_an_error_does_not_name_the_worker(mturk, api):
    hit = api.publish(offer())
    with pytest.raises(Refused, match=r"\(worker\) did not submit"):
        api.pay_bonus(bonus(hit, submit(mturk, hit).id, "AOTHER"), "first")


def test_extending_is_safe_to_repeat_and_stops_short_of_ten(mturk, api):
    hit = api.publish(offer())
    api.extend(hit, 9)
    api.extend(hit, 9)
    assert len(mturk.market.hits[hit].assignments) == 9
    with pytest.raises(Refused, match="InvalidMaximumAssignmentsIncrease"):
        api.extend(hit, 10)


def test_an_expired_hit_takes_no_new_worker_until_it_reopens(mturk, api):
    hit = mturk.market.hits[api.publish(offer())]
    api.pause(hit.id)
    assert not hit.available(mturk.now())
    api.reopen(hit.id, offer().closes)
    assert len(hit.available(mturk.now())) == 3


def test_a_qualification_type_is_made_once_and_granted_without_email(mturk, api):
    group = api.create_group("Passed")
    assert api.create_group("Passed") == group
    api.add_to_group(group, "AWORKER1")
    assert (mturk.market.holders[group], mturk.market.emails) == ({"AWORKER1"}, [])
    api.remove_from_group(group, "AWORKER1")
    api.remove_from_group(group, "AWORKER1")
    assert not mturk.market.holders[group]


def test_the_stand_in_replies_in_the_shapes_of_the_service_model(mturk, api):
    hit = api.publish(offer(min_approval=95))
    assignment = submit(mturk, hit)
    api.pay_bonus(bonus(hit, assignment.id, "AWORKER1"), "first")
    api.create_group("Passed")
    replies = {
        "ListHITs": mturk.api.list_hits({}),
        "GetAssignment": mturk.api.get_assignment({"AssignmentId": assignment.id}),
        "ListAssignmentsForHIT": mturk.api.list_assignments_for_hit({"HITId": hit}),
        "ListBonusPayments": mturk.api.list_bonus_payments({"HITId": hit}),
        "ListQualificationTypes": mturk.api.list_qualification_types({}),
        "GetAccountBalance": mturk.api.get_account_balance({}),
    }
    model = botocore.session.get_session().get_service_model("mturk")
    for operation, reply in replies.items():
        report = ParamValidator().validate(reply, model.operation_model(operation).output_shape)
        assert report.generate_report() == ""


def test_work_is_handed_back_to_listed_origins_only(mturk):
    query = {"assignmentId": "3A", "hitId": "3H", "workerId": "AW1"}
    assert MTurk().arrival(query | {"turkSubmitTo": mturk.url + "/"}).return_to == mturk.url
    assert MTurk().arrival({"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}) is None
    with pytest.raises(InputError, match="other than MTurk"):
        MTurk().arrival(query | {"turkSubmitTo": mturk.url + "/elsewhere"})
