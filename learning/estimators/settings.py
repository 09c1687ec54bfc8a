"""What can be chosen about a model. Light enough for pages and commands to import at start."""

from dataclasses import dataclass

from annotation.protocols import Column, Protocol

LINEAR, RULES = "linear", "rules"
FEWEST_LABELS = 20
RELATION = "relation"
LABELS = ("required argument", "optional argument", "condition", "independent")
REQUIRED, OPTIONAL, CONDITION, INDEPENDENT = range(4)

# The inputs of the EDeR paper's section 4.2, with their field names in the release.
INPUT_FORMS = {
    "marked": "Marked-predicate sentence",
    "events": "Event-Event span",
    "srl": "Event-Event-SRL",
    "srl-dep": "Event-Event-SRL-DEP",
}

NOTHING_TO_PREDICT = (
    "A model predicts choices and scales. This protocol asks for none, so there is nothing to predict."
)


@dataclass(frozen=True)
class Tuning:
    """How a transformer is fine-tuned."""

    forms: tuple[str, ...] = tuple(INPUT_FORMS)
    epochs: int = 4
    learning_rate: float = 3e-5
    batch_size: int = 16
    seed: int = 0


def is_eder(protocol: Protocol) -> bool:
    """By content, since a protocol file of one's own may bear any name."""
    has_spans = {"predicate1", "event1", "predicate2", "event2"} <= set(protocol.span_names)
    return has_spans and [(c.name, c.question.values) for c in targets(protocol)] == [(RELATION, [*LABELS])]


def targets(protocol: Protocol) -> list[Column]:
    """What a model predicts: each column that holds one of its options. Spans and sets hold several."""
    return [column for column in protocol.columns if column.question.options and column.question.values]
