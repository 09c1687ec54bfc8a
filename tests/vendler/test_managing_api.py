"""The manager's API, through the client, with jobs run as soon as they are asked about."""

from functools import partial

import httpx
import pandas
import pytest
from django.test import Client as Browser

from annotation import jobs
from annotation.actions import people
from annotation.models import Study, Token
from tests.crowd.paid import Visitor
from tests.support.loop import make_team, work
from tests.support.pilots import PAST, TENSE, counts, vendler
from tests.support.studies import add_member, api, signed_in
from vendler.client import ApiError, Client

pytestmark = pytest.mark.django_db


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setattr("vendler.client.time.sleep", lambda seconds: jobs.run_due_jobs())

    def handle(request):
        target, headers = request.url.raw_path.decode(), {"Authorization": request.headers["Authorization"]}
        kind = request.headers.get("Content-Type", "")
        reply = Browser().generic(request.method, target, request.read(), kind, headers=headers)
        return httpx.Response(reply.status_code, headers=list(reply.items()), content=reply.getvalue())

    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=httpx.MockTransport(handle)))
    return partial(Client, "http://testserver")


@pytest.fixture
def client(connect):
    return connect(vendler("account", "lead", "--token")["token"])


@pytest.fixture
def remote(client, pilot):
    study = client.create_study("Study", pilot.save("tense.toml", TENSE), replicas=2)
    study.import_files(pilot.rows(range(5), {"ann": "past", "bob": lambda n: "past" if n else "future"}))
    return study


def test_lists_are_records_that_pandas_takes(remote):
    items, judgements = pandas.DataFrame(remote.items()), pandas.DataFrame(remote.judgements())
    assert items["final.tense"].count() == 4
    assert items["text"][0] == "Sentence 0 ends here."
    assert judgements["answers.tense"].value_counts().to_dict() == {"past": 9, "future": 1}
    assert pandas.DataFrame(remote.agreement()).set_index("name")["items"]["tense"] == 5
    methods = remote.client.request("GET", "studies/study/statistics/report/methods.txt/").text
    assert methods.strip() == remote.statistics("report")["methods"]


def test_lists_are_paged_at_a_fixed_number_of_queries(client, remote, pilot, django_assert_max_num_queries):
    remote.import_files(pilot.rows(range(1200), {"ann": "past"}))
    with django_assert_max_num_queries(40):
        assert len({item["key"] for item in remote.items()}) == 1200
    page = client.request("GET", "studies/study/judgements/").json()
    assert (len(page["results"]), bool(page["next"])) == (100, True)


def test_a_pilot_is_changed_and_changed_back(remote):
    assert remote.withdraw(q="Sentence 3") == remote.withdraw(remote.items()[0]["key"]) == 1
    assert counts() == (3, 6, 0)
    assert remote.withdraw(show="withdrawn", undo=True) == 2
    route = f"imports/{remote.imports()[0]['id']}/set-aside/"
    remote.call("POST", route)
    assert counts() == (0, 0, 0)
    remote.call("DELETE", route)
    remote.call("POST", f"members/{remote.members()[-1]['id']}/set-aside/")
    assert counts() == (5, 5, 5)
    assert remote.update(replicas=3, aggregation="ridit", paused=True)["aggregation"] == "ridit"
    assert remote.plan("eder", gate=0.8)["settings"]["gate"] == 0.8
    assert remote.call("PUT", "guidelines/text/", text="Look.")["version"] == 2
    assert remote.call("PUT", "protocol/", protocol=TENSE.replace("When", "Now"), version=1)["version"] == 2
    following, copied = remote.copy("Next")
    assert (following.slug, copied["items"]) == ("next", 5)
    remote.archive()
    remote.call("POST", "delete/", name="study")
    jobs.run_due_jobs()
    assert [study["slug"] for study in remote.client.studies()] == ["next"]


def test_a_preview_stores_nothing_until_it_is_accepted(client, remote, pilot):
    assert remote.import_files(pilot.rows(range(5, 15)), preview=True, sample=3)["items"] == 3
    assert counts()[0] == 5
    job = client.listed("studies/study/jobs/")[-1]
    assert remote.call("POST", f"jobs/{job['id']}/accept/")["items"] == 3


