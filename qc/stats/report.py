"""Every figure for one table, as JSON values that a page, a plot or a terminal can show."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from qc.stats.aggregation import METHODS
from qc.stats.alpha import DRAWS, TYPED, Alpha, alpha
from qc.stats.dawid_skene import dawid_skene
from qc.stats.disagreement import Disagreement
from qc.stats.distributions import bounds, majorities
from qc.stats.experts import against_experts
from qc.stats.machines.margins import EPSILON
from qc.stats.mereology import mereology
from qc.stats.pairwise import Pairs
from qc.stats.pairwise_people import among_others, with_experts
from qc.stats.parts import parts_of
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


def report(
    table: Table, draws: int = DRAWS, seed: int = 0, max_people: int | None = None, epsilon: float = EPSILON
) -> Json:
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
        "replacement": _replacement(table, epsilon),
        "warnings": table.warnings + ([] if people else [_TOO_MANY.format(max_people)]),
    }


def _replacement(table: Table, epsilon: float) -> list[Json]:
    if table.machines is None:
        return []
    from qc.stats.machines.figures import replacement  # `scipy.stats` is slow to load.

    return replacement(table, epsilon)


def _distinct(codes: list[Ints]) -> int:
    return len(np.unique(np.concatenate(codes))) if codes else 0


def _entry(responses: Responses, found: Alpha, points: dict[float, Alpha]) -> Json:
    """The keys that every question has."""
    return {
        "name": responses.scale.name,
        "level": responses.scale.level,
        "answers": len(responses),
        **asdict(found),
        "thresholds": [{"threshold": threshold, **asdict(point)} for threshold, point in points.items()],
        "experts": None,
        "labels": [],
        "majorities": None,
        "confusion": [],
        "disputed": {"count": 0, "items": []},
        "people": [],
        "aggregation": [],
    }


def _question(table: Table, responses: Responses, draws: int, seed: int, people: bool) -> Json:
    scale = responses.scale
    if scale.level == "text":
        return _entry(
            responses, Alpha(None, None, None, _distinct([responses.shared().item]), None, TYPED), {}
        )
    if scale.has_parts:
        return _of_parts(table, responses, draws, seed, people)
    points = alpha_by_threshold(responses, draws, seed)
    figures = _entry(
        responses, points[0] if points else alpha(responses.counts(), scale, draws, seed), points
    )
    figures["experts"] = _experts(table, scale.name, draws, seed) if people else None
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


def _of_parts(table: Table, responses: Responses, draws: int, seed: int, people: bool) -> Json:
    scale, parts = responses.scale, parts_of(responses.scale)

    def paired(chosen: Responses) -> Pairs:
        return Pairs(chosen, parts, table.lengths)

    pairs = paired(responses)
    points = alpha_by_threshold(responses, draws, seed, lambda kept, *drawing: paired(kept).alpha(*drawing))
    figures = _entry(responses, points[0] if points else pairs.alpha(draws, seed), points)
    figures |= pairs.f1(draws, seed) | {"disputed": _disputed(table, pairs.disputed(), DISPUTED_PER_QUESTION)}
    names = (
        dict(zip(map(str, scale.options.values), scale.options.names, strict=True)) if scale.options else {}
    )
    for row in figures["by_label"]:
        row["name"] = names.get(row["label"], row["label"])
    if people and len(pairs.items):
        figures["people"] = _costliest_first(
            {"annotator": table.annotators[code], **own, "accuracy": None, "confusion": []}
            | {"disputed": _disputed(table, own["disputed"], DISPUTED_PER_PERSON)}
            for code, own in among_others(pairs).items()
        )
    if people and scale.name in table.experts:
        experts, others = table.experts[scale.name]
        alone, found = paired(experts), with_experts(experts, others, parts, table.lengths)
        listed = [{"annotator": table.annotators[code], **own} for code, own in found.items()]
        figures["experts"] = asdict(alone.alpha(draws, seed)) | alone.f1(draws, seed) | {"people": listed}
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
    return _costliest_first(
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
    )


def _costliest_first(people: Iterable[Json]) -> list[Json]:
    """By how much agreement they cost."""
    return sorted(
        people, key=lambda one: (one["alpha_without"] is None, -round(one["alpha_without"] or 0, 9))
    )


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
