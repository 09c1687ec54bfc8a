"""What paid work needs of a platform. Each adapter adds itself to `PLATFORMS` in `AppConfig.ready()`.

A `Platform` holds the rules, which pages use. Its `Client` makes the calls, and only jobs use it.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from urllib.parse import urlsplit

from annotation.errors import VendlerError


class PlatformError(VendlerError):
    """A call that failed. The subclass says what may be done next."""


class TryLater(PlatformError):
    """The platform was busy or out of reach, and did nothing."""


class OutcomeUnknown(PlatformError):
    """The request went out and no usable reply came back. It may have taken effect."""


class StopBatch(PlatformError):
    """No call will succeed until a person has put the credentials or the balance right."""


class Refused(PlatformError):
    """The platform turned down this one request."""


class Status(StrEnum):
    WORKING = "working"
    SUBMITTED = "submitted"
    APPROVED = "approved"
    REJECTED = "rejected"
    TIMED_OUT = "timed_out"
    RETURNED = "returned"


@dataclass(frozen=True)
class Offer:
    """One HIT, or one Prolific study."""

    # Vendler's id for it, stored before the first call, so that a repeated call finds the same offer.
    token: str
    first_sent: datetime
    title: str
    description: str
    url: str
    reward: int
    places: int
    minutes: int
    allowed_minutes: int
    closes: datetime
    code: str
    lists_per_worker: int | None = None
    # The qualification type or participant group that a worker must belong to.
    group: str = ""
    countries: Sequence[str] = ()
    min_approval: int | None = None
    # The most people who may work at the same time, where the platform can limit that.
    at_once: int | None = None


@dataclass(frozen=True)
class Submission:
    id: str
    worker: str = field(repr=False)
    status: Status


@dataclass(frozen=True)
class Bonus:
    token: str
    first_sent: datetime
    posting: str
    submission: str
    worker: str = field(repr=False)
    amount: int
    reason: str


@dataclass(frozen=True)
class Arrival:
    """Who an address claims that its visitor is. Nothing in it is signed."""

    worker: str = field(repr=False)
    submission: str = ""
    posting: str = ""
    # Where the finished work is handed back, if the address says so.
    return_to: str = ""
    # At an open link: a secret from the consent form, by which a second sending finds the same attempt.
    ticket: str = ""


@dataclass(frozen=True)
class HandBack:
    """The form that takes a worker's browser back to the platform."""

    method: str
    url: str
    fields: dict[str, str]


class Client(ABC):
    """Every method is safe to repeat, except `pay_bonus` where the platform says otherwise."""

    @abstractmethod
    def balance(self) -> int | None:
        """Cents available, where the platform tells."""

    def currency(self) -> str | None:
        """The account's, where accounts differ. The platform reads every amount in it."""
        return None

    @abstractmethod
    def fee(self, reward: int, places: int) -> int:
        """The platform's charge for each place, rounded up."""

    @abstractmethod
    def publish(self, offer: Offer) -> str:
        """Put the offer before workers and return its id."""

    @abstractmethod
    def find(self, token: str) -> str | None:
        """The id of the offer with this token, if it arrived."""

    @abstractmethod
    def reopen(self, posting: str, closes: datetime) -> None: ...

    @abstractmethod
    def pause(self, posting: str) -> None: ...

    @abstractmethod
    def stop(self, posting: str) -> None: ...

    @abstractmethod
    def extend(self, posting: str, places: int) -> None:
        """Raise the places to this total."""

    @abstractmethod
    def submissions(self, posting: str) -> Iterator[Submission]: ...

    @abstractmethod
    def approve(self, submission: str, *, overturn: bool = False) -> None: ...

    @abstractmethod
    def reject(self, submission: str, feedback: str, category: str) -> None: ...

    def request_return(self, submission: str, reason: str) -> None:
        raise Refused("This platform cannot ask a worker to return their work.")

    @abstractmethod
    def prepare_bonus(self, bonus: Bonus) -> tuple[str, int]:
        """A reference for `pay_bonus`, and the fee. Nothing is paid yet."""

    @abstractmethod
    def pay_bonus(self, bonus: Bonus, reference: str) -> None: ...

    @abstractmethod
    def bonuses(self, submission: str) -> list[int]:
        """The amounts that the platform has paid on top of this submission's reward."""

    @abstractmethod
    def create_group(self, name: str) -> str:
        """The id of the qualification type or participant group of this name."""

    @abstractmethod
    def add_to_group(self, group: str, worker: str) -> None: ...

    @abstractmethod
    def remove_from_group(self, group: str, worker: str) -> None: ...


class Platform(ABC):
    name: str
    label: str
    # What a manager must know before launching.
    notice: str
    # The least fair pay in cents an hour, for each currency that it can pay in, and who says so.
    minimums: Mapping[str, int] = {}
    whose_minimum = ""
    # Environment variables: those that the client needs, and one that replaces the API's address.
    required_settings: Sequence[str] = ()
    endpoint_setting = ""
    default_endpoint = ""
    # Whether an API confirms and pays the work. Otherwise the manager does both.
    has_api = True
    posting_noun = ""
    # After this long, the platform approves and pays what nobody has reviewed.
    review_days = 0
    # The most places that one posting may have.
    max_places = 1_000_000
    repeats_bonus_safely = False
    overturns_rejections = False
    requests_returns = False
    filters_workers = False
    # Whether `Client.submissions` also lists people who are still at work.
    lists_unsubmitted = False
    # Whether a rejected worker's place goes to someone else.
    reopens_rejected = True
    # Whether a full posting lives on until it is stopped, and must be restarted when a place comes free.
    holds_when_full = False
    rejection_categories: Sequence[str] = ()

    @property
    def endpoint(self) -> str:
        return os.environ.get(self.endpoint_setting) or self.default_endpoint

    @property
    def is_stand_in(self) -> bool:
        return is_loopback(self.endpoint)

    @property
    def currencies(self) -> Sequence[str]:
        return list(self.minimums)

    def missing_settings(self) -> list[str]:
        return [name for name in self.required_settings if not os.environ.get(name)]

    def credentials(self) -> list[str]:
        """The values of `required_settings`, for the client."""
        if missing := self.missing_settings():
            raise StopBatch(f"{self.label} needs {', '.join(missing)} in the environment of the job worker.")
        return [os.environ[name].strip() for name in self.required_settings]

    def minimum_hourly(self, currency: str) -> tuple[int, str]:
        return self.minimums.get(currency, 0), self.whose_minimum

    def split(self, places: int, per_item: int) -> list[int]:
        """The places of each posting."""
        return [places]

    def least_bonus_fee(self, amount: int, reward: int, reward_fee: int) -> int:
        """A lower bound, from the rate of a reward's rounded-up fee. No affordable bonus is refused by it."""
        return amount * max(reward_fee - 1, 0) // reward

    def identity(self, worker: str) -> str:
        """What all the spellings of one worker's id share."""
        return worker

    def check_feedback(self, feedback: str, category: str) -> None:  # noqa: B027
        """Raise InputError if the platform would refuse this rejection."""

    @abstractmethod
    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        """Read the address that a worker came by. None means that they are only looking."""

    def hand_back(self, submission: str, return_to: str, code: str) -> HandBack | None:
        return None

    def client(self) -> Client:
        raise NotImplementedError(f"{self.label} has no API.")


PLATFORMS: dict[str, Platform] = {}


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def timeout_seconds() -> float:
    return float(os.environ.get("VENDLER_PLATFORM_TIMEOUT") or 20)