@pytest.mark.parametrize(
    ("method", "route", "body", "cause"),
    [
        ("PATCH", "settings/", {"replica": 3}, "replica: There is no such key"),
        ("PATCH", "settings/", {"seed": 3}, "cannot be changed"),
        ("PATCH", "settings/", {"title": "New", "aggregation": "loudest"}, "must be one of"),
        ("PATCH", "plan/", {"plan": "eder", "settings": {"gate": 2}}, "gate"),
        ("PUT", "protocol/", {"protocol": "/etc/passwd"}, "Give a protocol file's text"),
        ("PUT", "protocol/", {"protocol": TENSE.replace("future", "later")}, "Copy the study"),
        ("POST", "items/withdraw/", {"q": ""}, "may not be blank"),
        ("POST", "items/withdraw/", {"keys": ["nope"]}, "No item has the key"),
        ("POST", "members/", {"name": "lead"}, "already a member"),
        ("POST", "delete/", {"name": "study"}, "Only an archived"),
        ("POST", "batches/", {"platform": "link", "reward": "lots"}, "reward"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(remote, method, route, body, cause):
    before = list(Study.objects.values())
    with pytest.raises(ApiError, match=cause):
        remote.call(method, route, **body)
    assert list(Study.objects.values()) == before


def test_a_failed_job_raises_with_its_message(remote, pilot):
    with pytest.raises(ApiError, match=r"line 2.*'soon'"):
        remote.import_files(pilot.rows([9], {"ann": "soon"}))


def test_a_token_for_one_study_reaches_no_other(connect, remote):
    narrow = connect(remote.invite("Kim", "manager")["token"])
    assert narrow.study("study").status()["items"] == 5
    for attempt in (
        narrow.studies,
        lambda: narrow.create_study("X", "eder"),
        lambda: narrow.study("study").copy("X"),
    ):
        with pytest.raises(ApiError, match="takes a personal token"):
            attempt()
    with pytest.raises(ApiError, match="takes a personal token"):
        narrow.request("POST", "tokens/", json={"name": "wider"})


def test_a_personal_token_is_shown_once_stored_hashed_and_revoked(connect, manager):
    page = signed_in(manager)
    secret = page.post("/account/tokens/", {"name": "laptop"}).context["token"]
    assert secret not in str(list(Token.objects.values())) + page.get("/account/").text
    script = connect(secret)
    assert script.request("POST", "studies/study/next/").json()["lease"]
    second = script.request("POST", "tokens/", json={"name": "cluster"}).json()
    assert [token["name"] for token in script.listed("tokens/")] == ["laptop", "cluster"]
    signed_in(add_member(manager.study)).post("/account/tokens/", {"revoke": second["id"]})
    page.post("/account/tokens/", {"revoke": Token.objects.get(name="laptop").pk})
    with pytest.raises(ApiError, match="not valid"):
        script.studies()
    assert connect(second["token"]).studies()


def test_restoring_an_account_ends_its_personal_tokens(study, annotator):
    people.new_personal_token(annotator.user, "old")
    people.restore_account(
        people.find_invitation(people.invite(study, annotator.name).secret), annotator.user
    )
    assert not Token.objects.exists()


def test_answers_that_await_a_blind_review_are_left_out_until_revealed():
    team = make_team(2, inspect=0, audit=1)
    work(team.annotator)
    manager, base = api(team.manager), "/api/v1/studies/study"
    first, _ = items = manager.get(f"{base}/items/").json()["results"]
    assert [(item["hidden"], item["final"]) for item in items] == [(True, None)] * 2
    assert manager.post(f"{base}/items/{first['id']}/reveal/").json()["final"]
    assert sum(bool(one["answers"]) for one in manager.get(f"{base}/judgements/").json()["results"]) == 1


def test_a_batch_is_drafted_launched_and_paid(client, remote):
    remote.update(replicas=3)
    jobs.run_due_jobs()
    batch = remote.call(
        "POST", "batches/", platform="link", currency="USD", reward="1.50", budget=9, list_length=5
    )
    batch = remote.call("PATCH", route := f"batches/{batch['id']}/", title="Tense")
    assert (batch["reward_cents"], batch["total_cents"]) == (150, 450)
    with pytest.raises(ApiError, match="cost has changed"):
        remote.call("POST", f"{route}steer/", step="launch", total_cents=1)
    Visitor(
        remote.call("POST", f"{route}steer/", step="launch", total_cents=450)["link"], worker="Ada"
    ).answer(given=PAST)
    [attempt] = client.listed("studies/study/attempts/")
    remote.call("POST", f"attempts/{attempt['id']}/decide/", decision="approve")
    assert [line["amount_cents"] for line in client.listed("studies/study/payments/")] == [150]
    assert counts() == (5, 15, 0)


def test_outside_labels_are_compared(client, remote, pilot):
    rows = [(item["key"], "even" if number % 2 else "odd") for number, item in enumerate(remote.items())]
    files = {"labels": ("mine.csv", pilot.table("item label", rows).read_bytes())}
    result = client.wait(client.request("POST", "studies/study/statistics/comparison/", files=files).json())
    assert (result["file"], result["items"]) == ("mine.csv", 5)
