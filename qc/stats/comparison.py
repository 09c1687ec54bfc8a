"""How well the answers predict somebody else's labels for the same items (UDS-E, section 4.3)."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.svm import SVC

from annotation.errors import InputError
from qc.stats.alpha import alpha
from qc.stats.scales import MAX_CATEGORIES, UNORDERED, UNSCALED, observed_scale
from qc.stats.sparse import incidence
from qc.stats.table import Floats, Ints, Responses, Table

# One model is fitted for each item, so time grows with about the cube of their number.
MAX_ITEMS = 2000
MIN_ITEMS = 4


def compare(table: Table, labels: Mapping[Hashable, str], draws: int = 0, seed: int = 0) -> dict[str, Any]:
    """Predict each item's label by a linear SVM that was trained on all the others."""
    questions = [r for r in table.questions.values() if len(r) and r.scale.level not in UNSCALED]
    if not questions and any(map(len, table.questions.values())):
        raise InputError("The comparison learns from chosen options, not from spans or typed answers.")
    answered = {code for responses in questions for code in np.unique(responses.item).tolist()}
    items = np.array([code for code in sorted(answered) if table.items[code] in labels], int)
    written = [labels[table.items[code]] for code in items]
    scale = observed_scale("label", set(written))
    truth = np.array([scale.code(label) for label in written], int)
    check_labels(len(items), len(scale.values))

    predicted = leave_one_out(np.hstack([features(r, len(table.items))[items] for r in questions]), truth)
    rows = np.tile(np.arange(len(items)), 2)
    both = Responses(scale, rows, rows, np.concatenate([truth, predicted]), np.zeros(len(rows)))
    confusion = np.zeros((len(scale.values),) * 2, int)
    np.add.at(confusion, (truth, predicted), 1)
    return {
        **asdict(alpha(both.counts(), scale, draws, seed)),
        # With one label an item, micro-averaged F1 is the share of items that are right.
        "micro_f1": float((predicted == truth).mean()),
        "baseline": max(Counter(truth).values()) / len(items),
        "unmatched": len(labels) - len(items),
        "labels": scale.names,
        "confusion": confusion.tolist(),
    }


def check_labels(items: int, kinds: int) -> None:
    if not MIN_ITEMS <= items <= MAX_ITEMS:
        raise InputError(
            f"The comparison takes {MIN_ITEMS} to {MAX_ITEMS:,} items that have both a label and an answer, "
            f"and found {items:,}. Items are matched by the `item` column of the csv export."
        )
    if not 2 <= kinds <= MAX_CATEGORIES:
        raise InputError(f"The comparison takes 2 to {MAX_CATEGORIES} different labels, and found {kinds:,}.")


def features(responses: Responses, items: int) -> Floats:
    """Each item's ridit-weighted mean answer, from -1 to 1. It is 0 where the question was not asked."""
    scale = responses.scale
    weights = responses.counts(responses.weights, items)
    if scale.has_parts:
        total = weights.sum(axis=1)[:, None]
        return (2 * (weights @ incidence(map(sorted, scale.sets))[0]).toarray() - total) / np.maximum(
            total, 1e-12
        )
    if scale.level in UNORDERED and not scale.categorical:
        return np.zeros((items, 0))
    if scale.level in UNORDERED and len(scale.values) > 2:
        coding = 2 * np.eye(len(scale.values)) - 1
    else:
        positions = np.array(scale.positions)[:, None]
        coding = 2 * (positions - positions.min()) / (np.ptp(positions) or 1) - 1
    return weights @ coding / np.maximum(weights.sum(axis=1), 1e-12)[:, None]


def leave_one_out(points: Floats, truth: Ints) -> Ints:
    """Equal items are one weighted point, and leaving out a point off the margin changes nothing."""
    rows, place, copies = np.unique(
        np.column_stack([points.round(9), truth]), axis=0, return_inverse=True, return_counts=True
    )
    # The label's column is zeroed, not cut, so that a table without features still has one.
    x, y = rows * (np.arange(rows.shape[1]) < points.shape[1]), rows[:, -1].astype(int)
    whole = SVC(kernel="linear").fit(x, y, sample_weight=copies)
    predicted = whole.predict(x)
    for point in whole.support_:
        weights = copies - (np.arange(len(x)) == point)
        kept = weights > 0
        if len(set(y[kept])) == 1:
            predicted[point] = y[kept][0]
        else:
            machine = SVC(kernel="linear").fit(x[kept], y[kept], weights[kept])
            predicted[point] = machine.predict(x[[point]])[0]
    return predicted[place]
