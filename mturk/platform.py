"""MTurk's rules and settings. Pages use this, so it does not import boto3."""

import os
import re
from collections.abc import Mapping

from annotation.errors import InputError
from crowd.platforms import Arrival, Client, HandBack, Platform
from mturk.fees import MAX_CHEAP_ASSIGNMENTS, bonus_fee

SUBMIT_ORIGINS = "https://www.mturk.com,https://workersandbox.mturk.com"
PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MAX_FEEDBACK = 1024
FORBIDDEN_IN_FEEDBACK = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
ID = re.compile(r"[A-Z0-9]{1,64}")
WORKER_ID = re.compile(r"A[A-Z0-9]{1,63}")


class MTurk(Platform):
    name = "mturk"
    label = "MTurk"
    notice = (
        "AWS announced MTurk's permanent closure for 30 September 2026, a date that has passed. Use Prolific "
        "or an open link to reach workers. This adapter follows the API that boto3 describes and has never "
        "been run against the live service."
    )
    minimums = {"USD": 725}
    whose_minimum = "the US federal minimum wage (MTurk sets no minimum)"
    required_settings = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    endpoint_setting = "MTURK_ENDPOINT_URL"
    default_endpoint = "https://mturk-requester.us-east-1.amazonaws.com"
    posting_noun = "HITs"
    review_days = 7
    max_places = MAX_CHEAP_ASSIGNMENTS
    repeats_bonus_safely = True
    overturns_rejections = True
    filters_workers = True
    reopens_rejected = False

    def split(self, places: int, per_item: int) -> list[int]:
        # A worker may take a HIT only once, so many small HITs let one worker do many lists.
        size = min(per_item, self.max_places)
        full, rest = divmod(places, size)
        return [size] * full + [rest] * bool(rest)

    def least_bonus_fee(self, amount: int, reward: int, reward_fee: int) -> int:
        return bonus_fee(amount)

    def check_feedback(self, feedback: str, category: str) -> None:
        if len(feedback) > MAX_FEEDBACK or FORBIDDEN_IN_FEEDBACK.search(feedback):
            raise InputError(f"MTurk takes up to {MAX_FEEDBACK:,} characters, and no control characters.")

    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        assignment = query.get("assignmentId", PREVIEW)
        if assignment == PREVIEW:
            return None
        worker, hit = query.get("workerId", ""), query.get("hitId", "")
        if not (ID.fullmatch(assignment) and ID.fullmatch(hit) and WORKER_ID.fullmatch(worker)):
            raise InputError("This address is incomplete. Open the HIT again on MTurk.")
        submit_to = query.get("turkSubmitTo", "").rstrip("/")
        allowed = (os.environ.get("MTURK_SUBMIT_ORIGINS") or SUBMIT_ORIGINS).replace(",", " ").split()
        if submit_to not in [origin.rstrip("/") for origin in allowed]:
            raise InputError(
                "This address would hand your work to a site other than MTurk. Open the HIT again."
            )
        return Arrival(worker, assignment, hit, submit_to)

    def hand_back(self, submission: str, return_to: str, code: str) -> HandBack:
        # MTurk is said to refuse a form that holds nothing but the assignment's id.
        fields = {"assignmentId": submission, "code": code}
        return HandBack("post", f"{return_to}/mturk/externalSubmit", fields)

    def client(self) -> Client:
        from mturk.client import MTurkClient

        return MTurkClient(self)
