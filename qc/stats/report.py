"""Every figure for one table, as JSON values that a page, a plot or a terminal can show."""

from dataclasses import asdict
from typing import Any

import numpy as np

from qc.stats.aggregation import METHODS
from qc.stats.alpha import DRAWS, alpha
from qc.stats.dawid_skene import dawid_skene
from qc.stats.disagreement import Disagreement
from qc.stats.distributions import bounds, majorities
from qc.stats.experts import against_experts
from qc.stats.mereology import mereology
from qc.stats.revisions import revision_agreement
from qc.stats.table import Ints, Responses, Table
from qc.stats.thresholds import alpha_by_threshold

Json = dict[str, Any]

VERSION = 1
DISPUTED_PER_QUESTION = 200
DISPUTED_PER_PERSON = 20
# More than this is likely a column of assignment ids, and a matrix for each would fill the memory.
MAX_PEOPLE = 20_000
_TOO_MANY = "With over {:,} annotators, figures for single people and aggregation are left out."


def report(table: Table, draws: int = DRAWS, seed: int = 0, max_people: int | None = None) -> Json:
    """Questions are listed, not keyed, since PostgreSQL keeps no order among the keys of stored JSON."""
    max_people = MAX_PEOPLE if max_people is None else max_people
    people = len(table.annotators) <= max_people
    everything = list(table.questions.values())
    scaled = [responses for responses in everything if not responses.scale.of_tokens]
    return {
        "version": VERSION,
        "draws": draws,
        "seed": seed,
        "answers": sum(map(len, everything)),
        "further": table.further,
        "items": _distinct([responses.item for responses in everything]),
        "annotators": _distinct([responses.annotator for responses in everything]),
        "questions": [_question(table, responses, draws, seed, people) for responses in scaled],
        "mereology": [_question(table, r, draws, seed, people) for r in mereology(table)],
        "revisions": [_revision(table, r) for r in everything if r.scale.of_tokens],
        "durations": [
            _duration(table, r) for r in scaled if r.scale.lower and r.scale.categorical and len(r)
        ],
        "warnings": table.warnings + ([] if people else [_TOO_MANY.format(max_people)]),
    }


def _distinct(codes: list[Ints]) -> int:
    return len(np.unique(np.concatenate(codes))) if codes else 0


def _question(table: Table, responses: Responses, draws: int, seed: int, people: bool) -> Json:
    scale = responses.scale
    points = alpha_by_threshold(responses, draws, seed)
    figures = {
        "name": scale.name,
        "level": scale.level,
        "answers": len(responses),
        **asdict(points[0] if points else alpha(responses.counts(), scale, draws, seed)),
        "thresholds": [{"threshold": threshold, **asdict(point)} for threshold, point in points.items()],
        "experts": _experts(table, scale.name, draws, seed) if people else None,
        "labels": [],
        "majorities": None,
        "confusion": [],
        "disputed": {"count": 0, "items": []},
        "people": [],
        "aggregation": [],
    }
    if scale.categorical and len(responses):
        summary = majorities(table, responses)
        examples = [None if code is None else table.items[code] for code in summary.examples]
        figures |= {"labels": scale.names, "majorities": asdict(summary) | {"examples": examples}}
        if figures["items"]:
            disagreement = Disagreement(responses)
            figures["confusion"] = (disagreement.confusion.round(2) + 0.0).tolist()
            figures["disputed"] = _disputed(table, disagreement.items(), DISPUTED_PER_QUESTION)
            if people:
                figures["people"] = _people(table, responses, disagreement)
                figures["aggregation"] = _aggregation(table.votes(responses).shared())
    return figures


def _experts(table: Table, name: str, draws: int, seed: int) -> Json | None:
    if name not in table.experts:
        return None
    experts, others = table.experts[name]
    people = [
        {"annotator": table.annotators[code], "alpha": a.alpha, "agreement": a.agreement, "items": a.items}
        for code, a in against_experts(experts, others).items()
    ]
    return asdict(alpha(experts.counts(), experts.scale, draws, seed)) | {"people": people}


def _people(table: Table, responses: Responses, disagreement: Disagreement) -> list[Json]:
    model = dawid_skene(responses)
    accuracy = model.accuracy
    people: list[Json] = [
        {
            "annotator": table.annotators[code],
            "items": person.items,
            "agreement": person.agreement,
            "alpha_without": person.alpha_without,
            "accuracy": float(accuracy[code]),
            "confusion": model.confusion[code].round(3).tolist(),
            "disputed": _disputed(table, person.disputed, DISPUTED_PER_PERSON),
        }
        for code, person in disagreement.people().items()
    ]
    # Those who cost the most agreement come first.
    people.sort(key=lambda person: (person["alpha_without"] is None, -round(person["alpha_without"] or 0, 9)))
    return people


def _disputed(table: Table, codes: Ints | list[int], limit: int) -> Json:
    return {"count": len(codes), "items": [table.items[code] for code in codes[:limit]]}


def _aggregation(responses: Responses) -> list[Json]:
    results = {name: method(responses) for name, method in METHODS.items()}
    majority = results["majority"]
    return [
        {
            "method": name,
            "ties": int(labels.tied.sum()),
            "overruled": int(((labels.value != majority.value) & ~labels.tied & ~majority.tied).sum()),
            "probability": float(labels.probability.mean()),
        }
        for name, labels in results.items()
    ]


def _revision(table: Table, responses: Responses) -> Json:
    agreement = revision_agreement(responses)
    disputed = _disputed(table, agreement.disputed, DISPUTED_PER_QUESTION)
    return {"name": responses.scale.name, "answers": len(responses), **vars(agreement), "disputed": disputed}


def _duration(table: Table, upper: Responses) -> Json:
    lower = table.questions[upper.scale.lower]
    return {
        "name": upper.scale.name.removesuffix("_ubound"),
        "lower": lower.scale.names,
        "upper": upper.scale.names,
        "counts": bounds(lower, upper).tolist(),
    }
