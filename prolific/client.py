"""The calls to Prolific's REST API."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from html import escape
from itertools import count
from typing import Any

import httpx

from crowd.money import decimal_text, divide_up
from crowd.platforms import (
    Bonus,
    Client,
    Offer,
    OutcomeUnknown,
    Platform,
    PlatformError,
    Refused,
    Status,
    StopBatch,
    Submission,
    TryLater,
    timeout_seconds,
)

# Prolific fills these in. They must reach it without percent-encoding.
PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
# Any other status is taken to mean that the participant is still at work.
STATUSES = {
    "AWAITING REVIEW": Status.SUBMITTED,
    "APPROVED": Status.APPROVED,
    "PARTIALLY APPROVED": Status.APPROVED,
    "REJECTED": Status.REJECTED,
    "RETURNED": Status.RETURNED,
    "SCREENED OUT": Status.RETURNED,
    "TIMED-OUT": Status.TIMED_OUT,
}


class _Missing(Refused):
    """A 404, which is also how Prolific says that a list has no more pages."""


@lru_cache(maxsize=4)
def _connect(endpoint: str, token: str, timeout: float) -> httpx.Client:
    # httpx repeats no request by itself, which paying a bonus relies on.
    return httpx.Client(base_url=endpoint, headers={"Authorization": f"Token {token}"}, timeout=timeout)


class ProlificClient(Client):
    def __init__(self, platform: Platform) -> None:
        self._currencies = platform.minimums.keys()
        token, self._workspace, self._project = platform.credentials()
        try:
            self._http = _connect(platform.endpoint, token, timeout_seconds())
        except (httpx.InvalidURL, UnicodeError):
            raise StopBatch(
                "PROLIFIC_API_URL or PROLIFIC_API_TOKEN holds a character that it cannot."
            ) from None

    def balance(self) -> int:
        return round(self._funds()["available_balance"])

    def currency(self) -> str:
        currency = self._funds()["currency_code"]
        if currency not in self._currencies:
            raise StopBatch(f"The Prolific workspace is in {currency}. Vendler can pay in GBP or USD only.")
        return currency

    def _funds(self) -> dict[str, Any]:
        try:
            return self._call("GET", f"workspaces/{self._workspace}/balance/")
        except _Missing:
            raise StopBatch("Prolific has no such workspace. Check PROLIFIC_WORKSPACE_ID.") from None

    def fee(self, reward: int, places: int) -> int:
        body = {"reward": reward, "total_available_places": places}
        reply = self._call("POST", "study-cost-calculator/", body)
        fee = divide_up(round(reply["total_cost"]), places) - reward
        if fee < 0:
            raise Refused("Prolific's price is below the rewards themselves, so it cannot be trusted.")
        return fee

    def publish(self, offer: Offer) -> str:
        study = self.find(offer.token) or self._call("POST", "studies/", self._study(offer))["id"]
        self._move(study, {"UNPUBLISHED": "PUBLISH"})
        return study

    def find(self, token: str) -> str | None:
        found = [study for study in self._pages("studies/") if study.get("internal_name") == token]
        # A request that timed out and was repeated may have made two drafts. Prefer the published one.
        found.sort(key=lambda study: study["status"] == "UNPUBLISHED")
        return found[0]["id"] if found else None

    def reopen(self, posting: str, closes: datetime) -> None:
        self._move(posting, {"PAUSED": "START", "UNPUBLISHED": "PUBLISH"})

    def pause(self, posting: str) -> None:
        self._move(posting, {"ACTIVE": "PAUSE"})

    def stop(self, posting: str) -> None:
        self._move(posting, dict.fromkeys(["ACTIVE", "PAUSED", "AWAITING REVIEW"], "STOP"))

    def _move(self, study: str, actions: dict[str, str]) -> None:
        status = self._call("GET", f"studies/{study}/")["status"]
        if status == "PUBLISHING" and "ACTIVE" in actions:
            raise TryLater("Prolific is still publishing the study.")
        if status in actions:
            self._call("POST", f"studies/{study}/transition/", {"action": actions[status]})

    def extend(self, posting: str, places: int) -> None:
        if self._call("GET", f"studies/{posting}/")["total_available_places"] < places:
            self._call("PATCH", f"studies/{posting}/", {"total_available_places": places})

    def submissions(self, posting: str) -> Iterator[Submission]:
        for row in self._pages("submissions/", study=posting, ordering="started_at"):
            yield Submission(row["id"], row["participant_id"], STATUSES.get(row["status"], Status.WORKING))

    def approve(self, submission: str, *, overturn: bool = False) -> None:
        self._call("POST", f"submissions/{submission}/transition/", {"action": "APPROVE"})

    def reject(self, submission: str, feedback: str, category: str) -> None:
        body = {"action": "REJECT", "message": feedback, "rejection_category": category}
        self._call("POST", f"submissions/{submission}/transition/", body)

    def request_return(self, submission: str, reason: str) -> None:
        self._call("POST", f"submissions/{submission}/request-return/", {"request_return_reasons": [reason]})

    def prepare_bonus(self, bonus: Bonus) -> tuple[str, int]:
        # Rewards are in cents, but bonuses in whole pounds or dollars.
        body = {"study_id": bonus.posting, "csv_bonuses": f"{bonus.submission},{decimal_text(bonus.amount)}"}
        reply = self._call("POST", "submissions/bonus-payments/", body)
        fee = round(reply["total_amount"]) - bonus.amount
        if not 0 <= fee <= bonus.amount + 1:
            raise Refused(
                f"Prolific would charge {decimal_text(bonus.amount + fee)} for this, so it was not paid."
            )
        return reply["id"], fee

    def pay_bonus(self, bonus: Bonus, reference: str) -> None:
        """Not safe to repeat: each call pays."""
        self._send("POST", f"bulk-bonus-payments/{reference}/pay/", {})

    def bonuses(self, submission: str) -> list[int]:
        paid = self._call("GET", f"submissions/{submission}/").get("bonus_payments") or []
        return [round(amount) for amount in paid]

    def create_group(self, name: str) -> str:
        # A repeat after a lost reply leaves an empty group behind, which does no harm.
        body = {"name": name, "workspace_id": self._workspace}
        return self._call("POST", "participant-groups/", body)["id"]

    def add_to_group(self, group: str, worker: str) -> None:
        self._send("POST", f"participant-groups/{group}/participants/", {"participant_ids": [worker]})

    def remove_from_group(self, group: str, worker: str) -> None:
        self._send("DELETE", f"participant-groups/{group}/participants/", {"participant_ids": [worker]})

    def _study(self, offer: Offer) -> dict[str, Any]:
        allowed = {"filter_id": "participant_group_allowlist", "selected_values": [offer.group]}
        return {
            "name": offer.title,
            "internal_name": offer.token,
            # Prolific shows the description as HTML.
            "description": escape(offer.description, quote=False),
            "external_study_url": f"{offer.url}?{PARAMETERS}",
            "prolific_id_option": "url_parameters",
            "total_available_places": offer.places,
            "estimated_completion_time": offer.minutes,
            "maximum_allowed_time": offer.allowed_minutes,
            "reward": offer.reward,
            # All participants get the same completion code, so entering it must not approve the work.
            "completion_codes": [
                {"code": offer.code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
            ],
            "project": self._project,
            "filters": [allowed] if offer.group else [],
            "submissions_config": {"max_submissions_per_participant": offer.lists_per_worker or -1}
            | ({"max_concurrent_submissions": offer.at_once} if offer.at_once else {}),
        }

    def _pages(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        for page in count(1):
            try:
                reply = self._call("GET", path, query={**query, "page": page, "page_size": 100})
            except _Missing:
                if page == 1:
                    raise
                return
            yield from reply["results"]
            if not reply["results"] or not ((reply.get("_links") or {}).get("next") or {}).get("href"):
                return

    def _call(self, method: str, path: str, body: Any = None, query: Any = None) -> dict[str, Any]:
        try:
            return self._send(method, path, body, query).json()
        except ValueError:
            raise OutcomeUnknown("Prolific's reply was not JSON.") from None

    def _send(self, method: str, path: str, body: Any = None, query: Any = None) -> httpx.Response:
        try:
            response = self._http.request(method, path, json=body, params=query)
        except httpx.UnsupportedProtocol:
            raise StopBatch("PROLIFIC_API_URL must begin with https://.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            raise TryLater("Prolific cannot be reached.") from None
        except httpx.HTTPError as error:
            raise OutcomeUnknown(f"Prolific did not answer ({type(error).__name__}).") from None
        if not response.is_success:
            raise _classify(response)
        return response


def _classify(response: httpx.Response) -> PlatformError:
    status = response.status_code
    if status == 429:
        return TryLater("Prolific asks for fewer requests.")
    if status >= 500 or status == 408:
        return OutcomeUnknown(f"Prolific had a fault of its own (HTTP {status}).")
    if status in (401, 403):
        return StopBatch(
            f"Prolific does not accept the credentials (HTTP {status}). Check PROLIFIC_API_TOKEN."
        )
    try:
        error = response.json()["error"]
        message = str(error.get("detail") or error["title"])
    except (ValueError, LookupError, TypeError, AttributeError):
        message = f"HTTP {status}"
    # The message may name a participant. Their ids look like any other id, so all are blanked.
    message = re.sub(r"\b[0-9a-f]{24}\b", "(id)", message)[:500]
    if status == 402 or re.search("funds|balance", message, re.IGNORECASE):
        return StopBatch(
            "The Prolific workspace has too little money. Add funds to it, then resume the batch."
        )
    return (_Missing if status == 404 else Refused)(f"Prolific refused: {message}")
