"""Every route, as every role, a manager of another study, and a stranger."""

import re

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver, resolve

from annotation import jobs
from annotation.actions import people, queue
from annotation.models import Role, Slot, Study
from crowd.actions import attempts
from crowd.auth import token_for
from crowd.models import Attempt, Payment
from learning.ontologies.models import Ontology
from qc.exports import start_export
from qc.loop.models import Verdict
from qc.loop.scheduling.advance import advance
from tests.crowd.paid import at_link, launch
from tests.support.loop import planned_study
from tests.support.studies import add_member, make_study, signed_in
from vendler.demo import crowd, quality

pytestmark = pytest.mark.django_db


def under(prefix, names):
    return {prefix + name.removeprefix(".") for name in names.split()}


STUDY, API = "studies/<slug>/", "api/v1/studies/<slug>/"
# Open to all, or guarded by a secret in the address.
PUBLIC = under("", "health/ sign-in/ sign-out/ join/<secret>/ api/v1/schema/ ontologies/report.css") | under(
    "crowd/", "<token>/ work/<token>/ work/<token>/items/ work/<token>/signs/"
)
SIGNED_IN = under("", ". account/ account/tokens/ agreement/ api/v1/tokens/")
# `test_nobody_else_reaches_a_table` tries these.
TABLE_OWNER = under("agreement/<token>/", ". state/ delete/ <name>.<file_format>")
FOUNDERS = under("new/", ". preview/ protocol/ protocol/check/")
# Anyone signed in may list the studies that they manage, and founders may add one.
STUDIES, OWN_TOKEN = "api/v1/studies/", "api/v1/tokens/<token_id>/"
LEASE_HOLDER = under(
    "api/v1/leases/<lease_id>/", "answer/ skip/ faulty/ context/ undo/ flag/ compare/ conclude/ dispute/"
)
MEMBERS = under(STUDY, ". work/ guidelines/ token/ quality/inbox/") | under(
    API, ". guidelines/ next/ progress/ revisit/ history/ queues/"
)
EXPERTS = under(f"{STUDY}quality/gold/", ". ask/ make/ <item_id>/")
MANAGERS = {
    *under(
        API, "status/ settings/ guidelines/text/ protocol/ protocol/changes/ copy/ derive/ archive/ delete/"
    ),
    *under(
        API, "exports/ judgements/ statistics/<name>/ imports/ imports/<intake_id>/set-aside/ members/ jobs/"
    ),
    *under(f"{API}members/<member_id>/", ". renew/ machine/ set-aside/ take-over/"),
    *under(f"{API}jobs/<job_id>/", ". file/ accept/ discard/ undo/ withdraw-changed/"),
    *under(f"{API}items/", ". withdraw/ restore/ send/"),
    *under(f"{API}items/<item_id>/", ". ruling/ reveal/ resolve/"),
    *under(f"{API}plan/", ". inspect/ places/ compare/ adopt/"),
    *under(API, "verdicts/ verdicts/<verdict_id>/decide/ gold/ gold/ask/ gold/<item_id>/"),
    *under(f"{API}models/", ". schedule/ mistakes/"),
    *under(f"{API}ontologies/", ". <ontology_id>/ <ontology_id>/file/"),
    *under(f"{API}batches/", ". <batch_id>/ <batch_id>/steer/ <batch_id>/extend/"),
    *under(f"{API}attempts/<attempt_id>/", ". decide/ bonus/ erase/"),
    *under(API, "attempts/ payments/ payments/<payment_id>/settle/"),
    *under(STUDY, "protocol/ protocol/check/ copy/ settings/archive/ settings/delete/ items/withdraw/"),
    *under(STUDY, "import/<intake_id>/aside/ people/machines/ machines/ machines/rest/"),
    *under(f"{API}machines/", "uses/ rest/"),
    *under(f"{API}statistics/", "report/<filename>/ comparison/"),
    *under(f"{API}prelabel/", ". preview/ <run_id>/ <run_id>/cancel/ <run_id>/failures/"),
    *under(STUDY, "pause/ people/ people/<member_id>/ guidelines/edit/ settings/ import/ jobs/<job_id>/"),
    *under(STUDY, "items/ items/<item_id>/ items/<item_id>/resolve/ export/ export/<job_id>/"),
    *under(f"{STUDY}quality/", ". stages/<stage>/release/ inspect/ places/ plan/ plan/switch/ ties/send/"),
    *under(
        f"{STUDY}quality/",
        "people/<member_id>/promote/ people/<member_id>/take-over/ report/ report.<suffix>",
    ),
    *under(
        f"{STUDY}quality/", "audits/<verdict_id>/<decision>/ items/<item_id>/reveal/ items/<item_id>/send/"
    ),
    *under(f"{STUDY}quality/", "items/<item_id>/reopen/ items/<item_id>/withdraw/ rulings/ask-again/"),
    *under(f"{STUDY}quality/", "disputed/send/ planner/ planner/adopt/"),
    f"{STUDY}quality/report/<filename>",
    f"{STUDY}items/<item_id>/use/",
    *under(f"{STUDY}derive/", ". more/ <job_id>/withdraw/"),
    *under(f"{STUDY}agreement/", ". aggregation/ comparison/ <name>.csv <name>.<file_format>"),
    *under(f"{STUDY}agreement/questions/<name>/", ". people/<member_id>/"),
    *under(f"{STUDY}batches/", ". new/<platform_name>/ attempts/<attempt_id>/ payments/<payment_id>/"),
    *under(f"{STUDY}batches/<batch_id>/", ". edit/ steer/ ledger.csv approve/"),
    *under(f"{STUDY}models/", ". train/ mistakes/ <number>/ <number>/<target>-<name>.<kind>"),
    *under(f"{STUDY}models/prelabel/", ". preview/ <run_id>/ <run_id>/cancel/"),
    f"{STUDY}ontologies/",
    *under(f"{STUDY}ontologies/<ontology_id>/", ". download/ delete/ evidence.<file_format>"),
}


