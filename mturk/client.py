"""The calls to MTurk, through boto3."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, EndpointConnectionError

from crowd.money import decimal_text, parse_amount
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
from mturk.fees import bonus_fee, reward_fee

QUESTION_NAMESPACE = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd"
)
PERCENT_APPROVED = "000000000000000000L0"
LOCALE = "00000000000000000071"
# MTurk refuses a repeated request by its token, but only for 24 hours.
TOKEN_MEMORY = timedelta(hours=23)
LONG_AGO = datetime(2015, 1, 1, tzinfo=UTC)
CREDENTIAL_ERRORS = re.compile(
    "UnrecognizedClient|Signature|AccessDenied|ExpiredToken|InvalidClientToken|MissingAuthentication"
)


@lru_cache(maxsize=4)
def _connect(endpoint: str, key: str, secret: str, session: str | None, timeout: float) -> Any:
    # No retries here: they would hide that an earlier try may have worked. `crowd.sync` tries again.
    config = Config(retries={"total_max_attempts": 1}, connect_timeout=timeout, read_timeout=timeout)
    # With explicit keys, boto3 never goes looking for others.
    return boto3.client(
        "mturk",
        region_name="us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        aws_session_token=session,
        config=config,
    )


class MTurkClient(Client):
    def __init__(self, platform: Platform) -> None:
        self._review_time = timedelta(days=platform.review_days)
        self._key_names = " and ".join(platform.required_settings)
        key, secret = platform.credentials()
        session = os.environ.get("AWS_SESSION_TOKEN") or None
        try:
            self._api = _connect(platform.endpoint, key, secret, session, timeout_seconds())
        except (ValueError, BotoCoreError) as error:
            raise StopBatch(f"MTURK_ENDPOINT_URL or another AWS setting cannot be used: {error}") from None

    def balance(self) -> int:
        return parse_amount(self._call("get_account_balance")["AvailableBalance"])

    def fee(self, reward: int, places: int) -> int:
        return reward_fee(reward)

    def publish(self, offer: Offer) -> str:
        if _forgotten(offer.first_sent) and (found := self.find(offer.token)):
            return found
        try:
            return self._call("create_hit", **_hit(offer, self._review_time))["HIT"]["HITId"]
        except Refused as error:
            if not _says(error, "HitAlreadyExists"):
                raise
        # The message names the HIT too, but in words that AWS does not document.
        if found := self.find(offer.token):
            return found
        raise TryLater("MTurk has the HIT but does not list it yet.")

    def find(self, token: str) -> str | None:
        hits = self._pages("list_hits", "HITs")
        return next((hit["HITId"] for hit in hits if hit.get("RequesterAnnotation") == token), None)

    def reopen(self, posting: str, closes: datetime) -> None:
        self._call_once("update_expiration_for_hit", HITId=posting, ExpireAt=closes)

    def pause(self, posting: str) -> None:
        self.reopen(posting, LONG_AGO)

    stop = pause

    def extend(self, posting: str, places: int) -> None:
        have = self._call("get_hit", HITId=posting)["HIT"]["MaxAssignments"]
        if have < places:
            self._call_once(
                "create_additional_assignments_for_hit",
                HITId=posting,
                NumberOfAdditionalAssignments=places - have,
                UniqueRequestToken=f"{posting[-50:]}-{have}-{places}",
            )

    def submissions(self, posting: str) -> Iterator[Submission]:
        for row in self._pages("list_assignments_for_hit", "Assignments", HITId=posting):
            yield Submission(row["AssignmentId"], row["WorkerId"], Status(row["AssignmentStatus"].lower()))

    def approve(self, submission: str, *, overturn: bool = False) -> None:
        self._decide("approve_assignment", submission, "Approved", OverrideRejection=overturn)

    def reject(self, submission: str, feedback: str, category: str) -> None:
        self._decide("reject_assignment", submission, "Rejected", RequesterFeedback=feedback)

    def _decide(self, operation: str, assignment: str, wanted: str, **arguments: Any) -> None:
        try:
            self._call(operation, AssignmentId=assignment, **arguments)
        except Refused:
            found = self._call("get_assignment", AssignmentId=assignment)["Assignment"]
            if found["AssignmentStatus"] != wanted:
                raise

    def prepare_bonus(self, bonus: Bonus) -> tuple[str, int]:
        return bonus.token, bonus_fee(bonus.amount)

    def pay_bonus(self, bonus: Bonus, reference: str) -> None:
        # After TOKEN_MEMORY, only this mark in the reason shows whether this very bonus was paid.
        mark = f"(ref. {reference[-10:]})"
        reasons = (row["Reason"] for row in self._paid(bonus.submission))
        if _forgotten(bonus.first_sent) and any(mark in reason for reason in reasons):
            return
        self._call_once(
            "send_bonus",
            WorkerId=bonus.worker,
            AssignmentId=bonus.submission,
            BonusAmount=decimal_text(bonus.amount),
            Reason=f"{bonus.reason} {mark}",
            UniqueRequestToken=reference,
        )

    def bonuses(self, submission: str) -> list[int]:
        return [parse_amount(row["BonusAmount"]) for row in self._paid(submission)]

    def _paid(self, assignment: str) -> Iterator[dict[str, Any]]:
        return self._pages("list_bonus_payments", "BonusPayments", AssignmentId=assignment)

    def create_group(self, name: str) -> str:
        try:
            reply = self._call(
                "create_qualification_type",
                Name=name,
                Description="Passed the qualification test of an annotation study.",
                QualificationTypeStatus="Active",
            )
            return reply["QualificationType"]["QualificationTypeId"]
        except Refused as error:
            if not _says(error, "already created a QualificationType"):
                raise
        own = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        for row in self._pages("list_qualification_types", "QualificationTypes", **own):
            if row["Name"] == name:
                return row["QualificationTypeId"]
        raise TryLater("MTurk has the qualification type but does not list it yet.")

    def add_to_group(self, group: str, worker: str) -> None:
        self._call(
            "associate_qualification_with_worker",
            QualificationTypeId=group,
            WorkerId=worker,
            IntegerValue=1,
            SendNotification=False,
        )

    def remove_from_group(self, group: str, worker: str) -> None:
        with suppress(Refused):  # They do not hold it.
            self._call("disassociate_qualification_from_worker", QualificationTypeId=group, WorkerId=worker)

    def _pages(self, operation: str, key: str, **arguments: Any) -> Iterator[dict[str, Any]]:
        while True:
            reply = self._call(operation, MaxResults=100, **arguments)
            yield from reply.get(key, [])
            if not reply.get("NextToken"):
                return
            arguments["NextToken"] = reply["NextToken"]

    def _call_once(self, operation: str, **arguments: Any) -> None:
        """MTurk answers a repeated request with an error, which means that the first one worked."""
        try:
            self._call(operation, **arguments)
        except Refused as error:
            if not _says(error, "has already been processed", arguments.get("UniqueRequestToken", "")):
                raise

    def _call(self, operation: str, **arguments: Any) -> dict[str, Any]:
        # `from None` throughout: the original messages may name a worker, and tracebacks are logged.
        try:
            return getattr(self._api, operation)(**arguments)
        except ClientError as error:
            raise _classify(error.response, arguments.get("WorkerId"), self._key_names) from None
        except (EndpointConnectionError, ConnectTimeoutError):
            raise TryLater("MTurk cannot be reached.") from None
        except BotoCoreError as error:
            raise OutcomeUnknown(f"MTurk did not answer ({type(error).__name__}).") from None


def _classify(response: dict[str, Any], worker: str | None, keys: str) -> PlatformError:
    code, status = response["Error"].get("Code", ""), response["ResponseMetadata"]["HTTPStatusCode"]
    message = f"{response['Error'].get('Message', '')} [{response.get('TurkErrorCode') or code}]"
    message = message.replace(worker, "(worker)") if worker else message
    if "Throttl" in code or status == 429:
        return TryLater("MTurk asks for fewer requests.")
    if code == "ServiceFault" or status >= 500:
        return OutcomeUnknown(f"MTurk had a fault of its own (HTTP {status}).")
    if status in (401, 403) or CREDENTIAL_ERRORS.search(code):
        return StopBatch(f"MTurk does not accept the credentials ({code}). Check {keys}.")
    if re.search("sufficient ?funds", message, re.IGNORECASE):
        return StopBatch("The MTurk account has too little money. Add funds to it, then resume the batch.")
    return Refused(f"MTurk refused: {message}")


def _says(error: Refused, *phrases: str) -> bool:
    return any(phrase and phrase.lower() in str(error).lower() for phrase in phrases)


def _forgotten(first_sent: datetime) -> bool:
    return datetime.now(UTC) - first_sent > TOKEN_MEMORY


def _hit(offer: Offer, review_time: timedelta) -> dict[str, Any]:
    return {
        "Title": offer.title,
        "Description": offer.description,
        "Keywords": "language, sentences, annotation, research",
        "Reward": decimal_text(offer.reward),
        "MaxAssignments": offer.places,
        "LifetimeInSeconds": max(int((offer.closes - datetime.now(UTC)).total_seconds()), 30),
        "AssignmentDurationInSeconds": offer.allowed_minutes * 60,
        "AutoApprovalDelayInSeconds": int(review_time.total_seconds()),
        "Question": (
            f'<ExternalQuestion xmlns="{QUESTION_NAMESPACE}"><ExternalURL>{escape(offer.url)}</ExternalURL>'
            "<FrameHeight>0</FrameHeight></ExternalQuestion>"
        ),
        "QualificationRequirements": list(_requirements(offer)),
        "RequesterAnnotation": offer.token,
        "UniqueRequestToken": offer.token,
    }


def _requirements(offer: Offer) -> Iterator[dict[str, Any]]:
    if offer.group:
        yield {
            "QualificationTypeId": offer.group,
            "Comparator": "Exists",
            "ActionsGuarded": "DiscoverPreviewAndAccept",
        }
    if offer.countries:
        locales = [{"Country": country} for country in offer.countries]
        yield {"QualificationTypeId": LOCALE, "Comparator": "In", "LocaleValues": locales}
    if offer.min_approval:
        yield {
            "QualificationTypeId": PERCENT_APPROVED,
            "Comparator": "GreaterThanOrEqualTo",
            "IntegerValues": [offer.min_approval],
        }
