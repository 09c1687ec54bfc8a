"""The heuristic of the EDeR paper's section 4.1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from annotation.formats.records import ItemRecord
from annotation.protocols.revision import suggest_revisions
from learning.estimators.examples import Probabilities
from learning.estimators.features import event_roles
from learning.estimators.settings import CONDITION, INDEPENDENT, LABELS, OPTIONAL, RELATION, REQUIRED

# Clausal complements and subjects (the paper's rule i) and copulas (ii), whichever verb is the head.
DEPENDENCIES = ("ccomp", "xcomp", "csubj", "csubjpass", "cop")
PURPOSES = ("ARGM-PRP", "ARGM-PNC")


class Rules:
    def probabilities(self, items: Sequence[ItemRecord]) -> Probabilities:
        return {RELATION: np.eye(len(LABELS))[[label_by_rule(item) for item in items]]}

    # Rules learn nothing, so every item is held out.
    held_out = probabilities

    def save(self, folder: Path) -> None:
        pass


def label_by_rule(item: ItemRecord) -> int:
    """The paper's rules say only "argument". A complement counts as required, and a purpose as optional."""
    if str(item.meta.get("dependency")).partition(":")[0] in DEPENDENCIES:
        return REQUIRED
    purposes = (role for role in event_roles(item, 1) if role.label in PURPOSES)
    if any(all(index in role.indices for index in item.spans["event2"]) for role in purposes):
        return OPTIONAL
    is_signalled = suggest_revisions(item.tokens, item.spans, item.meta)["condition"].automatic
    return CONDITION if is_signalled else INDEPENDENT


def gaps(items: Sequence[ItemRecord]) -> list[str]:
    """Which rules could not apply, and why."""
    notes = []
    if unparsed := sum(not item.meta.get("dependency") for item in items):
        notes.append(
            f"{unparsed:,} of {len(items):,} pairs have no dependency label, so rules (i), clausal "
            "complement or subject, and (ii), copula, could not apply to them. "
            "Import the corpus with --text and its CoNLL-U file."
        )
    if unlabelled := sum(not item.meta.get("roles1") for item in items):
        notes.append(
            f"{unlabelled:,} of {len(items):,} pairs have no semantic roles, so rule (iii), purpose, "
            "could not apply to them."
        )
    return notes
