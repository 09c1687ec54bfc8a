"""The stand-in on the wire: REST for the researcher, and plain pages for a participant."""

import re
from html import escape
from http.cookies import SimpleCookie

from crowd.money import display
from prolific.platform import ID
from vendler.demo.stand_ins.prolific.api import ROUTES, WORKSPACE, Api, refusal
from vendler.demo.stand_ins.prolific.market import Market, Study, Submission
from vendler.demo.stand_ins.serving import NotPossible, Reply, Request, StandIn

API = "/api/v1/"
TOKEN = "stand-in"
COOKIE = "stand_in_submission"
ID_IN_PATH = re.compile(r"[0-9a-f]{24}")


class ProlificStandIn(StandIn):
    label = "Prolific"
    currency = "GBP"
    throttled = refusal("Too many requests.", 429)
    broken = Reply(502, "Bad Gateway")

    def __init__(self, balance: int = 50_000) -> None:
        super().__init__(balance)
        self.market = Market()
        self.api = Api(self, self.market)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "PROLIFIC_API_URL": self.url + API,
            "PROLIFIC_COMPLETE_URL": f"{self.url}/submissions/complete",
            "PROLIFIC_API_TOKEN": TOKEN,
            "PROLIFIC_WORKSPACE_ID": WORKSPACE,
            "PROLIFIC_PROJECT_ID": "stand-in",
            "PROLIFIC_CURRENCY": self.currency,
        }

    def operation(self, request: Request) -> str | None:
        if not request.path.startswith(API):
            return None
        route = ID_IN_PATH.sub("ID", request.path.removeprefix(API))
        return ROUTES.get(f"{request.method} {route}", "unknown")

    def call(self, operation: str, request: Request) -> Reply:
        if request.headers.get("Authorization") != f"Token {TOKEN}":
            return refusal("Invalid token.", 401)
        if operation == "unknown":
            return refusal("Not found.", 404)
        self.market.pass_time(self.now())
        return getattr(self.api, operation)(request.values, *ID_IN_PATH.findall(request.path))

    def start(self, study: Study, participant: str) -> Submission:
        with self.lock:
            self.market.pass_time(self.now())
            return self.market.start(study, participant, self.now())

    def visit(self, request: Request) -> Reply | None:
        self.market.pass_time(self.now())
        if not ID.fullmatch(participant := request.values.get("participant", "demo1")):
            raise NotPossible("A participant id has letters and digits only.")
        match request.method, request.path, self.market.studies.get(request.values.get("study", "")):
            case "POST", "/start", Study() as study:
                begun = self.start(study, participant)
                # The address that ends a study names nobody, so a cookie must, as at Prolific.
                return Reply(303, headers={"Location": begun.url, "Set-Cookie": f"{COOKIE}={begun.id}"})
            case "GET", "/submissions/complete", _:
                submission = self._unsubmitted(request)
                self.market.complete(submission, request.values.get("cc", "NOCODE"))
                if submission.status == "TIMED-OUT":
                    raise NotPossible("Your time ran out. The researcher can still pay you.")
                return self.page("Submission complete", "<p>The researcher can now review it.</p>")
            case "GET", "/", _:
                return self._studies(participant)
        return None

    def _unsubmitted(self, request: Request) -> Submission:
        cookie = SimpleCookie(request.headers.get("Cookie", "")).get(COOKIE)
        submission = self.market.submissions.get(cookie.value if cookie else "")
        if submission is None or submission.status not in ("ACTIVE", "TIMED-OUT"):
            raise NotPossible("You have no study in progress.")
        return submission

    def _studies(self, participant: str) -> Reply:
        rows = "".join(
            f"<tr><td>{escape(study.fields['name'])}<td>{display(study.fields['reward'], self.currency)}"
            f'<td>{study.free_places}<td><form method="post" action="/start?study={study.id}&amp;'
            f'participant={participant}"><button>Take part</button></form>'
            for study in self.market.studies.values()
            if study.status == "ACTIVE"
        )
        heading = "<tr><th>Study<th>Reward<th>Places<th>"
        return self.listing("Studies", "participant", participant, heading + rows)
