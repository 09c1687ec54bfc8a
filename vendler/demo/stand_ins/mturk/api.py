"""The requester's API of the stand-in: a method for each operation, with its limits and errors."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

from crowd.money import decimal_text, parse_amount
from crowd.platforms import is_loopback
from mturk.fees import bonus_fee
from mturk.platform import FORBIDDEN_IN_FEEDBACK
from vendler.demo.stand_ins.mturk.market import LISTED, Assignment, Hit, Market, new_id
from vendler.demo.stand_ins.serving import Json, Reply, StandIn

QUESTION = (
    "{http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd}"
)
LENGTHS = {
    "Title": 128,
    "Description": 2000,
    "Keywords": 1000,
    "RequesterAnnotation": 255,
    "RequesterFeedback": 1024,
    "UniqueRequestToken": 64,
    "QualificationRequirements": 10,
}
RANGES = {
    "LifetimeInSeconds": (30, 31_536_000),
    "AssignmentDurationInSeconds": (30, 31_536_000),
    "AutoApprovalDelayInSeconds": (0, 2_592_000),
    "MaxAssignments": (1, 1_000_000_000),
    "MaxResults": (1, 100),
}


def error(kind: str, message: str, status: int = 400, **more: str) -> Reply:
    return Reply.of({"__type": kind, "Message": message, **more}, status)


def refusal(message: str, code: str = "InvalidParameterValue") -> Reply:
    message = f"{message} ({secrets.randbelow(10**13)})"
    return error("RequestError", message, TurkErrorCode=f"AWS.MechanicalTurk.{code}")


def check_limits(body: Json) -> None:
    for name, value in body.items():
        if name in LENGTHS and len(value) > LENGTHS[name]:
            raise refusal(f"{name} is longer than {LENGTHS[name]}.")
        if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
            raise refusal(f"{name} must lie from {RANGES[name][0]} to {RANGES[name][1]}.")
        if name in ("Reward", "BonusAmount") and not re.fullmatch(r"[0-9]+\.?[0-9]{0,2}", value):
            raise refusal(f"{name} is no amount of dollars.")


class Api:
    def __init__(self, server: StandIn, market: Market) -> None:
        self.server, self.market = server, market
        self.bonuses: list[Json] = []
        # When each request token was used, and on what.
        self._tokens: dict[str, tuple[datetime, str]] = {}

    def get_account_balance(self, body: Json) -> Json:
        return {"AvailableBalance": decimal_text(max(self._available(), 0))}

    def create_hit(self, body: Json) -> Json:
        if earlier := self._used(body):
            raise refusal(f"The HIT with ID {earlier} already exists.", "HitAlreadyExists")
        for requirement in body.get("QualificationRequirements", []):
            self._check_requirement(requirement)
        expires = self.server.now() + timedelta(seconds=body["LifetimeInSeconds"])
        hit = Hit(body, _external_url(body.get("Question", "")), parse_amount(body["Reward"]), expires)
        self._add_assignments(hit, body.get("MaxAssignments", 1))
        self.market.hits[hit.id] = hit
        self._use(body, hit.id)
        return {"HIT": hit.describe()}

    def get_hit(self, body: Json) -> Json:
        return {"HIT": self._hit(body).describe()}

    def list_hits(self, body: Json) -> Json:
        return self._page(body, "HITs", [hit.describe() for hit in self.market.hits.values()])

    def update_expiration_for_hit(self, body: Json) -> Json:
        self._hit(body).expires = datetime.fromtimestamp(body["ExpireAt"], UTC)
        return {}

    def create_additional_assignments_for_hit(self, body: Json) -> Json:
        self._refuse_repeat(body)
        hit, more = self._hit(body), body["NumberOfAdditionalAssignments"]
        if len(hit.assignments) < 10 <= len(hit.assignments) + more:
            raise refusal("A HIT cannot be extended to 10 assignments.", "InvalidMaximumAssignmentsIncrease")
        self._add_assignments(hit, more)
        self._use(body, hit.id)
        return {}

    def list_assignments_for_hit(self, body: Json) -> Json:
        listed = self._hit(body).having(*body.get("AssignmentStatuses", LISTED))
        return self._page(body, "Assignments", [assignment.describe() for assignment in listed])

    def get_assignment(self, body: Json) -> Json:
        assignment = self._assignment(body, *LISTED)
        return {"Assignment": assignment.describe(), "HIT": assignment.hit.describe()}

    def approve_assignment(self, body: Json) -> Json:
        assignment = self._assignment(body, "Submitted", *["Rejected"] * body.get("OverrideRejection", False))
        if assignment.submitted and self.server.now() - assignment.submitted > timedelta(days=30):
            raise refusal("The assignment was submitted over 30 days ago.", "InvalidAssignmentState")
        self._need(assignment.hit.cost, self.server.balance)
        self.server.balance -= self.market.approve(assignment)
        return {}

    def reject_assignment(self, body: Json) -> Json:
        assignment = self._assignment(body, "Submitted")
        if not body["RequesterFeedback"] or FORBIDDEN_IN_FEEDBACK.search(body["RequesterFeedback"]):
            raise refusal("RequesterFeedback is empty or holds a control character.")
        assignment.status, assignment.feedback = "Rejected", body["RequesterFeedback"]
        return {}

    def send_bonus(self, body: Json) -> Json:
        self._refuse_repeat(body)
        assignment, amount = self._assignment(body, *LISTED), parse_amount(body["BonusAmount"])
        if assignment.worker != body["WorkerId"]:
            raise refusal(f"Worker {body['WorkerId']} did not submit this assignment.")
        self._need(amount + bonus_fee(amount), self._available())
        self.server.balance -= amount + bonus_fee(amount)
        self.market.paid.append((assignment.worker, "bonus", amount))
        self.bonuses.append({name: value for name, value in body.items() if name != "UniqueRequestToken"})
        self._use(body, assignment.id)
        return {}

    def list_bonus_payments(self, body: Json) -> Json:
        assignments = self._hit(body).assignments if "HITId" in body else [self._assignment(body, *LISTED)]
        ids = {assignment.id for assignment in assignments}
        return self._page(body, "BonusPayments", [row for row in self.bonuses if row["AssignmentId"] in ids])

    def create_qualification_type(self, body: Json) -> Json:
        if body["Name"] in self.market.type_names.values():
            message = "You have already created a QualificationType with this name."
            raise refusal(message, "QualificationTypeAlreadyExists")
        type_id = new_id()
        self.market.type_names[type_id], self.market.holders[type_id] = body["Name"], set()
        return {"QualificationType": {"QualificationTypeId": type_id, "Name": body["Name"]}}

    def list_qualification_types(self, body: Json) -> Json:
        query, names = body.get("Query", ""), self.market.type_names.items()
        rows = [{"QualificationTypeId": key, "Name": name} for key, name in names if query in name]
        return self._page(body, "QualificationTypes", rows)

    def associate_qualification_with_worker(self, body: Json) -> Json:
        self._holders(body).add(body["WorkerId"])
        if body.get("SendNotification", True):
            self.market.emails.append(body["WorkerId"])
        return {}

    def disassociate_qualification_from_worker(self, body: Json) -> Json:
        if (worker := body["WorkerId"]) not in self._holders(body):
            raise refusal(f"The qualification of {worker} does not exist.", "QualificationDoesNotExist")
        self._holders(body).remove(worker)
        return {}

    def _hit(self, body: Json) -> Hit:
        if body["HITId"] not in self.market.hits:
            raise refusal(f"Hit {body['HITId']} does not exist.", "HITDoesNotExist")
        return self.market.hits[body["HITId"]]

    def _assignment(self, body: Json, *statuses: str) -> Assignment:
        assignment = self.market.assignment(body["AssignmentId"])
        if assignment is None:
            raise refusal(f"Assignment {body['AssignmentId']} does not exist.", "AssignmentDoesNotExist")
        if assignment.status not in statuses:
            message = f"This operation can be called with a status of: {', '.join(statuses)}"
            raise refusal(message, "InvalidAssignmentState")
        return assignment

    def _holders(self, body: Json) -> set[str]:
        if body["QualificationTypeId"] not in self.market.holders:
            raise refusal("The QualificationType does not exist.", "QualificationTypeDoesNotExist")
        return self.market.holders[body["QualificationTypeId"]]

    def _check_requirement(self, requirement: Json) -> None:
        if not requirement["QualificationTypeId"].startswith("0" * 17):  # Amazon's own types.
            self._holders(requirement)
        if len(requirement.get("IntegerValues", [])) > 15 or len(requirement.get("LocaleValues", [])) > 30:
            raise refusal("A requirement has too many values.")
        if {"ActionsGuarded", "RequiredToPreview"} <= requirement.keys():
            raise refusal("ActionsGuarded cannot be combined with RequiredToPreview.")

    def _add_assignments(self, hit: Hit, count: int) -> None:
        self._need(hit.cost * count, self._available())
        hit.assignments += [Assignment(hit) for _ in range(count)]

    def _available(self) -> int:
        """The balance, less what open and undecided assignments may still cost."""
        now, hits = self.server.now(), self.market.hits.values()
        held = sum(hit.cost * len(hit.available(now) + hit.having("Accepted", "Submitted")) for hit in hits)
        return self.server.balance - held

    def _need(self, cents: int, have: int) -> None:
        if cents > have:
            raise refusal("This Requester has insufficient funds for this transaction.", "InsufficientFunds")

    def _used(self, body: Json) -> str | None:
        when, target = self._tokens.get(body.get("UniqueRequestToken", ""), (None, None))
        return target if when and self.server.now() - when < timedelta(hours=24) else None

    def _use(self, body: Json, target: str) -> None:
        if token := body.get("UniqueRequestToken"):
            self._tokens[token] = self.server.now(), target

    def _refuse_repeat(self, body: Json) -> None:
        if self._used(body):
            message = f'The idempotency token "{body["UniqueRequestToken"]}" has already been processed.'
            raise refusal(message, "DuplicateRequest")

    def _page(self, body: Json, key: str, rows: list[Json]) -> Json:
        # As at MTurk, a page may be shorter than asked for, and only an empty one ends the list.
        start = int(body.get("NextToken", 0))
        page = rows[start : start + min(body.get("MaxResults", 10), self.server.page_size)]
        return {key: page, "NumResults": len(page)} | ({"NextToken": str(start + len(page))} if page else {})


def _external_url(question: str) -> str:
    if len(question.encode()) > 65_535:
        raise refusal("Question is longer than 65535 bytes.")
    try:
        root = ElementTree.fromstring(question)
    except ElementTree.ParseError:
        raise refusal("There was an error parsing the XML question.", "XMLParseError") from None
    url = root.findtext(f"{QUESTION}ExternalURL", "")
    if root.tag != f"{QUESTION}ExternalQuestion" or root.find(f"{QUESTION}FrameHeight") is None:
        raise refusal("The question is no ExternalQuestion.", "XMLParseError")
    # Unlike MTurk, the stand-in also takes a plain address on this computer.
    if not url.startswith("https://") and not is_loopback(url):
        raise refusal("ExternalURL must use HTTPS.")
    return url
