"""Raw UDS annotations drawn from the generative story, with no code of the model's."""

import json
from collections import defaultdict

import numpy as np
from scipy.special import expit, softmax

from annotation.formats.records import Report
from annotation.formats.sources import Source
from learning.induction.reading import Corpus

SIZES = {"event": 3, "entity": 4, "role": 2, "relation": 3}
PEOPLE, REPLICAS = 8, 3
TOKENS = ["Cooks", "bake", "bread", "."]

# Means by type, on the logit scale.
EVENT_BINARY = {"natural_parts": [-3, -3, 3], "telic": [-3, 3, 0], "factual": [3, -3, 3]}
EVENT_DURATION = [3, -3, 0]
ENTITY = {
    "arg-kind": [3, 3, -3, -3],
    "arg-abstract": [3, -3, 3, -3],
    "supersense-noun.person": [3, -3, -3, 3],
    "supersense-noun.food": [-3, 3, -3, -3],
}
ROLE = {"volition": [2.5, -2.5], "awareness": [2.5, -2.5]}
ROLE_APPLIES = [3, 1]
STARTS, ENDS = [[4, 0, 0], [0, 4, 0], [0, 0, 4]], [[4, 0, 0], [0, 0, 4], [0, 0, 4]]
# P(role 0 | the argument's type), whatever the event.
AGENTIVE = [0.9, 0.9, 0.1, 0.1]


class Planted:
    def __init__(self, sentences, seed=0, dev_share=0.25):
        self.random = np.random.default_rng(seed)
        self.habits = defaultdict(lambda: self.random.normal(0, 0.6))
        self.data, self.types = defaultdict(dict), {}
        dev = int(sentences * dev_share)
        self.lengths = {"train": sentences - dev, "dev": dev}
        for split, length in self.lengths.items():
            for number in range(1, length + 1):
                self._sentence(f"toy-{split}", number)

    def _sentence(self, corpus, number):
        graph = f"{corpus}-{number}"
        predicate = f"{graph}-semantics-pred-2"
        event = self._add(graph, predicate, [0.4, 0.3, 0.3], self._event)
        for head in (1, 3):
            argument = f"{graph}-semantics-arg-{head}"
            agentive = AGENTIVE[self._add(graph, argument, [0.25] * 4, self._entity)]
            self._add(graph, f"{predicate}%%{argument}", [agentive, 1 - agentive], self._role)
        if number % 10 != 1:
            edge = f"{corpus}-{number - 1}-document-pred-2%%{graph}-document-pred-2"
            self._add(f"{corpus}-document", edge, np.roll([0.6, 0.2, 0.2], event), self._relation)

    def _add(self, group, uds_id, prior, answers):
        planted = self.types[uds_id] = int(self.random.choice(len(prior), p=prior))
        properties = defaultdict(lambda: {"value": {}, "confidence": {}})
        for person in self.random.permutation(PEOPLE)[:REPLICAS]:
            rating = int(self.random.integers(2, 5))
            for name, value in answers(planted, person).items():
                value, confidence = value if isinstance(value, tuple) else (value, rating)
                properties[name]["value"][f"p{person}"] = value
                properties[name]["confidence"][f"p{person}"] = None if value is None else confidence
        self.data[group][uds_id] = {"subspace": properties}
        return planted

    def _binary(self, mean, *who):
        return int(self.random.random() < expit(mean + self.habits[who]))

    def _ordinal(self, mean, levels, *who):
        cutpoints = np.linspace(-3, 3, levels - 1) * np.exp(self.habits["spread", *who] / 4)
        return int((mean + self.habits[who] + self.random.logistic() > cutpoints).sum())

    def _choice(self, means, *who):
        logits = [mean + self.habits[index, *who] for index, mean in enumerate(means)]
        return self.random.choice(3, p=softmax(logits))

    def _event(self, planted, person):
        given = {name: self._binary(means[planted], name, person) for name, means in EVENT_BINARY.items()}
        bound = self._ordinal(EVENT_DURATION[planted], 12, "bound", person)
        return given | {"situation_duration_ubound": None if given["natural_parts"] else bound}

    def _entity(self, planted, person):
        return {name: self._binary(means[planted], name, person) for name, means in ENTITY.items()}

    def _role(self, planted, person):
        return {
            name: (self._ordinal(means[planted], 5, name, person), 1)
            if self._binary(ROLE_APPLIES[planted], "applies", name, person)
            else (0, 0)
            for name, means in ROLE.items()
        }

    def _relation(self, planted, person):
        starts = [(0, 0), (0, 40), (40, 0)][self._choice(STARTS[planted], "start", person)]
        ends = [(100, 100), (100, 60), (60, 100)][self._choice(ENDS[planted], "end", person)]
        times = {"rel-start1": starts[0], "rel-start2": starts[1], "rel-end1": ends[0], "rel-end2": ends[1]}
        return times | {"pred1_contains_pred2": self._binary([3, -3, -3][planted], "contains", person)}

    def layer(self, keep=lambda uds_id: True):
        data = {group: {k: v for k, v in own.items() if keep(k)} for group, own in self.data.items()}
        return json.dumps({"data": data})

    def graphs(self, keep=lambda uds_id: True):
        return graphs_of(self.layer(keep))

    def write(self, folder, tokens=TOKENS):
        """Return the layer's path and those of its text."""
        (folder / "toy.json").write_text(self.layer())
        for split, length in self.lengths.items():
            (folder / f"toy-{split}.conllu").write_text(conllu(tokens) * length)
        return folder / "toy.json", sorted(folder.glob("toy-*.conllu"))


def conllu(tokens):
    return "".join(f"{n}\t{form}\t_\t_\t_\t_\t_\t_\t_\t_\n" for n, form in enumerate(tokens, 1)) + "\n"


def layer_of(entries):
    """`entries` maps an id to {property: {annotator: (value, confidence)}}."""
    sides = {"value": 0, "confidence": 1}
    data = {
        uds_id: {
            "subspace": {
                name: {side: {who: pair[at] for who, pair in given.items()} for side, at in sides.items()}
                for name, given in properties.items()
            }
        }
        for uds_id, properties in entries.items()
    }
    return json.dumps({"data": {"group": data}})


def graphs_of(*layers, report=None):
    corpus = Corpus(report or Report())
    for number, layer in enumerate(layers):
        corpus.add_layer(Source.of(f"layer{number}.json", layer))
    return corpus.graphs()
