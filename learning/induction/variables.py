"""What is observed of each kind of item. A UDS property is one variable or several."""

from dataclasses import dataclass

from annotation.formats.uds import layers, normalizing

KINDS = ("event", "entity", "role", "relation")

BOUNDS = normalizing.DURATIONS
DURATIONS = (BOUNDS[0], *BOUNDS[2:])
SUPERSENSES = (
    "Tops", "act", "animal", "artifact", "attribute", "body", "cognition", "communication", "event",
    "feeling", "food", "group", "location", "motive", "object", "person", "phenomenon", "plant",
    "possession", "process", "quantity", "relation", "shape", "state", "substance", "time",
)  # fmt: skip
PROTOROLES = (
    "volition", "awareness", "sentient", "instigation", "was_for_benefit", "was_used", "partitive",
    "change_of_location", "change_of_possession", "change_of_state", "change_of_state_continuous",
    "existed_before", "existed_during", "existed_after", "location", "manner", "purpose", "time",
)  # fmt: skip
TIME_POINTS = layers.ENDPOINTS


@dataclass(frozen=True)
class Variable:
    name: str
    family: str = "binary"
    # Answers are coded by their place here.
    labels: tuple[str, ...] = ("no", "yes")
    # The binary variable, and its value, without which this one is not observed.
    hurdle: tuple[str, int] | None = None


def applies(name: str) -> str:
    return f"{name}:applies"


def _binary(*names: str) -> list[Variable]:
    return [Variable(name) for name in names]


def _bounds(name: str, hurdle: tuple[str, int]) -> list[Variable]:
    return [Variable(f"{name}_{bound}", "ordinal", BOUNDS, hurdle) for bound in ("lbound", "ubound")]


# `natural_parts` alone decides which follow-up questions are asked, so it is their common hurdle.
# A hurdle of their own for each would count that one answer seven times.
_WHOLE, _PARTS = ("natural_parts", 0), ("natural_parts", 1)

VARIABLES = {
    "event": [
        *_binary("natural_parts", "telic"),
        Variable("dynamic", hurdle=_WHOLE),
        *_bounds("situation_duration", _WHOLE),
        Variable("part_similarity", hurdle=_PARTS),
        *_bounds("avg_part_duration", _PARTS),
        *_binary("factual", "pred-particular", "pred-dynamic", "pred-hypothetical"),
        Variable("duration", "ordinal", DURATIONS),
    ],
    "entity": _binary(
        "arg-particular", "arg-kind", "arg-abstract", *(f"supersense-noun.{name}" for name in SUPERSENSES)
    ),
    "role": [
        *(Variable(name, "ordinal", tuple("01234"), (applies(name), 1)) for name in PROTOROLES),
        Variable("distributive"),
        *_binary(*map(applies, PROTOROLES)),
    ],
    "relation": [
        Variable("starts_first", "categorical", ("both", "e1", "e2")),
        Variable("ends_last", "categorical", ("both", "e1", "e2")),
        Variable("inner_point_first", "categorical", ("equal", "e1", "e2")),
        *_binary("pred1_contains_pred2", "pred2_contains_pred1"),
    ],
}


def temporal_codes(start1: float, end1: float, start2: float, end2: float) -> dict[str, int]:
    """Two time spans as the paper's three choices. The third exists only if neither holds the other."""
    codes = {"starts_first": _earlier(start1, start2), "ends_last": _earlier(-end1, -end2)}
    match tuple(codes.values()):
        case (1, 2):
            codes["inner_point_first"] = _earlier(end1, start2)
        case (2, 1):
            codes["inner_point_first"] = _earlier(start1, end2)
    return codes


def _earlier(first: float, second: float) -> int:
    return 0 if first == second else 1 if first < second else 2
