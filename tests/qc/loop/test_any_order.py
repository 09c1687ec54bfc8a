"""No order of events stalls a stage, loses a judgement, or has someone review their own work."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from annotation.actions import answers, people, queue
from annotation.actions.studies import update_study
from annotation.errors import Conflict, NotAllowed
from annotation.models import Judgement, Lease, Member
from qc.loop import lots, scope
from qc.loop.actions import managing, reviewing
from qc.loop.advance import advance
from qc.loop.models import Loop, Verdict
from qc.loop.staffing import CHAINS
from tests.support.loop import labels, planned_study
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, add_items, sample_item

ROLES = ["annotator", "inspector", "expert", "manager"]
someone = st.integers(0, 6)
anything = st.sampled_from([REQUIRED, OPTIONAL, INDEPENDENT])
plans = st.fixed_dictionaries(
    {
        "stages": st.integers(1, 2),
        "replicas": st.integers(1, 2),
        "inspect": st.sampled_from([0.5, 1]),
        "rounds": st.integers(1, 2),
        "fresh_samples": st.booleans(),
        "strict_audit": st.booleans(),
    }
)


class Events(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.study, self.acknowledged, self.added = None, {}, 100

    @initialize(plan=plans, head_start=st.integers(0, 4), given=anything)
    def start(self, plan, head_start, given):
        self.study = planned_study(5, expert=0.5, audit=0.5, audit_minimum=2, final_check=0.4, **plan)
        for role in ["annotator", "inspector", *ROLES]:
            self.join(role)
        advance(self.study)
        for _ in range(head_start):
            self.everyone_works(given)

    def member(self, number):
        members = list(Member.objects.select_related("study").order_by("pk"))
        return members[number % len(members)]

    def answer(self, member, lease, given):
        judgement = answers.answer(member, lease.pk, given)
        self.acknowledged[judgement.pk] = given

    @rule(given=anything)
    def everyone_works(self, given):
        """The first annotator and the first inspector give these answers, and the others the usual one."""
        for number, member in enumerate(
            Member.objects.select_related("study").exclude(status="removed").order_by("pk")
        ):
            for _ in range(3):
                if not (lease := queue.claim(member)):
                    break
                self.answer(member, lease, given if number < 2 else REQUIRED)
        advance(self.study)

    @rule(who=someone, given=anything, deed=st.sampled_from(["answer", "hold", "skip", "dispute"]))
    def take_an_item(self, who, given, deed):
        member = self.member(who)
        with suppress(NotAllowed):
            lease = queue.claim(member)
            if lease and deed == "answer":
                self.answer(member, lease, given)
            elif lease and deed == "skip":
                answers.skip(member, lease.pk)
            elif lease and deed == "dispute":
                reviewing.dispute(member, lease.pk, "No.")

    @rule(who=someone, given=anything, late=st.booleans())
    def go_back(self, who, given, late):
        """Answer a lease that has run out, or undo the last answer or skip."""
        member = self.member(who)
        leases = member.leases.filter(outcome__in=["expired"] if late else ["answered", "skipped"])
        with suppress(NotAllowed, Conflict):
            if lease := leases.order_by("pk").last():
                self.answer(member, lease if late else answers.undo(member, lease.pk), given)

    @rule()
    def leases_run_out(self):
        Lease.objects.update(expires=timezone.now() - timedelta(seconds=1))
        queue.expire_overdue()

    @rule(role=st.sampled_from(ROLES))
    def join(self, role):
        people.invite(self.study, f"person {self.study.members.count()}", role)

    @rule(who=someone, change=st.sampled_from(["removed", "active", *ROLES]))
    def leave_return_or_change_role(self, who, change):
        people.update_member(self.member(who), **{"role" if change in ROLES else "status": change})

    @rule(deed=st.sampled_from(["advance", "release", "inspect", "add", "switch", "send", "look", "decide"]))
    def manage(self, deed):
        study = self.study
        if deed == "release":
            managing.release_stage(study, Loop.objects.get().settings["eder"]["stages"])
        elif deed == "inspect":
            managing.inspect_now(study)
        elif deed == "add":
            self.added += 1
            add_items(study, [sample_item(self.added)])
        elif deed == "switch":
            update_study(study, plan="none")
            advance(study)
            update_study(study, plan="eder")
        elif deed == "send":
            managing.send_to_expert(study, [study.items.earliest("pk").pk])
        elif deed == "look":
            managing.reveal(self.member(5), study.items.latest("pk"))
        elif deed == "decide" and (verdict := Verdict.objects.filter(decision="removed").first()):
            managing.reverse_removal(verdict)
        elif deed == "decide" and (verdict := Verdict.objects.filter(decision="proposed").first()):
            managing.confirm_removal(verdict, by=self.member(5))
        advance(study)

    def teardown(self):
        try:
            if self.study:
                self.run_to_the_end()
                self.check()
        finally:
            transaction.savepoint_rollback(self.savepoint)

    def run_to_the_end(self):
        """Whoever is left works on. Nobody new joins, unless there is no annotator or no manager."""
        for role in ("annotator", "manager"):
            if not self.study.members.filter(role=role, status="active").exists():
                self.join(role)
        self.manage("release")
        for _ in range(40):
            before = len(self.acknowledged)
            if verdict := Verdict.objects.filter(decision="proposed").first():
                managing.keep_annotator(verdict)
                advance(self.study)
            self.everyone_works(OPTIONAL)
            if len(self.acknowledged) == before and not Verdict.objects.filter(decision="proposed").exists():
                return
        pytest.fail("The work never ends.")

    def check(self):
        study = self.study
        assert Loop.objects.get().finished
        assert not lots.live_lots(study).exclude(phase="done").exists()
        assert not lots.loose_work(study).exists()
        assert (
            not study.slots.filter(state__in=["held", "open", "leased"]).exclude(level="annotation").exists()
        )
        unlabelled = {
            item for item, label in zip(study.items.order_by("pk"), labels(study), strict=True) if not label
        }
        assert all(item.slots.filter(level="annotation", state="open").exists() for item in unlabelled)
        assert dict(Judgement.objects.values_list("pk", "answers")) == self.acknowledged
        for review in Judgement.objects.filter(level__in=list(CHAINS)).exclude(standing="surplus"):
            earlier = review.item.judgements.filter(member=review.member, pk__lt=review.pk).exclude(
                standing="surplus"
            )
            own = {"annotation", "rework"} | ({"inspection"} - {review.level})
            assert not earlier.filter(level__in=own).exists()


@pytest.mark.django_db
def test_any_order_of_events(monkeypatch):
    monkeypatch.setattr(scope, "OVERLAP", timedelta())  # Or every lot would count as just worked on.
    quick = settings(
        max_examples=12,
        stateful_step_count=20,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Events, settings=quick)
