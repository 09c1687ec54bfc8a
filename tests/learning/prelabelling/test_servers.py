"""What a server can do to a run, and what is kept of its address and key."""

import json
import logging
import threading
from base64 import b64encode

import pytest
from django.apps import apps

from annotation import jobs
from annotation.errors import Conflict, InputError
from annotation.models import Job, Judgement
from learning.prelabelling import actions, running
from learning.prelabelling.models import Failure, Run
from learning.prelabelling.options import Options
from tests.support.model_server import GOOD, KEY, Raw, error, says
from tests.support.services import free_port
from tests.support.studies import REQUIRED, make_study

pytestmark = pytest.mark.django_db


def run(study, **options):
    return actions.run_now(study, Options("m", **{"retries": 0} | options))


def causes():
    return dict(Failure.objects.values_list("item__key", "cause"))


def everything_stored():
    models = [*apps.get_app_config("prelabelling").get_models(), Job, Judgement]
    return str([list(model.objects.values()) for model in models])


def test_each_bad_reply_is_counted_with_its_cause_and_only_those_are_asked_again(server):
    bad = [
        ("invalid", lambda: says({"relation": "cause"})),
        ("invalid", lambda: says({"relation": "independent", "revision": [0, 1]})),
        ("invalid", lambda: says('{"\\ud800\\u0000": 1}')),
        ("unreadable", lambda: says("It is a required argument.\0")),
        ("unreadable", lambda: says("")),
        ("truncated", lambda: says('{"answers": {"rel', "length")),
        ("server", lambda: error(500)),
        ("server", lambda: error(400, "Too long for the context.")),
        ("server", lambda: Raw(200, "<html>")),
        ("server", lambda: Raw(200, '{"choices": []}')),
        ("server", lambda: Raw(200, GOOD.body[:20], missing=50)),
    ]
    study = make_study(len(bad) + 4)
    server.reply = lambda request: bad[request.number][1]() if request.number < len(bad) else GOOD
    first = run(study, concurrency=16)
    assert (first.state, first.judgements, first.failed) == ("done", 4, len(bad))
    assert causes() == {f"item-{number}": cause for number, (cause, _) in enumerate(bad)}
    assert list(study.judgements.values_list("answers", flat=True)) == [REQUIRED] * 4

    server.reply, server.requests = lambda request: GOOD, []
    assert run(study).judgements == len(bad)
    assert server.numbers == list(range(len(bad)))


def test_a_reply_that_does_not_come_is_a_timeout(server):
    study = make_study(2)
    run(study, limit=1)
    server.reply = lambda request: server.hang()
    assert run(study, timeout=0.1).state == "done"
    assert list(causes().values()) == ["timeout"]


def test_a_rate_limit_that_one_request_at_a_time_meets_stops_the_run(server):
    server.reply = lambda request: error(429, "Slow down.")
    assert "in a row. HTTP 429: Slow down." in run(make_study(30)).error


@pytest.mark.parametrize("status", [429, 503])
def test_passing_trouble_is_retried(server, status):
    server.reply = lambda request: error(status) if server.numbers.count(request.number) < 3 else GOOD
    done = run(make_study(3), retries=2)
    assert (done.judgements, done.failed, done.structured) == (3, 0, True)


def test_requests_go_out_together(server):
    together = threading.Barrier(3, timeout=10)
    server.reply = lambda request: (together.wait(), GOOD)[1]
    assert run(make_study(6), concurrency=3).judgements == 6


def test_a_lasting_rate_limit_slows_the_run_and_fails_no_item(server):
    together = threading.Barrier(4, timeout=10)
    server.reply = lambda request: (together.wait(), error(429))[1] if len(server.requests) <= 4 else GOOD
    done = run(make_study(4))
    assert (done.judgements, done.failed) == (4, 0)


@pytest.mark.parametrize("refusal", [error(400), error(422), error(500, "Unknown response_format")])
def test_a_server_that_refuses_the_schema_is_asked_without(server, refusal):
    server.reply = lambda request: refusal if "response_format" in request.body else GOOD
    done = run(make_study(3), concurrency=1)
    assert (done.judgements, done.structured) == (3, False)
    assert ["response_format" in request.body for request in server.requests] == [True, False, False, False]


