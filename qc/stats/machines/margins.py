"""The settings of the alternative annotator test, as its authors give them. Loads no NumPy."""

from typing import NamedTuple

from annotation.errors import InputError

LEAST_PEOPLE = 2
LEAST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5


class Margin(NamedTuple):
    people: str
    epsilon: float


# The dearer the people, the more a machine may fall short of them.
MARGINS = {
    "experts": Margin("experts", 0.2),
    "trained": Margin("trained annotators", 0.15),
    "crowd": Margin("crowd workers", 0.1),
}
# The strictest, so that a machine which passes unasked would pass whoever the people are.
USUAL = "crowd"
EPSILON = MARGINS[USUAL].epsilon


def check_epsilon(epsilon: float) -> float:
    if not 0 <= epsilon < 1:
        raise InputError(f"--epsilon is a share from 0 to below 1, such as {EPSILON}, and not {epsilon:g}.")
    return epsilon
