"""Every figure on whether a table's machines can stand in, as JSON values."""

import numpy as np
from scipy.stats import binomtest

from qc.stats.machines import wording
from qc.stats.machines.alternative import Contest
from qc.stats.machines.confusions import confusions, labels_of
from qc.stats.machines.margins import EPSILON, LEAST_ITEMS, LEAST_PEOPLE, MARGINS, check_epsilon
from qc.stats.machines.scoring import Scorer, scorer_for
from qc.stats.sheets import Json
from qc.stats.table import Floats, Ints, Responses, Sides, Table


def replacement(table: Table, epsilon: float = EPSILON) -> list[Json]:
    """An entry for each machine, with one for each question under `questions`."""
    check_epsilon(epsilon)
    if (machines := table.machines) is None:
        return []
    found: list[Json] = [
        {"name": name, "epsilon": epsilon, "questions": []}
        | {"suggested": machines.suggested, "examples": machines.examples.get(name, 0)}
        for name in machines.names
    ]
    for name, sides in machines.questions.items():
        question = _Question(sides, list(map(str, table.annotators)))
        for code, machine in enumerate(found):
            own = sides.machines.where(sides.machines.annotator == code)
            left_out = {key: machine[key] for key in ("suggested", "examples")}
            machine["questions"].append({"name": name} | question.figures(own, epsilon) | left_out)
    return found


class _Question:
    """What all machines are measured against."""

    def __init__(self, sides: Sides, names: list[str]) -> None:
        self._sides, self._names = sides, names
        self._scorer, self._equality = scorer_for(sides), Scorer(sides.people)
        self._items = 1 + max(int(r.item.max(initial=0)) for r in (sides.people, sides.machines, sides.gold))

    def figures(self, machine: Responses, epsilon: float) -> Json:
        people, scale = self._sides.people, machine.scale
        answered = len(machine)
        if scale.level == "text":
            machine = machine.where(np.zeros(0, int))
        given = self._by_item(machine)[people.item]
        rows = np.flatnonzero(given >= 0)
        given, item = given[rows], people.item[rows]
        scores, equal = self._scorer.scores(rows, given), self._equality.scores(rows, given)
        shared = self._scorer.rest[rows] >= LEAST_PEOPLE - 1
        contest = Contest(people.annotator[rows][shared], scores.lead[shared])
        confused = confusions(scale, people.value[rows], given)
        figures = {
            "level": scale.level,
            "answers": answered,
            "items": len(np.unique(item)),
            "agreement": _mean_of_items(item, equal.machine),
            "people_agreement": _mean_of_items(item[shared], equal.person[shared]),
            "measure": self._scorer.measure,
            "score": _mean_of_items(item, scores.machine),
            "people_score": _mean_of_items(item[shared], scores.person[shared]),
            "confusions": confused,
            "labels": labels_of(scale, confused),
            **self._on_gold(machine),
            "advantage": _rounded(contest.advantages.mean()) if len(contest.people) else None,
            "tested": len(contest.people),
            "untested": contest.untested,
            "needed": self._needed(contest, answered),
        }
        against = {name: _outcome(figures, contest, margin.epsilon) for name, margin in MARGINS.items()}
        tested = {"against": against, "people": self._people(contest, epsilon)}
        return figures | _outcome(figures, contest, epsilon) | tested

    def _by_item(self, answers: Responses) -> Ints:
        """Each item's value, or -1."""
        values = np.full(self._items, -1)
        values[answers.item] = answers.value
        return values

    def _on_gold(self, machine: Responses) -> Json:
        people, gold = self._sides.people, self._by_item(self._sides.gold)
        machine = machine.where(gold[machine.item] >= 0)
        keys = ("gold_accuracy", "gold_low", "gold_high", "people_gold_accuracy")
        if not len(machine):
            return dict.fromkeys(keys) | {"gold_items": 0}
        right = int(np.count_nonzero(machine.value == gold[machine.item]))
        low, high = binomtest(right, len(machine)).proportion_ci()
        people = people.where(np.isin(people.item, machine.item))
        theirs = _mean_of_items(people.item, (people.value == gold[people.item]).astype(float))
        found = (*map(_rounded, (right / len(machine), low, high)), theirs)
        return dict(zip(keys, found, strict=True)) | {"gold_items": len(machine)}

    def _needed(self, contest: Contest, answered: int) -> Json | None:
        """The least that is lacking before anybody can be tested."""
        people = self._sides.people
        if len(contest.people) or people.scale.level == "text":
            return None
        return {
            "people": max(LEAST_PEOPLE - len(np.unique(people.annotator)), 0),
            "items": LEAST_ITEMS - contest.most_items,
            "machine_answers": max(LEAST_ITEMS - answered, 0),
        }

    def _people(self, contest: Contest, epsilon: float) -> list[Json]:
        if not len(contest.people):
            return []
        outcome = contest.outcome(epsilon)
        columns = (contest.people, contest.items, contest.advantages, outcome.p_values, outcome.replaceable)
        rows = [
            {"annotator": self._names[code], "items": items, "advantage": _rounded(advantage)}
            | {"p_value": p_value, "replaceable": replaceable}
            for code, items, advantage, p_value, replaceable in zip(
                *(c.tolist() for c in columns), strict=True
            )
        ]
        return sorted(rows, key=lambda row: row["annotator"])


def _outcome(figures: Json, contest: Contest, epsilon: float) -> Json:
    if not len(contest.people):
        return {
            "epsilon": epsilon,
            "winning_rate": None,
            "passed": None,
            "verdict": wording.untested(figures),
        }
    outcome = contest.outcome(epsilon)
    replaced, within = int(outcome.replaceable.sum()), int(np.count_nonzero(contest.leads < epsilon))
    return {
        "epsilon": epsilon,
        "winning_rate": outcome.winning_rate,
        "passed": outcome.passed,
        "verdict": wording.verdict(figures, outcome.passed, replaced, within),
    }


def _mean_of_items(item: Ints, figures: Floats) -> float | None:
    """Each item weighs the same, however many people answered it."""
    return _rounded(np.average(figures, weights=1 / np.bincount(item)[item])) if len(item) else None


def _rounded(figure: float | np.floating) -> float:
    """So that the order of the rows leaves no trace."""
    return float(f"{figure:.12g}")
