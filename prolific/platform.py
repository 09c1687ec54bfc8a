"""Prolific's rules and settings."""

import os
import re
from collections.abc import Mapping, Sequence

from annotation.errors import InputError
from crowd.platforms import Arrival, Client, HandBack, Platform

COMPLETE_URL = "https://app.prolific.com/submissions/complete"
MIN_FEEDBACK = 100
ID = re.compile(r"[A-Za-z0-9]{1,64}")


class Prolific(Platform):
    name = "prolific"
    label = "Prolific"
    notice = (
        "Prolific has no sandbox: launching spends real money. This adapter follows Prolific's API "
        "description and has never been run against the live service, so begin with a small batch."
    )
    minimums = {"GBP": 600, "USD": 800}
    whose_minimum = "Prolific's minimum"
    required_settings = ("PROLIFIC_API_TOKEN", "PROLIFIC_WORKSPACE_ID", "PROLIFIC_PROJECT_ID")
    endpoint_setting = "PROLIFIC_API_URL"
    default_endpoint = "https://api.prolific.com/api/v1/"
    posting_noun = "studies"
    review_days = 21
    requests_returns = True
    lists_unsubmitted = True
    holds_when_full = True
    rejection_categories = (
        "LOW_EFFORT",
        "FAILED_INSTRUCTIONS",
        "FAILED_CHECK",
        "TOO_QUICKLY",
        "TOO_SLOWLY",
        "NO_DATA",
        "NO_CODE",
        "BAD_CODE",
        "MALINGERING",
        "INCOMP_LONGITUDINAL",
        "UNSUPP_DEVICE",
        "OTHER",
    )

    @property
    def currencies(self) -> Sequence[str]:
        # Only a draft's first guess: asking Prolific for the cost replaces it with the workspace's currency.
        currency = os.environ.get("PROLIFIC_CURRENCY", "").strip().upper()
        return [currency] if currency in self.minimums else list(self.minimums)

    def check_feedback(self, feedback: str, category: str) -> None:
        if len(feedback) < MIN_FEEDBACK:
            raise InputError(
                f"Prolific wants a reason of {MIN_FEEDBACK} characters; this has {len(feedback)}."
            )
        if category not in self.rejection_categories:
            raise InputError("Prolific wants a category for the rejection.")

    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        ids = [query.get(name, "") for name in ("PROLIFIC_PID", "SESSION_ID", "STUDY_ID")]
        if not any(ids):
            return None
        if not all(ID.fullmatch(value) for value in ids):
            raise InputError("This address is incomplete. Open the study again on Prolific.")
        return Arrival(*ids)

    def hand_back(self, submission: str, return_to: str, code: str) -> HandBack:
        return HandBack("get", os.environ.get("PROLIFIC_COMPLETE_URL") or COMPLETE_URL, {"cc": code})

    def client(self) -> Client:
        from prolific.client import ProlificClient

        return ProlificClient(self)
