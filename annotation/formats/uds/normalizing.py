"""One signed value and one confidence from several people's answers. docs/formats/uds.md has the formula."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

from annotation.formats.records import JudgementRecord
from annotation.protocols import Protocol, Question

# The mean of any person's ridit scores, so an unrated answer weighs as much as their average one.
NEUTRAL = 0.5
# Weight added to each side, which keeps a unanimous value finite and lets it grow with the evidence.
SMOOTHING = 0.5

DURATIONS = (
    *("instant", "fractions_of_a_second", "seconds", "minutes", "hours", "days"),
    *("weeks", "months", "years", "decades", "centuries", "forever"),
)


def properties_of(question: Question, column: str) -> dict[str, int | str]:
    """The normalized properties of a column, each with the answer that counts for it."""
    if question.rules.yes is not None:
        return {column: question.rules.yes}
    is_duration = len(question.column_names) == 2 and question.values == list(range(len(DURATIONS)))
    labels = DURATIONS if is_duration else question.values
    return {f"{column}-{label}": value for label, value in zip(labels, question.values, strict=True)}


def normalize(
    protocol: Protocol, judgements: Sequence[JudgementRecord]
) -> Iterator[tuple[str, float, float]]:
    """Name, value and confidence of each property that someone was asked about."""
    for question in protocol.questions:
        given = [j for j in judgements if question.name in j.answers]
        if not given:
            continue
        weights = [j.ridits.get(question.name, NEUTRAL) for j in given]
        answers = [j.answers[question.name] for j in given]
        total = sum(weights)
        for index, column in enumerate(question.column_names):
            values = [question.rules.flatten(answer)[index] for answer in answers]
            for name, option in properties_of(question, column).items():
                support = sum(compress(weights, (value == option for value in values)))
                odds = (support + SMOOTHING) / (total - support + SMOOTHING)
                # Adding 0.0 turns a tie's -0.0 into 0.0.
                yield name, round(math.log(odds), 6) + 0.0, round(total / len(given), 6)
