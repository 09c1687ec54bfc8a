"""How well the induced types predict another ontology's labels (UDS-E, section 7)."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support
from sklearn.svm import SVC

from annotation.formats.records import Report
from learning.induction.graphs import DEV, SPLITS, TEST, TRAIN
from learning.induction.induce import Induction
from learning.induction.labels import Labels

RAREST_LABEL = 0.05
MOST_LABELS = 20
FEWEST_ITEMS = 10
# A kernel machine's time grows with the square of its items, and has little to learn from more.
MOST_TRAINING_ITEMS = 15_000


def compare(induction: Induction, labels: Labels, report: Report) -> list[dict[str, Any]]:
    """Scores by kind, label and held-out split, from one RBF SVM per label."""
    scores: list[dict[str, Any]] = []
    for kind, items in induction.graphs.items.items():
        own = [index for index, place in enumerate(items.places) if place in labels]
        split = items.split[own]
        if min((split == TRAIN).sum(), (split == DEV).sum()) >= FEWEST_ITEMS:
            given = [labels[items.places[index]] for index in own]
            rows = _scores(_features(induction, kind)[own], given, split, induction.seed)
            scores += [{"kind": kind, **row} for row in rows]
        elif own:
            reason = f"train and dev need {FEWEST_ITEMS} each"
            report.warn(f"labelled {kind} items are too few to compare ({reason})", count=len(own))
    return scores


def _features(induction: Induction, kind: str) -> np.ndarray:
    """The item's posterior and, for an edge, those of its ends."""
    posteriors = induction.fit.posteriors
    own = posteriors[kind]
    ends: dict[tuple[int, str], np.ndarray] = {}
    for group in induction.graphs.edges:
        if group.kind == kind:
            for side, (end, nodes) in enumerate(group.sides):
                columns = ends.setdefault((side, end), np.zeros((len(own), posteriors[end].shape[1])))
                columns[group.items] = posteriors[end][nodes]
    return np.hstack([own, *ends.values()])


def _scores(
    features: np.ndarray, given: list[set[str]], split: np.ndarray, seed: int
) -> Iterator[dict[str, Any]]:
    train = np.random.default_rng(seed).permutation(np.flatnonzero(split == TRAIN))[:MOST_TRAINING_ITEMS]
    in_train, in_dev = (
        Counter(label for index in np.flatnonzero(split == part) for label in sorted(given[index]))
        for part in (TRAIN, DEV)
    )
    majority = max(in_train, key=in_train.__getitem__, default=None)
    common = [
        label for label, n in in_dev.most_common(MOST_LABELS) if n >= RAREST_LABEL * (split == DEV).sum()
    ]
    for label in sorted(common):
        truth = np.array([label in labels for labels in given])
        predicted = np.full(len(truth), truth[train[0]])
        if truth[train].any() and not truth[train].all():
            machine = SVC(kernel="rbf").fit(features[train], truth[train])
            predicted[split != TRAIN] = machine.predict(features[split != TRAIN])
        for part in (DEV, TEST):
            if (own := split == part).any():
                precision, recall, f1, _ = precision_recall_fscore_support(
                    truth[own], predicted[own], average="binary", zero_division=0
                )
                share = float(truth[own].mean())
                always = 2 * share / (1 + share)
                yield {
                    "label": label,
                    "split": SPLITS[part],
                    "items": int(own.sum()),
                    "share": share,
                    "precision": float(precision),
                    "recall": float(recall),
                    "f1": float(f1),
                    "majority_f1": always if label == majority else 0.0,
                    "always_f1": always,
                }
