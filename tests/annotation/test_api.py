import pytest
from rest_framework.test import APIClient

from annotation.actions.studies import edit_guidelines
from annotation.api.auth import CallerRate
from annotation.formats.records import GoldRecord, ItemRecord, JudgementRecord, SentenceRecord
from annotation.models import Flag, Judgement
from tests.support.studies import (
    INDEPENDENT,
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    api,
    make_study,
    sample_item,
)

pytestmark = pytest.mark.django_db

SUBEVENT = {
    "answers": {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [2, 3]},
    "confidence": {"natural_parts": 5, "telic": 4, "dynamic": 4, "situation_duration": 2},
}


@pytest.fixture
def client(annotator):
    return api(annotator)


def claim(client):
    return client.post("/api/v1/studies/study/next/").json()


def act(client, lease, action="answer", **body):
    return client.post(f"/api/v1/leases/{lease['lease']}/{action}/", body)


def test_answers_lead_to_the_next_item_until_there_is_none(client):
    lease, seen = claim(client), []
    while lease:
        seen.append(lease["item"]["tokens"][7])
        lease = act(client, lease, answers=REQUIRED).json()["next"]
    assert sorted(seen) == ["0", "1", "2"]
    assert client.post("/api/v1/studies/study/next/").status_code == 204


def test_the_same_answer_again_returns_the_first_result(client):
    lease = claim(client)
    assert act(client, lease, answers=INDEPENDENT).json() == act(client, lease, answers=INDEPENDENT).json()
    assert Judgement.objects.count() == 1


def test_another_answer_to_a_used_lease_is_a_conflict(client):
    lease = claim(client)
    act(client, lease, answers=REQUIRED)
    assert [act(client, lease, answers=other).status_code for other in (OPTIONAL, {})] == [409, 409]
    assert Judgement.objects.get().answers == REQUIRED


@pytest.mark.parametrize(
    ("given", "question", "reason"),
    [
        ({}, "relation", "required"),
        ({"relation": "sibling"}, "relation", "one of"),
        ({"relation": ["independent"]}, "relation", "one of"),
        ({"relation": "independent"}, "revision", "required"),
        ({"relation": "condition"}, "revision", "required"),
        ({"relation": "independent", "revision": [0, 1, 6]}, "revision", "predicate"),
        ({"relation": "independent", "revision": [5, 8]}, "revision", "No word can be added"),
        ({**REQUIRED, "revision": [5]}, "revision", "not asked"),
    ],
)
def test_a_bad_answer_is_refused_by_question_and_stores_nothing(client, given, question, reason):
    reply = act(client, claim(client), answers=given)
    assert reply.status_code == 400
    assert reason in reply.json()[question][0]
    assert not Judgement.objects.exists()


def test_a_question_name_that_is_not_text_is_refused_like_any_other(client):
    path, body = f"/api/v1/leases/{claim(client)['lease']}/answer/", '{"answers": {"\\ud800": 1}}'
    assert client.post(path, body, content_type="application/json").status_code == 400


def test_uds_answers_are_stored_with_their_confidences():
    client = api(add_member(make_study(protocol="subevent")))
    lease = claim(client)
    assert list(act(client, lease, answers=SUBEVENT["answers"]).json()) == ["natural_parts", "telic"]
    assert act(client, lease, **SUBEVENT).status_code == 200
    assert Judgement.objects.values("answers", "confidence").get() == SUBEVENT


def test_whether_the_suggestion_was_changed_is_recorded(client):
    lease = claim(client)
    suggested = lease["item"]["suggestions"]["revision"]["independent"]["kept"]
    lease = act(client, lease, answers={"relation": "independent", "revision": suggested}).json()["next"]
    act(client, lease, answers={"relation": "independent", "revision": [5]})
    assert [j.notes["suggestion_changed"] for j in Judgement.objects.order_by("pk")] == [False, True]


def test_a_condition_with_a_signal_word_is_revised_by_rule():
    study = make_study(items=0)
    spans = {"predicate1": [1], "predicate2": [4], "event1": [0, 1, 2, 3, 4], "event2": [3, 4]}
    add_items(
        study, [ItemRecord("k", [SentenceRecord("d", 0, ["We", "sail", "unless", "it", "snows"])], spans)]
    )
    client = api(add_member(study))
    act(client, claim(client), answers={"relation": "condition"})
    judgement = Judgement.objects.get()
    assert (judgement.answers["revision"], judgement.notes["revised_by_rule"]) == ([0, 1], True)


