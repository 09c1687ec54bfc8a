"""The researcher's API of the stand-in: a method for each route, with its limits and errors."""

from math import ceil, sqrt
from typing import TypeVar

from annotation.errors import InputError
from crowd.money import parse_amount
from prolific.platform import Prolific
from vendler.demo.stand_ins.prolific.market import Market, Study, Submission, new_id, with_fees
from vendler.demo.stand_ins.serving import Json, Reply, StandIn

Row = TypeVar("Row")

WORKSPACE = "stand-in"
ROUTES = {
    f"GET workspaces/{WORKSPACE}/balance/": "balance",
    "POST study-cost-calculator/": "cost",
    "GET studies/": "list_studies",
    "POST studies/": "create_study",
    "GET studies/ID/": "get_study",
    "PATCH studies/ID/": "patch_study",
    "POST studies/ID/transition/": "move_study",
    "GET submissions/": "list_submissions",
    "GET submissions/ID/": "get_submission",
    "POST submissions/ID/transition/": "move_submission",
    "POST submissions/ID/request-return/": "request_return",
    "POST submissions/bonus-payments/": "prepare_bonuses",
    "POST bulk-bonus-payments/ID/pay/": "pay_bonuses",
    "POST participant-groups/": "create_group",
    "POST participant-groups/ID/participants/": "add_participants",
    "DELETE participant-groups/ID/participants/": "remove_participants",
}
STUDY_FIELDS = (
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "completion_codes",
)
MOVES = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
    ("AWAITING REVIEW", "STOP"): "COMPLETED",
}


def refusal(detail: str, status: int = 400) -> Reply:
    error = {"status": status, "error_code": status * 100, "title": "The request failed.", "detail": detail}
    return Reply.of({"error": error}, status)


