"""Batches and workers, driven through the real actions, pages and API."""

import csv
from urllib.parse import urlsplit

from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from annotation.jobs import run_due_jobs
from annotation.models import Job
from crowd.actions import batches
from crowd.auth import attempt_of
from crowd.models import Batch
from tests.support.studies import REQUIRED, signed_in

SETTINGS = {
    "title": "Judge sentences",
    "description": "Say how two events relate.",
    "consent": "We store your answers.",
    "currency": "USD",
    "reward": 50,
    "budget": 5000,
    "list_length": 2,
    "per_item": 1,
    "minutes": 2,
}


def run_jobs():
    """Until none is due. Waiting out a back-off is left to `sync`."""
    while run_due_jobs():
        pass


def sync(batch):
    """Let the next poll come now."""
    Batch.objects.filter(pk=batch.pk).update(next_sync=timezone.now())
    batches.check_now(batch)
    run_jobs()
    assert not list(Job.objects.filter(kind="batch").exclude(error="").values_list("error"))
    batch.refresh_from_db()


def draft(study, platform="link", **changes):
    currency = {"currency": "GBP"} if platform == "prolific" else {}
    batch = batches.save_draft(study, platform, **SETTINGS | currency | changes)
    run_jobs()
    batch.refresh_from_db()
    return batch


def launch(study, platform="link", **changes):
    batch = draft(study, platform, **changes)
    batches.launch(batch, batch.agreed_places * batch.list_cost, "http://localhost")
    run_jobs()
    batch.refresh_from_db()
    study.refresh_from_db()
    return batch


class Visitor:
    """A worker's browser. It keeps no cookie."""

    def __init__(self, url, **form):
        parts = urlsplit(url)
        self.url = f"{parts.path}?{parts.query}"
        self.reply = Client(enforce_csrf_checks=True).post(self.url, {"consent": "yes", **form})
        if self.reply.status_code == 302:
            self.token = self.reply.url.split("/")[-2]
            self.api = APIClient(headers={"Authorization": f"Worker {self.token}"})
            self.api.default_format = "json"
            self.study = f"/api/v1/studies/{self.attempt.batch.study.slug}"

    @property
    def attempt(self):
        return attempt_of(self.token)

    @property
    def refusal(self):
        return self.reply.context["message"]

    def page(self):
        """Where the attempt stands, after pressing Continue if the page asks for that."""
        text = Client().get(self.reply.url).text
        return Client().post(self.reply.url, follow=True).text if ">Continue</button>" in text else text

    def next(self):
        reply = self.api.post(f"{self.study}/next/")
        assert reply.status_code in (200, 204), reply.data
        return reply.data

    def send(self, lease, given=REQUIRED):
        return self.api.post(f"/api/v1/leases/{lease['lease']}/answer/", {"answers": given})

    def answer(self, count=1000, given=REQUIRED):
        """Answer up to `count` items, and return their ids."""
        lease, items = self.next(), []
        while lease and len(items) < count:
            items.append(lease["item"]["id"])
            lease = self.send(lease, given).data["next"]
        return items


def at_link(batch, name="Ada"):
    return Visitor(batch.postings.get().url, worker=name)


def on_mturk(mturk, worker="AWORKER1", hit=0):
    assignment = mturk.accept(list(mturk.market.hits.values())[hit], worker)
    visitor = Visitor(assignment.hit.frame_url(mturk.url, assignment))
    visitor.remote = assignment
    visitor.submit = lambda: mturk.market.submit({"assignmentId": assignment.id, "code": "x"}, mturk.now())
    return visitor


def on_prolific(prolific, worker="p1", study=-1):
    submission = prolific.start(list(prolific.market.studies.values())[study], worker)
    visitor = Visitor(submission.url)
    visitor.remote = submission
    visitor.submit = lambda: prolific.market.complete(submission, "NOCODE")
    return visitor


def complete(visitor, batch, **options):
    visitor.answer(**options)
    visitor.submit()
    sync(batch)
    return visitor


def desk(manager, path):
    """The text of a manager's page under Crowd."""
    return signed_in(manager).get(f"/studies/{manager.study.slug}/batches/{path}").text


def ledger_rows(manager, batch):
    return list(csv.DictReader(desk(manager, f"{batch.pk}/ledger.csv").splitlines()))


def standings(study):
    return sorted(study.judgements.values_list("standing", flat=True))


def open_slots(study):
    return study.slots.filter(state="open", level="annotation").count()
