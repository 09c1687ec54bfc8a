"""The stand-in's studies and submissions, and what a participant can do with them."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from crowd.money import divide_up
from vendler.demo.stand_ins.serving import Json, NotPossible

HANDED_IN = ("AWAITING REVIEW", "APPROVED")


def new_id() -> str:
    return secrets.token_hex(12)


def with_fees(cents: int) -> int:
    """A third on top. Prolific's real rate depends on the account."""
    return cents + divide_up(cents, 3)


@dataclass
class Submission:
    study: "Study" = field(repr=False)
    participant: str
    started: datetime
    id: str = field(default_factory=new_id)
    status: str = "ACTIVE"
    message: str = ""
    return_reasons: list[str] = field(default_factory=list)
    bonuses: list[int] = field(default_factory=list)

    @property
    def url(self) -> str:
        url = self.study.fields["external_study_url"]
        values = {"PROLIFIC_PID": self.participant, "STUDY_ID": self.study.id, "SESSION_ID": self.id}
        for name, value in values.items():
            url = url.replace("{{%" + name + "%}}", value)
        return url


@dataclass
class Study:
    fields: Json
    id: str = field(default_factory=new_id)
    status: str = "UNPUBLISHED"
    submissions: list[Submission] = field(default_factory=list)

    @property
    def free_places(self) -> int:
        return self.fields["total_available_places"] - self.count("ACTIVE", *HANDED_IN)

    def count(self, *statuses: str) -> int:
        return sum(submission.status in statuses for submission in self.submissions)

    def follow_places(self) -> None:
        """A full study awaits review. A place that is then freed pauses it, until it is started again."""
        full = self.count(*HANDED_IN) >= self.fields["total_available_places"]
        if self.status == "ACTIVE" and full:
            self.status = "AWAITING REVIEW"
        elif self.status == "AWAITING REVIEW" and not full:
            self.status = "PAUSED"

    def describe(self) -> Json:
        return {**self.fields, "id": self.id, "status": self.status}


@dataclass
class Market:
    studies: dict[str, Study] = field(default_factory=dict)
    submissions: dict[str, Submission] = field(default_factory=dict)
    groups: dict[str, set[str]] = field(default_factory=dict)
    # Each payment that a participant received: (participant, "reward" or "bonus", cents).
    paid: list[tuple[str, str, int]] = field(default_factory=list)

    def start(self, study: Study, participant: str, now: datetime) -> Submission:
        own = [submission for submission in study.submissions if submission.participant == participant]
        if own and own[-1].status == "ACTIVE":
            return own[-1]
        limits = study.fields.get("submissions_config", {})
        if len(own) == limits.get("max_submissions_per_participant", 1):
            raise NotPossible("You have already taken part in this study.")
        for rule in study.fields.get("filters", []):
            listed = any(participant in self.groups[group] for group in rule["selected_values"])
            if listed != rule["filter_id"].endswith("allowlist"):
                raise NotPossible("You are not eligible for this study.")
        if study.status != "ACTIVE" or study.free_places <= 0:
            raise NotPossible("This study has no place left.")
        if 0 < limits.get("max_concurrent_submissions", -1) <= study.count("ACTIVE"):
            raise NotPossible("As many people as this study allows are at work. Try again later.")
        submission = Submission(study, participant, now)
        study.submissions.append(submission)
        self.submissions[submission.id] = submission
        return submission

    def complete(self, submission: Submission, code: str) -> None:
        if submission.status == "TIMED-OUT":
            return
        self.move(submission, "AWAITING REVIEW")
        for known in submission.study.fields["completion_codes"]:
            if known["code"] == code and {"action": "AUTOMATICALLY_APPROVE"} in known["actions"]:
                self.approve(submission)

    def move(self, submission: Submission, status: str) -> None:
        submission.status = status
        submission.study.follow_places()

    def approve(self, submission: Submission) -> None:
        """On Prolific's site, a researcher can also pay someone who timed out."""
        self.move(submission, "APPROVED")
        self.paid.append((submission.participant, "reward", submission.study.fields["reward"]))

    def pass_time(self, now: datetime) -> None:
        for submission in self.submissions.values():
            age, allowed = now - submission.started, submission.study.fields["maximum_allowed_time"]
            if submission.status == "ACTIVE" and age > timedelta(minutes=allowed):
                submission.status = "TIMED-OUT"
            if submission.status == "AWAITING REVIEW" and age > timedelta(days=21):
                self.approve(submission)
        for study in self.studies.values():
            study.follow_places()