def routes(patterns, prefix=""):
    for entry in patterns:
        path = re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(entry.pattern))
        path = prefix + re.sub(r"(?<=<)\w+:|[$^\\]", "", path)
        yield from routes(entry.url_patterns, path) if hasattr(entry, "url_patterns") else [path]


def test_every_route_is_known():
    known = PUBLIC | SIGNED_IN | TABLE_OWNER | FOUNDERS | LEASE_HOLDER | MEMBERS | EXPERTS | MANAGERS
    assert set(routes(get_resolver().url_patterns)) == known | {STUDIES, OWN_TOKEN}


class World:
    """A study with a row of each kind that an address can name."""

    def __init__(self):
        crowd.prepare("study")
        study = Study.objects.get()
        members = {role: study.members.get(name=f"demo {role}") for role in Role.values}
        holder, attempt = add_member(study), Attempt.objects.first()
        batch, job = study.batches.get(), start_export(members["manager"], "csv")
        jobs.run_job(job.pk)
        self.clients = {role: signed_in(member) for role, member in members.items()}
        self.clients["holder"] = signed_in(holder)
        self.clients["outsider"] = signed_in(add_member(make_study(slug="other"), "manager"))
        self.clients["stranger"] = Client()
        self.ids = {
            "lease_id": queue.claim(holder).pk,
            "item_id": study.items.first().pk,
            "member_id": holder.pk,
            "job_id": job.pk,
            "run_id": study.prelabel_runs.create(
                settings={"model": "m"}, prompt=[], guidelines_version=1, last_item=0, requests=1
            ).pk,
            "intake_id": study.intakes.first().pk,
            "token_id": holder.tokens.create(digest="0").pk,
            "batch_id": batch.pk,
            "attempt_id": attempt.pk,
            "payment_id": Payment.objects.create(
                batch=batch, attempt=attempt, kind="bonus", amount=1, fee=0
            ).pk,
            "verdict_id": Verdict.objects.create(
                member=holder, level="audit", checked=9, agreed=1, threshold=0.85, decision="proposed"
            ).pk,
            "ontology_id": Ontology.objects.create(
                study=study, job=start_export(members["manager"], "csv")
            ).pk,
        }

    def path(self, route, slug="study", **ids):
        words = {"stage": 1, "number": 1, "name": "relation", "target": "binary", "platform_name": "link"}
        words |= {"suffix": "md", "file_format": "svg", "kind": "svg", "decision": "keep", "slug": slug}
        words |= {"filename": "methods.txt"}
        words |= {"name": "curve"} if "<target>" in route else {}
        return "/" + re.sub(r"<(\w+)>", lambda match: str((self.ids | words | ids)[match[1]]), route)

    def outcomes(self, who, route, slug="study"):
        """What the methods come to: "sign in", a refusal's status, or "served"."""
        path, found = self.path(route, slug), set()
        for method in {*map(str.upper, getattr(resolve(path).func, "actions", ("get", "post")))} - {"HEAD"}:
            with transaction.atomic():
                reply = self.clients[who].generic(method, path, "{}", "application/json")
                transaction.set_rollback(True)
            assert reply.status_code < 500, path
            if reply.status_code == 401 or reply.get("Location", "").startswith("/sign-in/"):
                found.add("sign in")
            elif reply.status_code != 405:
                found.add(reply.status_code if reply.status_code in (403, 404) else "served")
        return found


