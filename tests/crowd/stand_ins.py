"""Fixtures that point the real clients at stand-ins on loopback."""

from datetime import UTC, datetime, timedelta

import pytest

from crowd.platforms import Bonus, Offer
from vendler.demo.stand_ins.mturk import MTurkStandIn
from vendler.demo.stand_ins.prolific import ProlificStandIn


def _serve(stand_in, monkeypatch):
    with stand_in:
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def mturk(monkeypatch):
    yield from _serve(MTurkStandIn(), monkeypatch)


@pytest.fixture
def prolific(monkeypatch):
    yield from _serve(ProlificStandIn(), monkeypatch)


def offer(**changes):
    now = datetime.now(UTC)
    fields = {
        "token": "vendler-1",
        "first_sent": now,
        "title": "Judge five sentences",
        "description": "Say how two events relate.",
        "url": "http://localhost/crowd/abc/",
        "reward": 29,
        "places": 3,
        "minutes": 2,
        "allowed_minutes": 30,
        "closes": now + timedelta(days=7),
        "code": "C0DE",
    }
    return Offer(**fields | changes)


def bonus(posting, submission, worker, **changes):
    fields = {"token": "bonus-1", "first_sent": datetime.now(UTC), "amount": 29, "reason": "Careful work."}
    return Bonus(posting=posting, submission=submission, worker=worker, **fields | changes)