class Api:
    """Each method takes the body or query, and the id in the path if there is one."""

    def __init__(self, server: StandIn, market: Market) -> None:
        self.server, self.market = server, market
        self._bonuses: dict[str, list[tuple[Submission, int]]] = {}

    def balance(self, query: Json) -> Reply:
        return Reply.of({"currency_code": self.server.currency, "available_balance": self.server.balance})

    def cost(self, body: Json) -> Reply:
        return Reply.of({"total_cost": with_fees(body["reward"]) * body["total_available_places"]})

    def list_studies(self, query: Json) -> Reply:
        return _page(query, [study.describe() for study in self.market.studies.values()])

    def create_study(self, body: Json) -> Reply:
        _require(body, *STUDY_FIELDS)
        minutes = body["estimated_completion_time"]
        least = 2 + 2 * minutes + 2 * sqrt(minutes)
        if body.setdefault("maximum_allowed_time", ceil(least)) < least:
            raise refusal(f"maximum_allowed_time must be at least {ceil(least)}.")
        if not isinstance(body["reward"], int):
            raise refusal("reward is a whole number of cents.")
        if body["reward"] * 60 < 600 * minutes:
            raise refusal("The reward is under the minimum of £6.00 an hour.")
        for rule in body.get("filters", []):
            for group in rule["selected_values"]:
                _get(self.market.groups, group)
        study = Study(body)
        self.market.studies[study.id] = study
        return Reply.of(study.describe(), 201)

    def get_study(self, query: Json, key: str) -> Reply:
        return Reply.of(_get(self.market.studies, key).describe())

    def patch_study(self, body: Json, key: str) -> Reply:
        study = _get(self.market.studies, key)
        if study.status != "UNPUBLISHED":
            more = body.get("total_available_places", 0) - study.fields["total_available_places"]
            if more < 0 or len(body) > 1:
                raise refusal("Of a published study only the places can change, and only upward.")
            self._charge(with_fees(study.fields["reward"]) * more)
            study.status = "ACTIVE" if study.status in ("COMPLETED", "AWAITING REVIEW") else study.status
        study.fields |= body
        study.follow_places()
        return Reply.of(study.describe())

    def move_study(self, body: Json, key: str) -> Reply:
        study = _get(self.market.studies, key)
        if (study.status, body.get("action")) not in MOVES:
            raise refusal(f"{body.get('action')} is not possible for a study that is {study.status}.")
        if body["action"] == "PUBLISH":
            self._charge(with_fees(study.fields["reward"]) * study.fields["total_available_places"])
        study.status = MOVES[study.status, body["action"]]
        study.follow_places()
        return Reply.of(study.describe())

    def list_submissions(self, query: Json) -> Reply:
        study = _get(self.market.studies, query.get("study", ""))
        rows = [{"id": s.id, "participant_id": s.participant, "status": s.status} for s in study.submissions]
        return _page(query, rows)

    def get_submission(self, query: Json, key: str) -> Reply:
        row = _get(self.market.submissions, key)
        return Reply.of({"id": row.id, "status": row.status, "bonus_payments": row.bonuses})

    def move_submission(self, body: Json, key: str) -> Reply:
        submission = _get(self.market.submissions, key)
        match body.get("action"), submission.status:
            case ("APPROVE", "APPROVED") | ("REJECT", "REJECTED"):
                pass
            case "APPROVE", "AWAITING REVIEW":
                self.market.approve(submission)
            case "REJECT", "AWAITING REVIEW":
                if len(body.get("message", "")) < 100:
                    raise refusal("The message must have at least 100 characters.")
                if body.get("rejection_category") not in Prolific.rejection_categories:
                    raise refusal("rejection_category is not valid.")
                submission.message = body["message"]
                self.market.move(submission, "REJECTED")
            case action, status:
                raise refusal(f"{action} is not possible: {submission.participant} is {status}.")
        return self.get_submission({}, key)

    def request_return(self, body: Json, key: str) -> Reply:
        _require(body, "request_return_reasons")
        _get(self.market.submissions, key).return_reasons = body["request_return_reasons"]
        return self.get_submission({}, key)

    def prepare_bonuses(self, body: Json) -> Reply:
        _require(body, "study_id", "csv_bonuses")
        submissions = _get(self.market.studies, body["study_id"]).submissions
        known = {name: row for row in submissions for name in (row.id, row.participant)}
        try:
            lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
            bonuses = [(known[name], parse_amount(amount)) for name, amount in lines]
        except (KeyError, ValueError, InputError):
            raise refusal("csv_bonuses holds an unknown id or a malformed line.") from None
        key = new_id()
        self._bonuses[key] = bonuses
        return Reply.of({"id": key, "total_amount": sum(with_fees(cents) for _, cents in bonuses)}, 201)

    def pay_bonuses(self, body: Json, key: str) -> Reply:
        """Pays again each time, as Prolific does."""
        bonuses = _get(self._bonuses, key)
        self._charge(sum(with_fees(cents) for _, cents in bonuses))
        for submission, cents in bonuses:
            submission.bonuses.append(cents)
            self.market.paid.append((submission.participant, "bonus", cents))
        return Reply(202)

    def create_group(self, body: Json) -> Reply:
        _require(body, "name", "workspace_id")
        key = new_id()
        self.market.groups[key] = set()
        return Reply.of({"id": key, "name": body["name"]}, 201)

    def add_participants(self, body: Json, key: str) -> Reply:
        _get(self.market.groups, key).update(body["participant_ids"])
        return Reply.of({})

    def remove_participants(self, body: Json, key: str) -> Reply:
        _get(self.market.groups, key).difference_update(body["participant_ids"])
        return Reply.of({})

    def _charge(self, cents: int) -> None:
        if cents > self.server.balance:
            raise refusal("Insufficient funds in the workspace.")
        self.server.balance -= cents


def _get(rows: dict[str, Row], key: str) -> Row:
    if key not in rows:
        raise refusal("Not found.", 404)
    return rows[key]


def _require(body: Json, *names: str) -> None:
    if missing := [name for name in names if not body.get(name)]:
        raise refusal(f"Required: {', '.join(missing)}.")


def _page(query: Json, rows: list[Json]) -> Reply:
    number, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), 100)
    page = rows[(number - 1) * size : number * size]
    if number > 1 and not page:
        raise refusal("Invalid page.", 404)
    # As at Prolific, a full page always names a next one, even if asking for that gives a 404.
    following = f"?page={number + 1}&page_size={size}" if len(page) == size else None
    return Reply.of({"results": page, "_links": {"next": {"href": following}}})