@pytest.mark.one_database
def test_each_route_admits_only_those_whom_it_is_for():
    world, wrong = World(), []

    def expect(who, route, allowed, slug="study"):
        found = world.outcomes(who, route, slug)
        if not found or not found <= allowed:
            wrong.append((who, route, slug, found))

    for route in sorted(SIGNED_IN | FOUNDERS | LEASE_HOLDER | MEMBERS | EXPERTS | MANAGERS):
        expect("stranger", route, {"sign in"})
        if route not in SIGNED_IN | FOUNDERS:
            expect("outsider", route, {404})
        if "<slug>" in route and "_id>" in route:
            # Their own study's address, with this study's row.
            expect("outsider", route, {404}, slug="other")
        for role in Role.values:
            if route in LEASE_HOLDER:
                expect(role, route, {404})
            elif route in MEMBERS | SIGNED_IN or (role == "expert" and route in EXPERTS):
                expect(role, route, {"served", 404} if "_id>" in route else {"served"})
            elif role == "manager" and route not in FOUNDERS:
                # Not every model version, plot or sheet that an address can name exists here.
                expect(role, route, {"served", 404} if route.count("<") > 1 else {"served"})
            elif role != "manager":
                expect(role, route, {403})
    expect("holder", "api/v1/leases/<lease_id>/skip/", {"served"})
    expect("outsider", "new/", {"served"})
    for who, outcome in {"stranger": "sign in", "manager": 404, "holder": "served"}.items():
        expect(who, OWN_TOKEN, {outcome})
    for who, allowed in {
        "stranger": {"sign in"},
        "annotator": {"served", 403},
        "outsider": {"served"},
    }.items():
        expect(who, STUDIES, allowed)
    for who, own in {"annotator": [], "outsider": ["other"]}.items():
        assert [study["slug"] for study in world.clients[who].get(f"/{STUDIES}").json()["results"]] == own
    assert not wrong, "\n".join(map(str, wrong))


def writes_of(client, path):
    """The statements by which a GET changes the database.

    One kind is allowed, since it is only a cache: storing a Summary, or queueing the job that computes one.
    """
    found = []

    def watch(execute, sql, params, many, context):
        if re.match(r'\s*(WITH .*)?(INSERT|UPDATE|DELETE)\b(?!( INTO)? "annotation_summary")', sql):
            queued = re.match(r'INSERT[A-Z ]* "annotation_job"', sql) and "summary" in params
            found.extend([] if queued else [(path, sql[:70])])
        return execute(sql, params, many, context)

    with transaction.atomic(), connection.execute_wrapper(watch):
        assert client.get(path).status_code < 500, path
        transaction.set_rollback(True)
    return found


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.one_database
def test_no_get_writes(large, monkeypatch):
    """But for the cache that `writes_of` allows, and the demo's reusable link, which signs its visitor in."""
    world = World()
    quality.prepare("loop")
    loop = Study.objects.get(slug="loop")
    loop.members.get(name="demo annotator").feedback.update(read=False)
    audits = loop.judgements.filter(level="audit")
    audits.update(member=loop.members.get(name="demo manager"), locked=False)
    audit = audits.first()
    invited = people.invite(loop, "newcomer")
    if large:  # Figures are then left to jobs.
        monkeypatch.setattr(Study, "item_count", lambda study: 10**7)
    clients = [world.clients[role] for role in (["manager"] if large else world.clients)]
    ids = {"secret": invited.secret, "token": Attempt.objects.first().posting.token}
    paths = {
        path
        for route in routes(get_resolver().url_patterns)
        for path in (world.path(route, **ids), world.path(route, "loop", item_id=audit.item_id, **ids))
    }
    assert not [write for path in sorted(paths) for client in clients for write in writes_of(client, path)]
    reusable = people.sign_in_link(audit.member.user, reusable=True)
    assert writes_of(Client(), f"/join/{reusable}/")


@pytest.mark.parametrize("state", ["testing", "lapsed", "out of items", "finished"])
def test_no_get_of_a_crowd_worker_writes_and_a_post_carries_on(state):
    study = planned_study(gold=2, test_items=2)
    advance(study)
    worker = at_link(launch(study))
    worker.answer({"testing": 1, "finished": 4}.get(state, 3))
    if state in ("lapsed", "out of items"):
        attempts.lapse(worker.attempt)
    if state == "out of items":
        attempts.resume(worker.attempt)
        study.slots.filter(state=Slot.State.OPEN).update(state=Slot.State.CANCELLED)
    page = f"/crowd/work/{token_for(worker.attempt)}/"
    paths = [page, f"{page}items/", worker.url]
    paths += [f"/{route}".replace("<slug>", study.slug) for route in MEMBERS if route.startswith(API)]
    assert not [write for path in paths for write in writes_of(worker.api, path)]
    assert (">Continue<" in Client().get(page).text) == (state in ("lapsed", "out of items"))
    assert ">Continue<" not in Client(enforce_csrf_checks=True).post(page, follow=True).text
    assert worker.attempt.state == ("working" if state in ("testing", "lapsed") else "finished")
