"""Where things lie in the planner's plot. Places are shares of its width and height, from the top left."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

STEPS = 4


class Axis(NamedTuple):
    ticks: list[float]
    # Decimal places that tell the ticks apart.
    digits: int

    def place(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def axis(low: float, high: float) -> Axis:
    """Round ticks that reach from `low` to `high`, or a little further."""
    rough = (high - low) / STEPS
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999)
    steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return Axis([number * step for number in steps], max(-math.floor(math.log10(step) + 1e-9), 0))


def chart(plans: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """For plans that come cheapest first. The line joins those that are better than every cheaper one."""
    costs = axis(0, max(max(plan["cost"] for plan in plans), 0.01))
    percents = axis(min(100 * min(plan["accuracy"] for plan in plans) - 1, 96), 100)
    points, best = [], -1.0
    for plan in plans:
        # As the table shows it, so that a gain too small to see is none.
        percent = round(100 * plan["accuracy"], 1)
        place = {"x": costs.place(plan["cost"]), "y": 1 - percents.place(percent)}
        points.append(plan | place | {"outdone": percent <= best})
        best = max(best, percent)
    return {
        "points": points,
        "line": list(pairwise(point for point in points if not point["outdone"])),
        "costs": [(costs.place(tick), _short(tick, costs.digits)) for tick in costs.ticks],
        "accuracies": [(1 - percents.place(tick), f"{tick:g}%") for tick in percents.ticks],
    }


def _short(amount: float, digits: int) -> str:
    """Long numbers would run into each other on a phone."""
    for size, suffix in ((1e9, "bn"), (1e6, "m")):
        if amount >= size:
            return f"{amount / size:g}{suffix}"
    return f"{amount:,.{digits}f}"