def test_a_judgement_names_the_guidelines_that_its_item_was_shown_under(study, client):
    lease = claim(client)
    edit_guidelines(study, "Read **twice**. <script>x</script>")
    act(client, act(client, lease, answers=REQUIRED).json()["next"], answers=REQUIRED)
    assert [j.guidelines_version for j in Judgement.objects.order_by("pk")] == [1, 2]
    html = client.get("/api/v1/studies/study/guidelines/").json()["html"]
    assert "<strong>twice</strong>. &lt;script&gt;" in html


def test_undo_supersedes_the_old_answer_and_keeps_it(client):
    lease = claim(client)
    waiting = act(client, lease, answers=REQUIRED).json()["next"]
    again = act(client, lease, "undo").json()
    assert (again["item"], again["previous"]["answers"]) == (lease["item"], REQUIRED)
    assert Judgement.objects.get().standing == "current"
    assert act(client, again, answers=OPTIONAL).json()["next"] == waiting
    old, new = Judgement.objects.order_by("pk")
    assert (old.standing, old.answers, new.standing, new.supersedes) == (
        "superseded",
        REQUIRED,
        "current",
        old,
    )
    assert [entry["answers"] for entry in client.get("/api/v1/studies/study/history/").json()] == [OPTIONAL]


def test_a_sampled_answer_cannot_be_undone(client):
    lease = claim(client)
    act(client, lease, answers=REQUIRED)
    again = act(client, lease, "undo").json()
    Judgement.objects.update(locked=True)
    assert act(client, again, answers=OPTIONAL).json()["surplus"] is True
    assert act(client, lease, "undo").status_code == 409
    assert Judgement.objects.get(standing="current").answers == REQUIRED


def test_a_flag_sent_twice_is_stored_once(client):
    lease = claim(client)
    assert [act(client, lease, "flag", comment="Odd span").status_code for _ in range(2)] == [204, 204]
    assert Flag.objects.get().comment == "Odd span"


def test_an_item_gives_away_no_label_or_source():
    study = make_study(items=0, replicas=2)
    gold, other = GoldRecord(OPTIONAL, "secret reason"), JudgementRecord("colleague", REQUIRED)
    add_items(study, [sample_item(0, gold=gold, judgements=[other])])
    text = api(add_member(study)).post("/api/v1/studies/study/next/").content.decode()
    assert "baked" in text
    assert not any(word in text for word in ("argument", "secret", "colleague", "ARG0"))


@pytest.mark.parametrize("action", ["answer", "skip", "undo", "flag"])
def test_a_colleagues_lease_does_not_exist(study, client, action):
    colleague = api(add_member(study, "manager"))
    assert act(colleague, claim(client), action, answers=REQUIRED, comment="x").status_code == 404


def test_a_token_opens_one_study_only(client):
    make_study(slug="other")
    assert client.post("/api/v1/studies/other/next/").status_code == 404
    assert (
        APIClient(headers={"Authorization": "Token wrong"}).post("/api/v1/studies/study/next/").status_code
        == 401
    )


@pytest.mark.parametrize(
    ("body", "reason"),
    [("[" * 100_000, "nested too deeply"), (" " * 2**21, "over the limit"), ("{", "JSON parse error")],
    ids=["deep", "large", "broken"],
)
def test_a_malformed_body_is_refused_with_its_cause(client, body, reason):
    reply = client.post(
        f"/api/v1/leases/{claim(client)['lease']}/answer/", body, content_type="application/json"
    )
    assert reply.status_code == 400
    assert reason in reply.json()["detail"]


def test_requests_past_the_rate_are_told_to_wait(client, monkeypatch):
    monkeypatch.setitem(CallerRate.THROTTLE_RATES, "caller", "2/day")
    replies = [client.post("/api/v1/studies/study/next/") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]


@pytest.mark.parametrize("items", [5, 300])
def test_answering_takes_a_fixed_number_of_queries(items, django_assert_num_queries):
    client = api(add_member(make_study(items=items, replicas=3)))
    lease = claim(client)
    for _ in range(3):
        # Four of these stand for the transaction's start and end, and for a savepoint.
        with django_assert_num_queries(19):
            lease = act(client, lease, answers=REQUIRED).json()["next"]
