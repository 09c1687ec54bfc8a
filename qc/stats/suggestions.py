"""What suggestions did to people's time and answers, from the random share of items shown without."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, median, variance
from typing import Any, NamedTuple

# With fewer items on either side, nothing is compared.
FEWEST_ITEMS = 10


class Trial(NamedTuple):
    """One person's answer to an item that the machine had answered too."""

    item: int
    shown: bool
    # Whether it agrees with the machine's.
    agrees: bool
    seconds: float | None


def effect(trials: Sequence[Trial]) -> dict[str, Any]:
    """The `pull` is how much more often people agree with the machine when they see its answer."""
    sides = {"with": [t for t in trials if t.shown], "without": [t for t in trials if not t.shown]}
    found: dict[str, Any] = {}
    for name, side in sides.items():
        times = [trial.seconds for trial in side if trial.seconds is not None]
        agreement = _by_item(side, lambda trial: trial.agrees)
        found[name] = {
            "items": len(agreement),
            "judgements": len(side),
            "agreement": fmean(agreement) if agreement else None,
            "median_seconds": median(times) if times else None,
        }
    # Times are skewed, so their logarithms are compared. The result is a ratio of geometric means.
    ratio = _difference(
        *(_by_item(side, lambda t: math.log(t.seconds) if t.seconds else None) for side in sides.values())
    )
    saved = ratio and {
        key: 1 - math.exp(ratio[end])
        for key, end in (("estimate", "estimate"), ("low", "high"), ("high", "low"))
    }
    pull = _difference(*(_by_item(side, lambda trial: trial.agrees) for side in sides.values()))
    return found | {"pull": pull, "time_saved": saved}


def _by_item(trials: Sequence[Trial], value_of: Callable[[Trial], float | None]) -> list[float]:
    """Items were drawn, not answers, so each item gives one value."""
    values = defaultdict(list)
    for trial in trials:
        if (value := value_of(trial)) is not None:
            values[trial.item].append(value)
    return [fmean(own) for own in values.values()]


def _difference(one: list[float], other: list[float]) -> dict[str, float] | None:
    """Of the means, with Welch's 95% interval. None with too few values, or if none of them vary."""
    from scipy.special import stdtrit

    if min(len(one), len(other)) < FEWEST_ITEMS:
        return None
    errors = [variance(side) / len(side) for side in (one, other)]
    if not sum(errors):
        return None
    freedom = sum(errors) ** 2 / (errors[0] ** 2 / (len(one) - 1) + errors[1] ** 2 / (len(other) - 1))
    estimate, margin = fmean(one) - fmean(other), float(stdtrit(freedom, 0.975)) * math.sqrt(sum(errors))
    return {"estimate": estimate, "low": estimate - margin, "high": estimate + margin}
