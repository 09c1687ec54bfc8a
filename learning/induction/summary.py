"""What was found, as JSON values. The report is drawn from this alone."""

from collections import defaultdict
from typing import Any

import numpy as np

from learning.induction.graphs import SPLITS, Items
from learning.induction.induce import Induction
from learning.induction.likelihood import Likelihood
from learning.induction.places import Place, Text
from learning.induction.variables import VARIABLES

VERSION = 1
EXAMPLES = 5
READABLE_LENGTH = range(4, 31)


def summarise(induction: Induction, text: Text) -> dict[str, Any]:
    graphs, fit = induction.graphs, induction.fit
    types, sizes = {}, {}
    for kind in induction.kinds:
        items, posterior = graphs.items[kind], fit.posteriors[kind]
        means, applies = _means(kind, fit.model.likelihoods[kind])
        types[kind] = [
            {
                "prior": float(prior),
                "means": {name: float(values[index]) for name, values in means.items()},
                "applies": {name: float(values[index]) for name, values in applies.items()},
                "examples": _examples(items, posterior, index, text),
            }
            # An edge's prior depends on its ends, so what stands here is its average.
            for index, prior in enumerate(fit.model.priors.get(kind, posterior.mean(0)))
        ]
        sizes[kind] = {name: int(items.answered_in(split).sum()) for split, name in enumerate(SPLITS)}
    return {
        "version": VERSION,
        "seed": induction.seed,
        "items": sizes,
        "types": types,
        "evidence": {
            kind: [point._asdict() for point in curve] for kind, curve in induction.evidence.items()
        },
        "joint": {
            "dev_evidence": fit.history,
            "tables": {name: table.tolist() for name, table in fit.model.tables.items()},
        },
    }


def _means(kind: str, likelihood: Likelihood) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The average annotator's expected answers, and the chance that a conditional one is given."""
    shares = dict(likelihood.distributions())
    by_name = {variable.name: values for variable, values in shares.items()}
    means: dict[str, np.ndarray] = {}
    applies = {}
    for variable in VARIABLES[kind]:
        if variable not in shares or variable.name.endswith(":applies"):
            continue
        if variable.family == "categorical":
            names = (f"{variable.name}={label}" for label in variable.labels)
            means |= dict(zip(names, shares[variable], strict=True))
        else:
            means[variable.name] = np.arange(len(variable.labels)) @ shares[variable]
        if variable.hurdle and variable.hurdle[0] in by_name:
            applies[variable.name] = by_name[variable.hurdle[0]][variable.hurdle[1]]
    return means, applies


def _examples(items: Items, posterior: np.ndarray, index: int, text: Text) -> list[dict[str, Any]]:
    """The surest members, preferring short sentences and a new word each time."""
    members = np.flatnonzero(items.answered & (posterior.argmax(1) == index))
    # Many posteriors round to 1, but what is left for the other types still tells them apart.
    doubt = np.delete(posterior[members], index, axis=1).sum(1)
    surest = members[np.argsort(doubt, kind="stable")[: 20 * EXAMPLES]]
    seen: set[Any] = set()
    ranked: list[tuple[bool, bool, int, int]] = []
    for item in surest:
        place = items.places[item]
        tokens = text.get(place.graph, ())
        word = tokens[place.nodes[0].head - 1].casefold() if tokens else place
        awkward = any(len(text.get(node.graph, ())) not in READABLE_LENGTH for node in place.nodes)
        ranked.append((word in seen or place.graph in seen, awkward, len(ranked), item))
        seen |= {word, place.graph}
    chosen = [(items.places[item], float(posterior[item, index])) for *_, item in sorted(ranked)[:EXAMPLES]]
    return [{"id": place.id, "posterior": share, **_marked(place, text)} for place, share in chosen]


def _marked(place: Place, text: Text) -> dict[str, list[Any]]:
    """The tokens of the item's one or two sentences, and the index of each node among them."""
    if any(node.graph not in text for node in place.nodes):
        return {"tokens": [], "marks": []}
    tokens: list[str] = []
    starts = {}
    for graph in dict.fromkeys(node.graph for node in sorted(place.nodes)):
        starts[graph] = len(tokens)
        tokens += text[graph]
    return {"tokens": tokens, "marks": [starts[node.graph] + node.head - 1 for node in place.nodes]}


def parameters(induction: Induction) -> dict[str, Any]:
    """Everything that the joint model consists of, on the scale on which it was fitted."""
    model, names = induction.fit.model, induction.graphs.annotators
    variables: dict[str, dict[str, Any]] = defaultdict(dict)
    for kind, likelihood in model.likelihoods.items():
        for part in likelihood.parts:
            block = part.block
            for index, variable in enumerate(block.variables):
                own = block.row_variable == index
                people = [names[person] for person in block.row_annotator[own]]
                variables[kind][variable.name] = {
                    "family": variable.family,
                    "labels": variable.labels,
                    "means": part.means[:, index].T.tolist(),
                    "centre": part.centre[index].tolist(),
                    "variance": part.variance[index].tolist(),
                    "annotators": dict(zip(people, part.deviations[own].round(5).tolist(), strict=True)),
                }
    return {
        "version": VERSION,
        "priors": {kind: prior.tolist() for kind, prior in model.priors.items()},
        "tables": {name: table.tolist() for name, table in model.tables.items()},
        "variables": variables,
    }
