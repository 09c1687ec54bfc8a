"""No order of events stalls a stage, loses a judgement, has people review themselves, or falsifies a figure.

VENDLER_TEST_EXAMPLES=500 searches for longer.
"""

import os
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from annotation import jobs
from annotation.actions import answers, people, queue
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.studies import update_study
from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Judgement, Lease, Member
from crowd.actions import attempts, lists, reviews
from crowd.models import Attempt
from crowd.platforms import Arrival
from qc.loop.actions import managing, reviewing
from qc.loop.models import Loop, Verdict
from qc.loop.reporting import concord
from qc.loop.review import lots, referrals
from qc.loop.review.staffing import CHAINS, unconcluded
from qc.loop.scheduling import scope
from qc.loop.scheduling.advance import advance
from tests.crowd import paid
from tests.support import invariants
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
        # By item: what it counted when the study's number was last lowered below that.
        self.kept = Counter()
        self.insisted, self.turn = set(), 0

    @initialize(plan=plans, head_start=st.integers(0, 4), given=anything)
    def start(self, plan, head_start, given):
        self.study = planned_study(5, expert=0.5, audit=0.5, audit_minimum=2, final_check=0.4, **plan)
        for role in ["annotator", "inspector", *ROLES]:
            self.join(role)
        advance(self.study)
        self.batch = paid.launch(self.study, wanted=20, per_item=self.study.replicas)
        for _ in range(head_start):
            self.everyone_works(given)

    def member(self, number):
        members = list(self.invited())
        return members[number % len(members)]

    def invited(self):
        return Member.objects.filter(origin="invited").select_related("study").order_by("pk")

    def item(self, number):
        items = list(self.study.items.order_by("pk"))
        return items[number % len(items)]

    def answer(self, member, lease, given, **options):
        judgement = answers.answer(member, lease.pk, given, **options)
        self.acknowledged[judgement.pk] = given

    @rule(given=anything)
    def everyone_works(self, given):
        """The first annotator and the first inspector give these answers, and the others the usual one."""
        for number, member in enumerate(self.invited().exclude(status="removed")):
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

    @rule(given=anything)
    def those_who_rule_stay_in_the_dialog(self, given):
        for judge in self.invited().filter(role__in=["expert", "manager"], status="active"):
            if lease := queue.claim(judge):
                self.answer(judge, lease, given, provisional=True)

    @rule(choice=st.integers(0, 3))
    def those_who_rule_conclude(self, choice):
        for own in unconcluded(self.study):
            shown = reviewing.compare(own.member, own.lease_id)
            with suppress(Conflict):
                ruling = reviewing.conclude(own.member, own.lease_id, adopt=shown[choice % len(shown)].pk)
                self.acknowledged[ruling.pk] = ruling.answers

    @rule(who=someone)
    def return_to_skipped(self, who):
        queue.revisit_skipped(self.member(who))

    @rule(name=st.sampled_from(["Ada", "Ben"]), given=anything, count=st.integers(1, 2))
    def a_crowd_worker_comes(self, name, given, count):
        with suppress(NotAllowed, Conflict):
            attempt = attempts.start(self.batch.postings.get(), Arrival(name))
            while (lease := lists.next_lease(attempt)) and count:
                self.answer(attempt.member, lease, given)
                count -= 1

    @rule(which=someone, deed=st.sampled_from(["lapse", "resume", "approve", "reject"]))
    def a_list_meets_its_fate(self, which, deed):
        found = list(attempts.attempts().order_by("pk"))
        with suppress(NotAllowed, Conflict, InputError):
            for attempt in found[which % len(found) :][:1] if found else []:
                if deed in Attempt.Decision.values:
                    reviews.decide(attempt, deed, self.member(5), "Too quick.")
                else:
                    getattr(attempts, deed)(attempt)

    @rule(replicas=st.integers(1, 3))
    def change_the_quota(self, replicas):
        self.kept |= {item: n for item, n in invariants.counted(self.study).items() if n > replicas}
        update_study(self.study, replicas=replicas)
        jobs.run_due_jobs("bulk")

    @rule(who=someone)
    def set_aside_or_bring_back(self, who):
        member = self.member(who)
        if exclusion := member.exclusions.filter(reversed=None, reason="doubted").first():
            reverse_exclusion(exclusion)
        else:
            exclude(
                member, "doubted", judgements=Judgement.objects.filter(level__in=["annotation", "rework"])
            )

    @rule(which=someone, deed=st.sampled_from([managing.reopen_ruling, managing.withdraw_referral]))
    def ask_for_a_ruling_or_think_better_of_it(self, which, deed):
        self.insisted.add(self.item(which).pk)
        with suppress(Conflict):
            deed(self.item(which))

    @invariant()
    def no_item_counts_more_than_its_quota(self):
        for item, count in invariants.counted(self.study).items():
            assert count <= max(self.study.replicas, self.kept[item])

    @invariant()
    def what_is_said_is_so(self):
        invariants.assert_what_is_left_can_be_claimed(self.study)
        invariants.assert_the_stored_report_is_current(self.study)
        with invariants.rolled_back():
            advance(self.study)
            invariants.assert_the_funnel_adds_up(self.study)
            invariants.assert_no_question_is_dropped(self.study)
            invariants.assert_the_stored_report_is_current(self.study)

    @invariant()
    def an_action_and_its_reverse_change_no_result(self):
        self.turn += 1
        before = invariants.results(self.study), invariants.counted(self.study)
        with invariants.rolled_back():
            self.there_and_back(self.member(self.turn // 4), self.item(self.turn))
            assert (invariants.results(self.study), invariants.counted(self.study)) == before

    def there_and_back(self, member, item):
        status, replicas = member.status, self.study.replicas
        if self.turn % 4 == 0:
            reverse_exclusion(exclude(member, "for a moment"))
        elif self.turn % 4 == 1:
            for change in ("removed", status):
                people.update_member(member, status=change)
        elif self.turn % 4 == 2:
            for number in (replicas % 3 + 1, replicas):
                update_study(self.study, replicas=number)
                jobs.run_due_jobs("bulk")
        elif not referrals.unruled(self.study).filter(item=item).exists():
            managing.reopen_ruling(item)
            with suppress(Conflict):
                managing.withdraw_referral(item)
        for verdict in Verdict.objects.filter(decision="proposed")[:1]:
            managing.confirm_removal(verdict, by=self.member(5))
            managing.reverse_removal(verdict)
        for attempt in attempts.attempts().filter(state="working")[:1]:
            attempts.lapse(attempt)
            attempts.resume(attempt)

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
            if not self.invited().filter(role=role, status="active").exists():
                self.join(role)
        for attempt in attempts.attempts().filter(state__in=["working", "finished"]):
            attempts.lapse(attempt)
        for worker in self.study.members.filter(origin="crowd"):
            people.update_member(worker, status="removed")
        self.manage("release")
        for _ in range(40):
            before = len(self.acknowledged)
            self.those_who_rule_conclude(0)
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
            own = {"annotation", "rework"}
            if not (review.level == "adjudication" and review.item_id in self.insisted):
                own |= {"inspection"} - {review.level}
            assert not earlier.filter(level__in=own).exists()


@pytest.mark.django_db
def test_any_order_of_events(monkeypatch):
    monkeypatch.setattr(scope, "OVERLAP", timedelta())  # Or every lot would count as just worked on.
    monkeypatch.setattr(concord, "DRAWS", 0)
    quick = settings(
        max_examples=int(os.environ.get("VENDLER_TEST_EXAMPLES", 6)),
        stateful_step_count=20,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Events, settings=quick)
