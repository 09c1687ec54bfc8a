"""Steps that run inside the site of 0.1/under-way, each in a process of its own. Each returns JSON."""

import io
import json
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from django.test import Client

from annotation.actions import answers, queue
from annotation.formats.records import ItemRecord
from annotation.models import Job, Lease, Member, Study
from annotation.records import StudyRecords
from crowd.actions import attempts, batches, lists, reviews
from crowd.models import Attempt
from crowd.platforms import Arrival
from learning.classifiers.actions import find_version, load_model
from learning.estimators import training
from qc.exports import export, labelled_records
from qc.loop.actions import managing, reviewing
from qc.loop.models import Verdict, plan_of
from qc.loop.reporting.report import report
from qc.loop.scheduling.advance import advance
from tests.support.studies import OPTIONAL, REQUIRED

FILES = Path(__file__).parent / "0.1" / "under-way"
PAGES = ["", "guidelines/", "people/", "items/", "quality/", "quality/report/", "batches/", "models/"]


def right(key):
    return REQUIRED if int(key.removeprefix("item-")) % 3 else OPTIONAL


def look():
    """What the site holds, before anything is changed."""
    loop = Study.objects.get(slug="loop")
    live = Lease.objects.filter(member__study=loop, outcome="live")
    tried = Attempt.objects.values_list("batch__study__slug", "worker__identity", "state")
    return {
        "exports": {study.slug: _export(study) for study in Study.objects.all()},
        "plan": plan_of(loop).model_dump(mode="json"),
        "report": report(loop),
        "lots": dict(loop.lots.values_list("member__name", "phase")),
        "leases": {lease.member.name: bool(lease.replaces_id) for lease in live},
        "removed": sorted(loop.members.filter(status="removed").values_list("name", flat=True)),
        "referrals": sorted(loop.referrals.values_list("reason", flat=True)),
        "attempts": {f"{study} {worker}": state for study, worker, state in tried},
        "protocol": Study.objects.get(slug="weather").protocol.model_dump(mode="json"),
        "models": _probabilities(Study.objects.get(slug="pairs")),
        **_pages(),
    }


def _export(study):
    out = io.StringIO()
    export(study, "jsonl", out, names=True)
    return [json.loads(line) for line in out.getvalue().splitlines()[1:]]


def _probabilities(study):
    """From the site's own model, and from the folder that was kept apart."""
    items = [record for record in StudyRecords(study).stream() if isinstance(record, ItemRecord)]
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(FILES / "linear.zip").extractall(folder)
        models = [load_model(find_version(study)), training.load(Path(folder), study.protocol)]
    found = [model.probabilities(items)["relation"].tolist() for model in models]
    return [{item.key: row for item, row in zip(items, rows, strict=True)} for rows in found]


def _pages():
    client = Client(headers={"Host": "localhost"})
    token = {"Authorization": "Token token-of-the-member-who-holds-a-lease"}
    replies = {"token": client.get("/api/v1/studies/loop/guidelines/", headers=token)}
    manager = Member.objects.get(study__slug="loop", name="manager").user
    client.force_login(manager, backend="django.contrib.auth.backends.ModelBackend")
    induction = f"/studies/events/ontologies/{Study.objects.get(slug='events').ontologies.get().pk}/"
    paths = [induction, f"{induction}download/"]
    for study in Study.objects.all():
        batch_pages = [f"batches/{batch.pk}/" for batch in study.batches.all()]
        batch_pages += [f"batches/attempts/{one.pk}/" for one in Attempt.objects.filter(batch__study=study)]
        paths += [f"/studies/{study.slug}/{page}" for page in PAGES + batch_pages]
    replies |= {path: client.get(path, follow=True) for path in paths}
    result = zipfile.ZipFile(io.BytesIO(replies[f"{induction}download/"].getvalue()))
    return {
        "broken": {path: reply.status_code for path, reply in replies.items() if reply.status_code != 200},
        "induction": {name: result.read(name).decode() for name in result.namelist() if "pdf" not in name},
    }


def finish_loop():
    study = Study.objects.get(slug="loop")
    manager = study.members.get(name="manager")
    for lease in Lease.objects.filter(member__study=study, outcome="live"):
        answers.answer(lease.member, lease.pk, right(lease.item.key))
    managing.confirm_removal(Verdict.objects.get(member__study=study, decision="proposed"), manager)
    managing.release_stage(study, 3)
    for _ in range(100):
        advance(study)
        proposals = list(Verdict.objects.filter(member__study=study, decision="proposed"))
        for verdict in proposals:
            managing.keep_annotator(verdict)
        working = study.members.exclude(status="removed").order_by("pk")
        if not sum(map(_work, working)) and not proposals:
            break
    return {
        "report": report(study),
        "undone": [given.answers == right(given.item.key) for given in _current(study, "undoing")],
        "dispute": list(
            study.referrals.filter(reason="dispute", item__judgements__level="adjudication").values("reason")
        ),
        "statuses": dict(study.members.values_list("name", "status")),
        "failed_jobs": list(Job.objects.filter(state="failed").values_list("error")),
    }


def _current(study, name):
    return study.judgements.filter(member__name=name, level="annotation", standing="current")


def _work(member):
    done = 0
    while done < 12 and (lease := queue.claim(member)):
        answers.answer(member, lease.pk, right(lease.item.key))
        if lease.slot.level in reviewing.RULINGS:
            reviewing.conclude(member, lease.pk)
        done += 1
    return done


def finish_batch():
    study = Study.objects.get(slug="class")
    batch, manager = study.batches.get(), study.members.get(name="manager")

    def complete(attempt):
        attempts.resume(attempt)
        while attempt.state == "working" and (lease := lists.next_lease(attempt)):
            answers.answer(attempt.member, lease.pk, right(lease.item.key))
        reviews.decide(attempt, "approve", manager)

    for name in ("finished", "working", "lapsed"):
        complete(attempts.attempts().get(batch=batch, worker__identity=name))
    for number in range(4):
        complete(attempts.start(batch.postings.get(), Arrival(f"newcomer {number}")))
    batches.close(batch)
    items = [record for record in labelled_records(study) if isinstance(record, ItemRecord)]
    return {
        "attempts": Counter(batch.attempts.values_list("state", flat=True)),
        "standings": Counter(study.judgements.values_list("standing", flat=True)),
        "paid": sum(batch.payments.values_list("amount", flat=True)),
        "right": sum(item.final.answers == right(item.key) for item in items),
    }


def finish():
    return {"loop": finish_loop(), "batch": finish_batch()}
