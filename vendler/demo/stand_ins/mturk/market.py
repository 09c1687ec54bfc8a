"""The stand-in's HITs and assignments, and what a worker can do with them."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import urlencode

from mturk.fees import reward_fee
from mturk.platform import PREVIEW
from vendler.demo.stand_ins.serving import Json, NotPossible

LISTED = ("Submitted", "Approved", "Rejected")


def new_id() -> str:
    return "3" + secrets.token_hex(15).upper()[1:]


@dataclass
class Assignment:
    """One place in a HIT. Its id passes from a worker who gives up to the next."""

    hit: "Hit" = field(repr=False)
    id: str = field(default_factory=new_id)
    status: str = "Free"
    worker: str = ""
    accepted: datetime | None = None
    submitted: datetime | None = None
    feedback: str = ""

    def describe(self) -> Json:
        """Only what the client reads. Answers reach Vendler through its own pages."""
        return {"AssignmentId": self.id, "WorkerId": self.worker, "AssignmentStatus": self.status}


@dataclass
class Hit:
    request: Json
    url: str
    reward: int
    expires: datetime
    id: str = field(default_factory=new_id)
    assignments: list[Assignment] = field(default_factory=list)

    @property
    def cost(self) -> int:
        """The reward and the fee of one assignment."""
        return self.reward + reward_fee(self.reward, self.request.get("MaxAssignments", 1))

    def having(self, *statuses: str) -> list[Assignment]:
        return [assignment for assignment in self.assignments if assignment.status in statuses]

    def available(self, now: datetime) -> list[Assignment]:
        return self.having("Free") if now < self.expires else []

    def describe(self) -> Json:
        annotation = self.request.get("RequesterAnnotation", "")
        return {"HITId": self.id, "MaxAssignments": len(self.assignments), "RequesterAnnotation": annotation}

    def frame_url(self, submit_to: str, assignment: Assignment | None = None) -> str:
        query = {"assignmentId": assignment.id if assignment else PREVIEW, "hitId": self.id}
        if assignment:
            query |= {"workerId": assignment.worker, "turkSubmitTo": submit_to}
        return f"{self.url}{'&' if '?' in self.url else '?'}{urlencode(query)}"


@dataclass
class Market:
    hits: dict[str, Hit] = field(default_factory=dict)
    # By qualification type: its name, and who holds it.
    type_names: dict[str, str] = field(default_factory=dict)
    holders: dict[str, set[str]] = field(default_factory=dict)
    # Each payment that a worker received: (worker, "reward" or "bonus", cents).
    paid: list[tuple[str, str, int]] = field(default_factory=list)
    emails: list[str] = field(default_factory=list)

    def assignments(self) -> Iterator[Assignment]:
        return (assignment for hit in self.hits.values() for assignment in hit.assignments)

    def assignment(self, assignment_id: str) -> Assignment | None:
        return next((found for found in self.assignments() if found.id == assignment_id), None)

    def accept(self, hit: Hit, worker: str, now: datetime) -> Assignment:
        for held in hit.assignments:
            if held.worker == worker and held.status == "Accepted":
                return held
            if held.worker == worker:
                raise NotPossible("You have already done this HIT.")
        for requirement in hit.request.get("QualificationRequirements", []):
            holders = self.holders.get(requirement["QualificationTypeId"])
            if holders is not None and (worker in holders) == (requirement["Comparator"] == "DoesNotExist"):
                raise NotPossible("You lack a qualification that this HIT needs.")
        if not hit.available(now):
            raise NotPossible("This HIT has no assignment left.")
        assignment = hit.available(now)[0]
        assignment.status, assignment.worker, assignment.accepted = "Accepted", worker, now
        return assignment

    def give_up(self, assignment: Assignment) -> None:
        if assignment.status == "Accepted":
            assignment.status, assignment.worker = "Free", ""

    def submit(self, form: dict[str, str], now: datetime) -> None:
        assignment = self.assignment(form.get("assignmentId", ""))
        fields = form.keys() - {"assignmentId", "hitId"}
        if assignment is None or assignment.status != "Accepted" or not fields:
            raise NotPossible("There was a problem submitting your results for this HIT.")
        assignment.status, assignment.submitted = "Submitted", now

    def approve(self, assignment: Assignment) -> int:
        """Pay the worker, and return what the requester is charged."""
        assignment.status = "Approved"
        self.paid.append((assignment.worker, "reward", assignment.hit.reward))
        return assignment.hit.cost

    def pass_time(self, now: datetime) -> int:
        """Take back overdue assignments and approve unreviewed ones. Return the charge."""
        charge = 0
        for assignment in self.assignments():
            request = assignment.hit.request
            duration = timedelta(seconds=request["AssignmentDurationInSeconds"])
            delay = timedelta(seconds=request.get("AutoApprovalDelayInSeconds", 2_592_000))
            if assignment.accepted and assignment.accepted + duration < now:
                self.give_up(assignment)
            if assignment.status == "Submitted" and (assignment.submitted or now) + delay < now:
                charge += self.approve(assignment)
        return charge
