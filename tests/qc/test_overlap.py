"""Several people on the same items: from handing them out to agreement and ties."""

import json
import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from annotation.actions import answers, queue
from annotation.models import Judgement
from qc.stats.alpha import NO_VARIATION
from tests.support.agreement import answered_study, judged
from tests.support.loop import labels, make_team, work
from tests.support.studies import OPTIONAL, REQUIRED, add_member, api, make_study, signed_in

pytestmark = pytest.mark.django_db


def test_of_five_items_in_a_dropouts_hands_the_three_unanswered_go_to_the_next_person():
    study = make_study(items=5)
    dropout, other = add_member(study), add_member(study)
    with transaction.atomic():
        leases = [queue.take(dropout) for _ in range(5)]
    kept = [answers.answer(dropout, lease.pk, OPTIONAL).pk for lease in leases[:2]]
    assert queue.claim(other) is None
    dropout.leases.update(expires=timezone.now() - timedelta(seconds=1))
    redone = work(other, then_advance=False)
    assert sorted(j.item_id for j in redone) == sorted(lease.item_id for lease in leases[2:])
    stored = Judgement.objects.filter(member=dropout, standing="current")
    assert dict(stored.values_list("pk", "answers")) == dict.fromkeys(kept, OPTIONAL)


def test_the_second_person_gets_the_item_just_as_the_first_did_who_never_gets_it_again():
    study = make_study(items=1, replicas=2)
    first, second = api(add_member(study)), api(add_member(study))
    claim = "/api/v1/studies/study/next/"
    unanswered = first.post(claim).json()
    reply = first.post(f"/api/v1/leases/{unanswered['lease']}/answer/", {"answers": OPTIONAL})
    assert (reply.json()["next"], first.post(claim).status_code) == (None, 204)
    given = second.post(claim).json()
    assert given["item"] == unanswered["item"]
    assert "optional" not in json.dumps(given)


@pytest.mark.parametrize("items", [[[0], [1], [0, 0]], [[1, 1], [1, 1]]], ids=["sparse", "identical"])
def test_an_undefined_alpha_is_null_in_json_and_explained_on_the_page(items):
    study = answered_study([[judged(f"p{n}", {"distributive": v}) for n, v in enumerate(i)] for i in items])
    out = StringIO()
    call_command("agreement", "study", "--json", stdout=out)
    found = json.loads(out.getvalue(), parse_constant=pytest.fail)["questions"]["distributive"]
    assert [found[key] for key in ("alpha", "low", "high", "reason")] == [None, None, None, NO_VARIATION]
    manager = signed_in(add_member(study, "manager"))
    for path in ("", "questions/distributive/"):
        page = manager.get(f"/studies/study/agreement/{path}")
        assert page.status_code == 200
        assert NO_VARIATION in page.text
        assert not re.search(r"(?i)\bnan\b", page.text)


def test_split_votes_in_either_order_are_ties_and_reach_the_expert():
    team = make_team(2, replicas=2, inspect=0)
    first = work(team.annotator, [REQUIRED, OPTIONAL].__getitem__)
    other = add_member(team.study)
    for _ in first:
        lease = queue.claim(other)
        answers.answer(other, lease.pk, OPTIONAL if lease.item_id == first[0].item_id else REQUIRED)
    work(other)
    assert labels(team.study) == [(None, "annotation")] * 2
    assert len(work(team.expert, OPTIONAL)) == 2
    assert labels(team.study) == [("optional argument", "adjudication")] * 2