def test_one_refused_item_does_not_cost_the_others_their_schema(server):
    def refuse_the_first(request):
        return error(400, input=request.body) if request.number == server.requests[0].number else GOOD

    server.reply = refuse_the_first
    done = run(make_study(3), concurrency=1)
    assert (done.judgements, done.failed, done.structured) == (2, 1, True)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, f"Incorrect key {KEY[:9]}"), "refused the key"),
        (error(400, "API key not valid."), "refused the key"),
        (error(404, "Not here."), "has no model 'm'"),
        (error(400, "The model `m` does not exist"), "has no model 'm'"),
        (error(429, code="insufficient_quota"), "out of credit"),
        (error(400, "'temperature' does not support 0"), "refuses the temperature"),
        (Raw(307, "", {"Location": "/elsewhere"}), "redirects"),
    ],
)
def test_what_every_item_would_meet_stops_the_run_and_leaves_nothing(server, reply, message):
    study = make_study(30)
    server.reply = lambda request: reply
    stopped = run(study, concurrency=2)
    assert (stopped.state, stopped.failed) == ("stopped", 0)
    assert message in stopped.error
    assert KEY[:9] not in stopped.error
    assert len(set(server.numbers)) <= 2
    assert {request.path for request in server.requests} == {"/v1/chat/completions"}
    assert not study.members.exists()
    assert not Run.objects.exists()


def test_a_dead_server_stops_the_run(study, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{free_port()}/v1")
    stopped = run(study)
    assert (stopped.state, stopped.failed) == ("stopped", 0)
    assert "cannot be reached" in stopped.error


@pytest.mark.parametrize(("good", "patience"), [(0, running.PATIENCE_AT_FIRST), (1, running.PATIENCE)])
def test_a_server_that_only_errs_stops_the_run_even_across_slices(server, monkeypatch, good, patience):
    monkeypatch.setattr(running, "SLICE_SECONDS", 0)
    server.reply = lambda request: GOOD if len(server.requests) <= good else error(500, "Out of memory.")
    started = actions.start(make_study(30), Options("m", retries=0, concurrency=1))
    while jobs.run_due_jobs("training"):
        pass
    started.job.refresh_from_db()
    assert started.job.error.endswith(f"{patience} requests in a row. HTTP 500: Out of memory.")
    assert len(server.requests) == good + patience


def test_items_that_are_always_refused_do_not_keep_a_run_from_ending(server):
    study = make_study(9)
    run(study, limit=1)
    server.reply = lambda request: error(400, "Too long.")
    runs = [run(study, concurrency=1) for _ in range(2)]
    assert [(one.state, one.failed) for one in runs] == [("stopped", 5), ("done", 8)]


def test_with_no_address_nothing_starts_even_with_a_key(study, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(running, "connect", lambda *args: pytest.fail("A client was made."))
    for begin in (actions.run_now, actions.start):
        with pytest.raises(Conflict, match="OPENAI_BASE_URL"):
            begin(study, Options("m"))
    assert not Run.objects.exists()


def test_a_worker_with_no_address_sends_nothing(study, server, monkeypatch):
    started = actions.start(study, Options("m"))
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr(running, "connect", lambda *args: pytest.fail("A client was made."))
    jobs.run_due_jobs("training")
    started.refresh_from_db()
    assert "No model server is set" in started.error


@pytest.mark.parametrize(
    "address", ["127.0.0.1:1/secret", "ftp://secret@127.0.0.1", "http://127.0.0.1:secret", "http://[secret"]
)
def test_a_malformed_address_is_refused_without_being_quoted(monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    with pytest.raises(InputError, match="OPENAI_BASE_URL") as refusal:
        actions.destination()
    assert "secret" not in str(refusal.value)


def test_a_local_server_needs_no_key_and_no_proxy(study, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    for name, value in {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.upper(), value)
    assert run(study).judgements == 3
    assert "authorization" not in server.requests[0].headers


@pytest.mark.parametrize("login", ["", "lab:pass%2Fword-99@"])
def test_neither_key_nor_address_is_stored_or_logged(server, monkeypatch, caplog, login):
    caplog.set_level(logging.DEBUG)
    address = f"http://{login}{server.host}/v1?token=query-secret"
    monkeypatch.setenv("OPENAI_BASE_URL", address)

    def echo(request):
        seen = f"{request.headers['host']}{request.path} {request.headers['authorization']} {address}"
        replies = [GOOD, error(500, seen), Raw(200, seen), says(seen), says({KEY: 1}), error(404, seen)]
        return replies[len(server.requests) - 1] if len(server.requests) > 1 else says(REQUIRED, model=seen)

    server.reply = echo
    started = actions.start(make_study(6), Options("m", concurrency=1, retries=0))
    jobs.run_due_jobs("training")
    started.refresh_from_db()
    assert (started.state, started.judgements, started.failed) == ("stopped", 1, 4)
    basic = b64encode(b"lab:pass/word-99").decode()
    assert server.requests[0].headers["authorization"] == (f"Basic {basic}" if login else f"Bearer {KEY}")
    assert server.requests[0].path == "/v1/chat/completions?token=query-secret"
    assert actions.destination() == server.host
    kept = everything_stored() + caplog.text + json.dumps(actions.summary(started))
    assert [text for text in (KEY, basic, "word-99", "query-secret", server.host) if text in kept] == []
