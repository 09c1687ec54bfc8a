"""The stand-in on the wire: AWS's JSON protocol for the requester, and plain pages for a worker."""

from html import escape
from urllib.parse import urlencode

from botocore import xform_name

from crowd.money import display
from mturk.platform import WORKER_ID
from vendler.demo.stand_ins.mturk.api import Api, check_limits
from vendler.demo.stand_ins.mturk.market import Assignment, Hit, Market, NotPossible
from vendler.demo.stand_ins.serving import Fault, Reply, Request, StandIn

TARGET = "MTurkRequesterServiceV20170117."
ACCESS_KEY = "STANDINACCESSKEY"


class MTurkStandIn(StandIn):
    label = "MTurk"
    page_size = 100

    def __init__(self, balance: int = 50_000, port: int = 0) -> None:
        super().__init__(balance, port)
        self.market = Market()
        self.api = Api(self)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "MTURK_ENDPOINT_URL": self.url,
            "MTURK_SUBMIT_ORIGINS": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": "stand-in",
            "AWS_SESSION_TOKEN": "",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def operation(self, request: Request) -> str | None:
        return request.headers.get("X-Amz-Target", "").removeprefix(TARGET) or None

    def call(self, operation: str, request: Request) -> Reply:
        if not request.headers.get("Authorization", "").startswith(
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/"
        ):
            return _error(
                "UnrecognizedClientException", "The security token included in the request is invalid."
            )
        method = getattr(self.api, xform_name(operation), None) if operation.isalpha() else None
        if not callable(method):
            return _error("UnknownOperationException", f"The stand-in has no {operation}.")
        self.balance -= self.market.pass_time(self.now())
        check_limits(request.json)
        return Reply.of(method(request.json))

    def failure(self, fault: Fault) -> Reply:
        if fault is Fault.THROTTLE:
            return _error("ThrottlingException", "Rate exceeded")
        return _error("ServiceFault", "The service is temporarily unable to process the request.", 500)

    def accept(self, hit: Hit, worker: str) -> Assignment:
        with self.lock:
            return self.market.accept(hit, worker, self.now())

    def visit(self, request: Request) -> Reply:
        self.balance -= self.market.pass_time(self.now())
        values = request.query | request.form
        worker, hit = (
            values.get("worker", "ADEMOWORKER1").upper(),
            self.market.hits.get(values.get("hit", "")),
        )
        try:
            if not WORKER_ID.fullmatch(worker):
                raise NotPossible("A worker id is an A followed by letters and digits.")
            match request.method, request.path, hit:
                case "POST", "/mturk/externalSubmit", _:
                    self.market.submit(request.form, self.now())
                    return self.page("HIT submitted", "<p>The requester can now review it.</p>")
                case "POST", "/accept", Hit() as hit:
                    self.accept(hit, worker)
                    return Reply.redirect(f"/hit?{urlencode({'hit': hit.id, 'worker': worker})}")
                case "POST", "/return", Hit() as hit:
                    self.market.give_up(self.accept(hit, worker))
                    return Reply.redirect(f"/?worker={worker}")
                case "GET", "/hit", Hit() as hit:
                    return self._frame(hit, worker)
                case "GET", "/", _:
                    return self._hits(worker)
        except NotPossible as error:
            return self.page(str(error), "", 400)
        return self.page("There is no such page.", "", 404)

    def _hits(self, worker: str) -> Reply:
        rows = "".join(
            f'<tr><td><a href="/hit?hit={hit.id}&amp;worker={worker}">{escape(hit.request["Title"])}</a>'
            f"<td>{display(hit.reward, 'USD')}<td>{len(hit.available(self.now()))}"
            for hit in self.market.hits.values()
        )
        earned = sum(cents for payee, _, cents in self.market.paid if payee == worker)
        return self.page(
            "HITs",
            f'<form><label>Worker id <input name="worker" value="{worker}"></label> '
            f"<button>Switch</button></form><p>Earned: {display(earned, 'USD')}</p>"
            f"<table><tr><th>HIT<th>Reward<th>Available{rows}</table>",
        )

    def _frame(self, hit: Hit, worker: str) -> Reply:
        held = next((found for found in hit.having("Accepted") if found.worker == worker), None)
        action = "return" if held else "accept"
        return self.page(
            hit.request["Title"],
            f'<form method="post" action="/{action}?hit={hit.id}&amp;worker={worker}">'
            f"<button>{action.title()} HIT</button></form>"
            '<iframe title="HIT" sandbox="allow-forms allow-scripts allow-same-origin allow-popups" '
            f'src="{escape(hit.frame_url(self.url, held))}"></iframe>',
        )


def _error(kind: str, message: str, status: int = 400) -> Reply:
    return Reply.of({"__type": kind, "Message": message}, status)
