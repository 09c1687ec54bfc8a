"""Accuracy from a stratified sample, with a 95% interval. Imports no Django."""

from collections.abc import Iterable
from typing import NamedTuple

from qc.loop.review.bounds import interval


class Stratum(NamedTuple):
    """Labels that nobody has checked, and the checks of others that were drawn at random from among them."""

    unchecked: float
    checked: int
    right: int


class Estimate(NamedTuple):
    estimate: float
    low: float
    high: float
    checked: int


def estimate(
    strata: Iterable[Stratum], *, known_right: int = 0, known_wrong: int = 0, in_doubt: int = 0
) -> Estimate | None:
    """The share of right labels among the strata's unchecked ones and the known ones together.

    A label `in_doubt` differs from its check, with no ruling yet. Only the upper bound takes it as right.
    None if a stratum has no checks. The interval is the exact binomial one at the sample's effective size,
    which falls as the weights grow uneven.
    """
    strata = list(strata)
    checked = sum(stratum.checked for stratum in strata)
    strata = [stratum for stratum in strata if stratum.unchecked]
    if not checked or not all(stratum.checked for stratum in strata):
        return None
    unknown = sum(stratum.unchecked for stratum in strata)
    total = unknown + known_right + known_wrong + in_doubt
    if not unknown:
        return Estimate(known_right / total, known_right / total, (known_right + in_doubt) / total, checked)
    share, size = pooled(strata)
    low, high = interval(share * size, size)
    point, low, high = ((known_right + unknown * rate) / total for rate in (share, low, high))
    return Estimate(point, low, high + in_doubt / total, checked)


def pooled(strata: Iterable[Stratum]) -> tuple[float, float]:
    """The share that is right among the unchecked labels, and the effective size of the sample."""
    strata = [stratum for stratum in strata if stratum.unchecked]
    unknown = sum(stratum.unchecked for stratum in strata)
    share = sum(s.unchecked * s.right / s.checked for s in strata) / unknown
    # `1 / s.unchecked` is there because, even at a known error rate, the number of mistakes varies.
    return share, 1 / sum((s.unchecked / unknown) ** 2 * (1 / s.checked + 1 / s.unchecked) for s in strata)
