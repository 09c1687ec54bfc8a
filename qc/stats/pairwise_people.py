"""Each person's agreement on answers that are made of parts: with the others, and with the experts."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from qc.stats.disagreement import ranked
from qc.stats.pairwise import Pairs, number, ratio
from qc.stats.parts import Parts
from qc.stats.sheets import Json
from qc.stats.sparse import one_hot, scaled
from qc.stats.table import Floats, Ints, Responses

_BATCH_CELLS = 1_000_000


def among_others(pairs: Pairs) -> dict[int, Json]:
    """By annotator. `disputed` has item codes, the furthest from the others first."""
    people, person = np.unique(pairs.responses.annotator, return_inverse=True)
    by_person = one_hot(person).T.tocsr()
    # Where only one answer would be left, the whole item goes with them.
    whole, observed = pairs.others == 1, pairs.observed[pairs.item_of]
    lost = scaled(pairs.units, ~whole) + scaled(pairs.by_item.T.tocsr(), whole) @ (
        pairs.by_item @ pairs.units
    )
    left = np.nan_to_num(ratio(observed * pairs.others - 2 * pairs.distance, pairs.others - 1.0))
    totals, remaining = pairs.units.sum(axis=0), pairs.observed.sum() - by_person @ (observed - left)
    without = _alphas(pairs, by_person @ lost, remaining, lambda lost: totals - lost)
    own = np.split(np.argsort(person, kind="stable"), np.bincount(person).cumsum())
    return {
        int(code): figures
        | {"alpha_without": number(alpha), "disputed": ranked(pairs.responses.item[r], pairs.unmatched[r])}
        for code, figures, alpha, r in zip(people, _figures(pairs, by_person), without, own, strict=False)
    }


def with_experts(experts: Responses, others: Responses, parts: Parts, lengths: Ints) -> dict[int, Json]:
    """By annotator: alpha among the experts and that person alone, and F1 between the person and them."""
    others = others.where(np.isin(others.item, experts.item))
    if not len(others):
        return {}
    # Each of their answers becomes an item of its own, with the experts' answers beside it.
    own, theirs = (one_hot(others.item, len(lengths)) @ one_hot(experts.item, len(lengths)).T).tocoo().coords
    item = np.concatenate([np.arange(len(others)), own])
    value = np.concatenate([others.value, experts.value[theirs]])
    pairs = Pairs(
        Responses(others.scale, item, item, value, np.zeros(len(item))), parts, lengths[others.item]
    )
    people, person = np.unique(others.annotator, return_inverse=True)
    their_items = one_hot(person).T.tocsr()
    their_answers = their_items @ one_hot(np.arange(len(others)), len(item))
    alphas = _alphas(pairs, their_items @ pairs.by_item @ pairs.units, their_items @ pairs.observed)
    return {
        int(code): figures | {"alpha": number(alpha)}
        for code, figures, alpha in zip(people, _figures(pairs, their_answers), alphas, strict=True)
    }


def _figures(pairs: Pairs, by_person: csr_array) -> list[Json]:
    items, compared = by_person.sum(axis=1), by_person @ pairs.compared
    agreement = by_person @ (pairs.equal / pairs.others) / items
    exact, near = (ratio(2 * (by_person @ found.sum(axis=1)), compared) for found in pairs.matches)
    return [
        {"items": int(count), "agreement": float(share), "f1": number(f1), "overlap_f1": number(overlap)}
        for count, share, f1, overlap in zip(items, agreement, exact, near, strict=True)
    ]


def _alphas(
    pairs: Pairs, units: csr_array, observed: Floats, totals: Callable[[Floats], Floats] = lambda units: units
) -> list[float]:
    step = max(1, _BATCH_CELLS // max(units.shape[1], 1))
    batches = (slice(start, start + step) for start in range(0, len(observed), step))
    return [
        alpha for rows in batches for alpha in pairs.alphas(totals(units[rows].toarray()), observed[rows])
    ]
