"""The aggregation that a study's manager chose, as a weigher for final labels.

`qc.stats.aggregation` labels a whole table at once. Here one item is labelled from stored parameters,
without numpy, so that an item's page and a streamed export can afford it.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any

from django.db.models import Q

from annotation import summaries
from annotation.formats.records import ItemRecord, JudgementRecord
from annotation.models import Study
from annotation.protocols import Protocol, Question
from annotation.protocols.kinds.sets import SetKind
from annotation.protocols.voting import TIE, Scores
from qc.machine_part import voter_of
from qc.stats.certainty import Model, Votes, chances, part_votes, posterior, whole_votes
from qc.stats.ridit import UNRATED, RiditScale, judgement_ridits

# Scores the answers that an item's annotators gave to a question.
Weigher = Callable[[ItemRecord, Question, Sequence[JudgementRecord]], Scores]

# The annotations that were asked for because their item was still open. They vote, but stay out of alpha.
FURTHER = Q(notes__has_key="further")

METHODS = {
    "majority": ("Majority", "Everyone has one vote. A split vote is flagged as a tie."),
    "ridit": (
        "Ridit-weighted mean",
        "An answer counts for more when its author was surer than they usually are.",
    ),
    "dawid-skene": ("Dawid-Skene", "Learns each person's typical mistakes from the items that people share."),
}


def weigher(study: Study, people_only: bool = False) -> Weigher:
    """For records under pseudonyms. In a large study the parameters may be as old as the last fit."""
    if study.aggregation == "majority":
        return by_majority
    # A voting machine shifts the fitted records of the people too.
    apart = {"people_only": True} if people_only and voter_of(study) else {}
    fitted = summaries.figures(study, "annotator-weights", method=study.aggregation, **apart).data or {}
    if study.aggregation == "ridit":
        return partial(_by_ridit, study.protocol, {person: dict(scale) for person, scale in fitted.items()})
    return partial(_by_dawid_skene, fitted)


def refit(study: Study) -> None:
    """Bring the weigher's parameters up to date, however long it takes."""
    if study.aggregation != "majority":
        summaries.refresh(study, "annotator-weights", method=study.aggregation)
    if voter_of(study):
        summaries.refresh(study, "annotator-weights", method=study.aggregation, people_only=True)


def by_majority(item: ItemRecord, question: Question, judgements: Sequence[JudgementRecord]) -> Scores:
    return question.rules.combine([judgement.answers[question.name] for judgement in judgements])


def _by_ridit(
    protocol: Protocol,
    scales: dict[str, RiditScale],
    item: ItemRecord,
    question: Question,
    judgements: Sequence[JudgementRecord],
) -> Scores:
    ridits = (judgement_ridits(protocol, scales.get(j.annotator, {}), j.confidence) for j in judgements)
    rules, weights = question.rules, [own.get(question.name, UNRATED) for own in ridits]
    votes = rules.combine([judgement.answers[question.name] for judgement in judgements], weights)
    # A mean could open a branch that nobody answered.
    opens_branch = any(question.name in other.show_if for other in protocol.questions)
    if not rules.values or question.level == "nominal" or opens_branch:
        return votes
    values = question.values
    positions = [float(value) for value in (values if question.level == "interval" else range(len(values)))]
    nearest = []
    for column in range(len(question.column_names)):
        mean = sum(positions[rules.places(answer)[column]] * share for answer, share in votes)
        gaps = [abs(position - mean) for position in positions]
        nearest.append([code for code, gap in enumerate(gaps) if gap < min(gaps) + TIE])
    best = [list(codes) for codes in product(*nearest) if codes == tuple(sorted(codes))]
    support = sum(share for answer, share in votes if rules.places(answer) in best)
    answers = [[values[code] for code in codes] for codes in best]
    return [(rules.unflatten(a), support / len(best)) for a in answers] or votes


def _by_dawid_skene(
    models: dict[str, Any], item: ItemRecord, question: Question, judgements: Sequence[JudgementRecord]
) -> Scores:
    votes, places = by_majority(item, question, judgements), question.rules.places
    if not all(name in models for name in question.column_names):
        return votes
    rules, model = question.rules, models[question.column_names[0]]
    answers = [(j.annotator, j.answers[question.name]) for j in judgements]
    if isinstance(rules, SetKind):
        return _part_by_part(rules, model, answers)
    if "prior" not in model:
        found = chances(model, whole_votes(rules, SimpleNamespace(**model["tolerance"]), answers))
        return [(answers[place][1], chance) for place, chance in found.items()]
    given = [(j.annotator, places(j.answers[question.name])) for j in judgements]
    posteriors = [
        posterior(models[name], [(person, codes[column]) for person, codes in given])
        for column, name in enumerate(question.column_names)
    ]
    return [
        (answer, math.prod(p[code] for p, code in zip(posteriors, places(answer), strict=True)))
        for answer, _ in votes
    ]


def _part_by_part(rules: SetKind, model: Model, answers: Votes) -> Scores:
    if len(answers) == 1:  # A rare part is unlikely beforehand, but nobody has spoken against this one.
        return rules.combine([answers[0][1]])
    shares = {part: posterior(model, given)[1] for part, given in part_votes(rules, answers).items()}
    closest = min(max(share, 1 - share) for share in shares.values())
    del shares[None]
    return [(rules.whole(part for part, share in shares.items() if share > 0.5), closest)]
