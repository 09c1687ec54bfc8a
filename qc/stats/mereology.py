"""The two event-event questions read together (UDS-E, section 4.2)."""

import numpy as np

from qc.stats.scales import Scale
from qc.stats.table import Responses, Table

QUESTIONS = ("pred1_contains_pred2", "pred2_contains_pred1")
DIRECTED = Scale("mereology_directed", (0, 1), labels=("No", "Yes"))
UNDIRECTED = Scale(
    "mereology_undirected",
    (0, 1, 2, 3),
    labels=("Disjoint", "Event 2 is part of Event 1", "Event 1 is part of Event 2", "The same event"),
)


def mereology(table: Table) -> list[Responses]:
    """The directed and the undirected reading, or nothing for a table of other questions.

    Directed: is the temporally contained event part of the containing one? Event 1 is taken to be the
    containing one, except where the table knows better. Undirected: both answers as one.
    """
    found = [table.questions.get(name) for name in QUESTIONS]
    questions = [responses for responses in found if responses and set(responses.scale.values) <= {0, 1}]
    if len(questions) < 2:
        return []
    first, second = questions[0].beside(questions[1])
    forward, backward = (np.array(r.scale.values, np.int32)[r.value] for r in (first, second))
    turned = np.array([item in table.second_is_longer for item in table.items], bool)[first.item]
    directed = np.where(turned, backward, forward), np.where(turned, second.ridit, first.ridit)
    undirected = forward + 2 * backward, (first.ridit + second.ridit) / 2
    return [
        Responses(DIRECTED, first.item, first.annotator, *directed),
        Responses(UNDIRECTED, first.item, first.annotator, *undirected),
    ]
