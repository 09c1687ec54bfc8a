"""The compose file's processes under load, while one of them dies."""

import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import pytest
import redis

from annotation.importing.preparing import ROWS_A_TRANSACTION
from tests.support.services import wait_for
from tests.support.stack import Stack, python
from tests.support.studies import OPTIONAL, REQUIRED
from vendler.celery import MAX_WAITING_HINTS, send

pytestmark = pytest.mark.full_stack

ITEMS, REPLICAS, ANNOTATORS, UPLOADED = 30, 3, 5, ROWS_A_TRANSACTION // 2 + 100
CASES = ("web", "workers", "redis", "postgres", "stalled", "busy", "stopped")

# Holds any import after its first batch for as long as a test holds the lock.
GATE = """
CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF EXISTS (SELECT FROM annotation_item WHERE intake_id = NEW.id) THEN
        PERFORM pg_advisory_xact_lock_shared(1);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER gate BEFORE UPDATE ON annotation_intake FOR EACH ROW EXECUTE FUNCTION gate()
"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    pace = {"VENDLER_TICK_SECONDS": "0.3", "VENDLER_SILENCE_SECONDS": "3"}
    with Stack(tmp_path_factory.mktemp("stack"), **pace) as stack:
        stack.up("web", "worker", "bulk", "beat")
        stack.people = python(
            stack,
            f"""
            def cast(case):
                study = make_study({ITEMS}, slug=case, replicas={REPLICAS})
                manager = add_member(make_study(0, slug=case + "-upload"), "manager")
                tokens = [people.new_token(add_member(study)) for _ in range({ANNOTATORS})]
                session = signed_in(manager).cookies["vendler_session"].value
                return dict(tokens=tokens, session=session, manager=people.new_token(manager))
            print(json.dumps({{case: cast(case) for case in {CASES}}}))
            """,
        )
        stack.sql(GATE)
        yield stack


class Scene:
    """One study that annotators answer, and another into which a manager uploads."""

    def __init__(self, stack, case):
        self.stack, self.case, self.people = stack, case, stack.people[case]
        self.acknowledged, self.failures, self.over = [], [], False
        self.struck = threading.Event()
        csrf = "c" * 32
        self.manager = httpx.Client(
            base_url=f"{stack.url}/studies/{case}-upload/",
            cookies={"vendler_session": self.people["session"], "vendler_csrf": csrf},
            headers={"X-CSRFToken": csrf, "Connection": "close"},
            timeout=60,
        )

    def _until_accepted(self, api, path, body=None):
        while not self.over:
            with suppress(httpx.TransportError):
                if not (reply := api.post(path, json=body)).is_server_error:
                    return reply.raise_for_status().json() if reply.content else None
            self.failures.append(path)
            time.sleep(0.2)
        return None

    def _annotate(self, token):
        with self.stack.api(token) as api:
            work = self._until_accepted(api, f"studies/{self.case}/next/")
            sent = []
            while work:
                if len(self.acknowledged) > ITEMS * REPLICAS / 2:
                    self.struck.wait()  # However fast the machine, work is left when the fault comes.
                answers = (REQUIRED, OPTIONAL)[work["lease"] % 2]
                request = f"leases/{work['lease']}/answer/", {"answers": answers}
                reply = self._until_accepted(api, *request)
                sent.append((request, reply["judgement"]))
                self.acknowledged.append((reply["judgement"], work["lease"], answers))
                work = reply["next"]
            # A kill seldom falls between a commit and its reply, so one reply is taken for lost.
            for request, judgement in sent[:1]:
                assert self._until_accepted(api, *request)["judgement"] == judgement

    @contextmanager
    def load(self):
        """Annotators who send again what got no reply, as the work page does, until no work is left."""
        with ThreadPoolExecutor(ANNOTATORS) as pool:
            annotators = [pool.submit(self._annotate, token) for token in self.people["tokens"]]
            try:
                wait_for(lambda: len(self.acknowledged) >= 10, what="the first answers")
                yield
                for annotator in annotators:
                    annotator.result(120)
            finally:
                self.over = True
                self.struck.set()

    @contextmanager
    def import_half_way(self):
        rows = "".join(f"The cook who baked opened shop {n} .,opened,baked\n" for n in range(UPLOADED))
        upload = {"corpus": ("items.csv", f"text,predicate1,predicate2\n{rows}")}
        with closing(self.stack.connect()) as gate:
            gate.cursor().execute("SELECT pg_advisory_lock(1)")
            reply = self.manager.post("import/", data={"labels": "judgements"}, files=upload)
            assert reply.status_code == 302
            wait_for(
                lambda: self.stack.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
            )
            yield

    def start_export(self):
        assert self.manager.post("export/", data={"format": "jsonl"}).status_code == 302

    def rows(self, columns, table, slug):
        study = "(SELECT id FROM annotation_study WHERE slug = %s)"
        return self.stack.sql(f"SELECT {columns} FROM annotation_{table} WHERE study_id = {study}", slug)

    def uploaded(self):
        """How many items the manager sees, and how many are stored."""
        with self.stack.api(self.people["manager"]) as api:
            status = api.get(f"studies/{self.case}-upload/status/").raise_for_status().json()
        return status["items"], len(self.rows("id", "item", f"{self.case}-upload"))

    def assert_every_answer_is_stored_once(self):
        stored = self.rows("id, lease_id, answers", "judgement", self.case)
        assert sorted(stored) == sorted(self.acknowledged)
        places = self.rows("item_id, member_id", "judgement", self.case)
        assert len(set(places)) == len(places)
        assert list(Counter(item for item, _ in places).values()) == [REPLICAS] * ITEMS

    def assert_every_job_is_done(self):
        unfinished = "SELECT 1 FROM annotation_job WHERE state IN ('queued', 'running')"
        wait_for(lambda: not self.stack.sql(unfinished), 120, "the jobs")
        assert not self.stack.sql("SELECT kind, error FROM annotation_job WHERE state <> 'done'")


@contextmanager
def broken(stack, part):
    names = {"web": ["web"], "workers": ["worker", "bulk", "beat"], "redis": ["redis"], "postgres": []}[part]
    for name in names:
        stack.kill(stack.running[name])
    if part == "postgres":
        stack.postgres.stop()
    try:
        yield
    finally:
        if part == "postgres":
            stack.postgres.start()
        for name in names:
            stack.launch(name)
        wait_for(stack.is_serving, 120, "the web service")


@pytest.mark.parametrize("part", ["web", "workers", "redis", "postgres"])
def test_nothing_is_lost_or_doubled_when_a_part_is_killed_under_load(stack, part):
    scene = Scene(stack, part)
    interrupts_requests, interrupts_jobs = part in ("web", "postgres"), part in ("workers", "postgres")
    with scene.import_half_way(), scene.load():
        seen, stored = scene.uploaded()
        assert seen == 0 < stored < UPLOADED
        with broken(stack, part):
            scene.struck.set()
            if interrupts_requests:
                wait_for(lambda: len(scene.failures) >= 2 * ANNOTATORS, what="requests to fail")
            else:
                scene.start_export()
                wait_for(lambda: len(scene.acknowledged) == ITEMS * REPLICAS, what="the work to go on")
            if part == "postgres":
                assert httpx.get(f"{stack.url}/health/").status_code == 503
        if part == "redis":
            # The export's message was lost, and no other job may end meanwhile and send one for it.
            wait_for(
                lambda: ("export", "done") in scene.rows("kind, state", "job", "redis-upload"),
                120,
                "the export",
            )
        # A restart of PostgreSQL also opens the gate.
        assert scene.uploaded()[0] in ((0, UPLOADED) if part == "postgres" else (0,))
    if interrupts_jobs:
        # Spares the test the seconds that a new import gives a silent one.
        stack.sql("UPDATE annotation_intake SET touched = touched - interval '1 minute' WHERE NOT done")
    scene.start_export()

    scene.assert_every_answer_is_stored_once()
    assert bool(scene.failures) == interrupts_requests
    scene.assert_every_job_is_done()
    assert scene.uploaded() == (UPLOADED, UPLOADED)
    attempts = dict(scene.rows("kind, attempts", "job", f"{part}-upload"))
    assert attempts["import"] > 1 or not interrupts_jobs
    assert all(process.poll() is None for process in stack.running.values())


def test_no_request_waits_for_its_message_to_reach_redis(monkeypatch):
    returned, outcomes = threading.Event(), []
    monkeypatch.setattr("vendler.celery._publish", lambda *_: outcomes.append(returned.wait(10)))
    send("default", 0)
    returned.set()
    assert wait_for(lambda: outcomes) == [True]


def test_work_goes_on_beside_a_redis_that_accepts_connections_and_never_answers(stack):
    scene = Scene(stack, "stalled")
    stack.running["redis"].send_signal(signal.SIGSTOP)
    try:
        with scene.load():
            scene.struck.set()
            scene.start_export()
    finally:
        stack.running["redis"].send_signal(signal.SIGCONT)
    assert not scene.failures
    scene.assert_every_answer_is_stored_once()
    scene.assert_every_job_is_done()


def test_a_long_import_holds_up_no_short_job_and_waiting_jobs_do_not_fill_redis(stack):
    scene = Scene(stack, "busy")
    add = """
        INSERT INTO annotation_job (kind, queue, study_id, arguments, key, state, progress, step, result,
                                    error, attempts, created, due)
        SELECT 'slots', %s, id, '{}', '', 'queued', 0, '', '{}', '', 0, now(), now() - interval '1 minute'
        FROM annotation_study, generate_series(1, %s) WHERE slug = 'busy-upload' RETURNING id
    """
    with scene.import_half_way(), redis.Redis.from_url(stack.env["REDIS_URL"]) as broker:
        # No worker takes this queue here, which looks to Redis like one that is busy for hours.
        waiting = stack.sql(add, "training", 50)[0][0]
        wait_for(lambda: broker.llen("training") >= MAX_WAITING_HINTS, what="the ticks")
        for _ in range(4):  # Each needs another tick.
            short = stack.sql(add, "default", 1)[0][0]
            wait_for(
                lambda id=short: stack.sql(
                    "SELECT 1 FROM annotation_job WHERE id = %s AND state = 'done'", id
                )
            )
        assert broker.llen("training") <= MAX_WAITING_HINTS + 1  # Two processes may count at once.
        assert scene.manager.get(f"jobs/{waiting}/").json()["stranded"] is False
        stack.sql("DELETE FROM annotation_job WHERE queue = 'training'")
    scene.assert_every_job_is_done()


def test_a_worker_that_is_told_to_stop_finishes_its_job_first(stack):
    scene, worker = Scene(stack, "stopped"), stack.running["bulk"]
    with scene.import_half_way():
        worker.terminate()
        wait_for(lambda: "Warm shutdown" in stack.log, what="the worker to take the signal")
    assert worker.wait(60) == 0
    assert ("import", "done", 1) in scene.rows("kind, state, attempts", "job", "stopped-upload")
    stack.launch("bulk")
