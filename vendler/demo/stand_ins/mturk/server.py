"""The stand-in on the wire: AWS's JSON protocol for the requester, and plain pages for a worker."""

from html import escape

from botocore import xform_name

from crowd.money import display
from mturk.platform import WORKER_ID
from vendler.demo.stand_ins.mturk.api import Api, check_limits, error
from vendler.demo.stand_ins.mturk.market import Assignment, Hit, Market
from vendler.demo.stand_ins.serving import NotPossible, Reply, Request, StandIn

TARGET = "MTurkRequesterServiceV20170117."
ACCESS_KEY = "STANDINACCESSKEY"
SIGNED = f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/"


class MTurkStandIn(StandIn):
    label = "MTurk"
    currency = "USD"
    throttled = error("ThrottlingException", "Rate exceeded")
    broken = error("ServiceFault", "The service is temporarily unable to process the request.", 500)

    def __init__(self, balance: int = 50_000) -> None:
        super().__init__(balance)
        self.market = Market()
        self.api = Api(self, self.market)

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
        if not request.headers.get("Authorization", "").startswith(SIGNED):
            return error("UnrecognizedClientException", "The security token in the request is invalid.")
        method = getattr(self.api, xform_name(operation), None) if operation.isalpha() else None
        if not callable(method):
            return error("UnknownOperationException", f"The stand-in has no {operation}.")
        self.balance -= self.market.pass_time(self.now())
        check_limits(request.values)
        return Reply.of(method(request.values))

    def accept(self, hit: Hit, worker: str) -> Assignment:
        with self.lock:
            return self.market.accept(hit, worker, self.now())

    def visit(self, request: Request) -> Reply | None:
        self.balance -= self.market.pass_time(self.now())
        if not WORKER_ID.fullmatch(worker := request.values.get("worker", "ADEMOWORKER1").upper()):
            raise NotPossible("A worker id is an A followed by letters and digits.")
        match request.method, request.path, self.market.hits.get(request.values.get("hit", "")):
            case "POST", "/mturk/externalSubmit", _:
                self.market.submit(request.values, self.now())
                return self.page("HIT submitted", "<p>The requester can now review it.</p>")
            case "POST", "/accept", Hit() as hit:
                self.accept(hit, worker)
                return Reply(303, headers={"Location": f"/hit?hit={hit.id}&worker={worker}"})
            case "POST", "/return", Hit() as hit:
                self.market.give_up(self.accept(hit, worker))
                return Reply(303, headers={"Location": f"/?worker={worker}"})
            case "GET", "/hit", Hit() as hit:
                return self._frame(hit, worker)
            case "GET", "/", _:
                return self._hits(worker)
        return None

    def _hits(self, worker: str) -> Reply:
        rows = "".join(
            f'<tr><td><a href="/hit?hit={hit.id}&amp;worker={worker}">{escape(hit.request["Title"])}</a>'
            f"<td>{display(hit.reward, self.currency)}<td>{len(hit.available(self.now()))}"
            for hit in self.market.hits.values()
        )
        return self.listing("HITs", "worker", worker, f"<tr><th>HIT<th>Reward<th>Available{rows}")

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
