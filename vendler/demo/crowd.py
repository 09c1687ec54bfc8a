"""A study for paid work: an open link that is under way, and drafts for the two stand-ins."""

import os
from typing import Any

from django.conf import settings

from annotation.actions import answers
from annotation.links import site_url
from annotation.models import Job, Study
from crowd.actions import attempts, batches, lists, reviews
from crowd.models import Attempt, Batch, Posting
from crowd.platforms import Arrival
from frontend.batches.forms import CONSENT
from vendler.demo import cast, corpus

TITLE = "How do two events relate?"
TERMS: dict[str, Any] = {
    "description": "Read five sentences, and say how two events in each one relate.",
    "consent": CONSENT,
    "list_length": 5,
    "per_item": 3,
    "minutes": 3,
}
PAY: dict[str, Any] = {"wanted": 12, "reward": 60, "budget": 2500, "auto_approve": True}


def prepare(slug: str) -> None:
    study = cast.start_study(slug, "Demo: paid crowd work", "eder", replicas=3)
    corpus.import_pairs(study)
    batch = batches.save_draft(
        study, "link", title="Event pairs, for a class", currency="USD", reward=0, budget=0, days=365, **TERMS
    )
    batches.launch(batch, 0, site_url())
    right = corpus.model_answers(study)
    for number in (1, 2, 3):
        attempt = attempts.start(batch.postings.get(), Arrival(f"simulated student {number}"))
        while lease := lists.next_lease(attempt):
            answers.answer(attempt.member, lease.pk, right[lease.item_id])
    reviews.decide(attempt, Attempt.Decision.APPROVE, study.members.get(user=cast.account("manager")))


def start_stand_ins(slug: str) -> dict[str, str]:
    """Point this process and its children at fresh stand-ins, and return their addresses by label.

    Starts none where a Celery worker would not hear of them, or where a real batch needs the real settings.
    """
    from vendler.demo.stand_ins.mturk import MTurkStandIn
    from vendler.demo.stand_ins.prolific import ProlificStandIn

    study = Study.objects.get(slug=slug)
    study.batches.filter(endpoint="").update(site=site_url())
    earlier = Batch.objects.exclude(endpoint="")
    if settings.REDIS_URL or not all(batch.is_stand_in for batch in earlier):
        return {}
    # The stand-ins of an earlier run are gone, with all that they knew.
    Job.objects.filter(kind="batch").delete()
    earlier.filter(state=Batch.State.DRAFT).delete()
    earlier.update(state=Batch.State.CLOSED, next_sync=None)
    Posting.objects.filter(batch__in=earlier).update(done=True)
    addresses = {}
    for name, stand_in in {"mturk": MTurkStandIn(), "prolific": ProlificStandIn()}.items():
        stand_in.listen()
        os.environ.update(stand_in.environment, VENDLER_POLL_SECONDS="2")
        batches.save_draft(study, name, title=TITLE, currency=stand_in.currency, **PAY, **TERMS)
        addresses[stand_in.label] = stand_in.url
    return addresses
