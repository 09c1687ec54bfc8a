"""A quality plan's settings, and what counts as agreeing under it. Imports no Django."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from annotation.protocols import Protocol, Question

MAX_STAGES = 10


def share_of(count: int, share: float) -> int:
    """That share of the count, rounded, and at least one."""
    return max(math.floor(count * share + 0.5), 1) if count and share else 0


class Plan(BaseModel):
    """The defaults are the `eder` plan's: section 3.2.2 of the EDeR paper."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    version: Literal[1] = 1

    tolerance: int = Field(1, ge=0, le=30)
    compare_revisions: bool = True
    revision_tolerance: int = Field(0, ge=0, le=100)
    # Two spans with one label are the same if they share this much of their words.
    span_overlap: float = Field(1, ge=0.01, le=1)
    # Two answers agree if they share this much of their spans or options.
    set_overlap: float = Field(1, ge=0.01, le=1)

    test_items: int = Field(50, ge=0, le=1000)
    pass_mark: float = Field(0.85, ge=0, le=1)
    # When set, the test ranks candidates, with credit for each question, and this many are admitted.
    places: int | None = Field(None, ge=1, le=100_000)
    proposed_inspectors: int = Field(3, ge=0, le=100)

    stages: int = Field(3, ge=1, le=MAX_STAGES)
    release_dates: list[date] = []
    lot_size: int = Field(500, ge=1, le=2000)

    inspect: float = Field(0.4, ge=0, le=1)
    inspectors: int = Field(3, ge=1, le=9)
    # Ask one inspector, and up to that many only after a disagreement.
    sequential: bool = False
    guided: bool = False
    guided_share: float = Field(0.5, ge=0, le=0.9)
    expert: float = Field(0.2, ge=0, le=1)

    gate: float = Field(0.95, ge=0, le=1)
    rounds: int = Field(3, ge=0, le=10)
    fresh_samples: bool = False

    audit: float = Field(0.05, ge=0, le=1)
    audit_minimum: int = Field(8, ge=0, le=1000)
    audit_mark: float = Field(0.85, ge=0, le=1)
    audit_draws: int = Field(4, ge=1, le=10)
    strict_audit: bool = False
    final_check: float = Field(0.05, ge=0, le=1)

    gold_checks: float = Field(0, ge=0, le=0.5)
    too_fast: float = Field(0, ge=0, le=600)

    @model_validator(mode="after")
    def _check_dates(self) -> Self:
        if len(self.release_dates) > self.stages:
            raise ValueError("There are more release dates than stages.")
        if self.release_dates != sorted(self.release_dates):
            raise ValueError("Give the release dates in order, the earliest first.")
        return self

    def released_by(self, today: date) -> int:
        """How many stages are due. Without dates, the first opens at once and the rest by hand."""
        return sum(day <= today for day in self.release_dates) if self.release_dates else 1

    def audit_size(self, population: int) -> int:
        return max(share_of(population, self.audit), self.audit_minimum) if self.audit else 0

    def same(self, question: Question, one: Any, other: Any) -> bool:
        return question.rules.same(one, other, self)

    def credit(self, protocol: Protocol, given: Mapping[str, Any], reference: Mapping[str, Any]) -> float:
        """The share of the reference's questions on which the answers agree with it."""
        asked = [question for question in protocol.questions if question.name in reference]
        right = sum(q.name in given and self.same(q, given[q.name], reference[q.name]) for q in asked)
        return right / len(asked) if asked else 1.0

    def agree(self, protocol: Protocol, given: Mapping[str, Any], reference: Mapping[str, Any]) -> bool:
        return self.credit(protocol, given, reference) == 1


# Where each plan departs from the defaults above. UDS-E kept 200 workers on a test of eight items.
PRESETS: dict[str, dict[str, Any]] = {
    "none": {},
    "eder": {},
    "uds": {"test_items": 8, "pass_mark": 0, "places": 200, "proposed_inspectors": 0},
}
# What a new study is offered on top of the `eder` plan: its accuracy for about half its inspections.
RECOMMENDED = {"sequential": True, "inspect": 0.5}
# The same settings, as the paper has them.
PAPERS = {setting: Plan.model_fields[setting].default for setting in RECOMMENDED}
