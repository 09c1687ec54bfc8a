"""Ridit scores, which put every annotator's confidence ratings on one scale (UDS-E, section 4.2)."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from annotation.protocols import Protocol

Annotator = TypeVar("Annotator", bound=Hashable)
# One annotator's ridit score for each rating that they have used.
RiditScale = dict[float, float]

# Everyone's ridit scores average a half, so that is what an unrated answer weighs.
UNRATED = 0.5


def ridit_scale(counts: Mapping[float, int]) -> RiditScale:
    """P(C < c) + P(C = c) / 2, from how often one annotator gave each rating."""
    total, below = sum(counts.values()), 0
    scale = {}
    for rating in sorted(counts):
        scale[rating] = (below + counts[rating] / 2) / total
        below += counts[rating]
    return scale


def ridit_scales(ratings: Iterable[tuple[Annotator, float]]) -> dict[Annotator, RiditScale]:
    """Each annotator's scale, from (annotator, rating) pairs pooled over all questions."""
    counts: defaultdict[Annotator, dict[float, int]] = defaultdict(dict)
    for (annotator, rating), count in Counter(ratings).items():
        counts[annotator][rating] = count
    return {annotator: ridit_scale(own) for annotator, own in counts.items()}


def judgement_ridits(
    protocol: Protocol, scale: RiditScale, confidence: Mapping[str, int]
) -> dict[str, float]:
    """One judgement's scores by question.

    A conditional question takes the mean of its own score and its parents'. An unrated question has none.
    """
    own = {name: scale[rating] for name, rating in confidence.items() if rating in scale}
    scores = {}
    for question in protocol.questions:
        if question.name in own:
            parts = [own[name] for name in (question.name, *question.show_if) if name in own]
            scores[question.name] = sum(parts) / len(parts)
    return scores
