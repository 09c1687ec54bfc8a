"""What to mend before the next round: the rounds side by side, and what people disagree on most."""

from collections import defaultdict
from itertools import combinations

from annotation import summaries
from annotation.models import Member
from frontend.agreement.context import alpha_row, disputes
from qc.rounds.actions import rounds_seen_by
from qc.stats.sheets import Json

# The most rounds, pairs of labels of a question, and items of a question that are shown.
ROUNDS, PAIRS, ITEMS = 6, 3, 3


def confused_pairs(question: Json) -> dict[tuple[str, str], float]:
    """For each two labels: their share of all the pairs of answers to one item."""
    labels, matrix = question["labels"], question["confusion"]
    total = sum(map(sum, matrix))
    pairs = combinations(range(len(matrix)), 2)
    return {
        (min(labels[a], labels[b]), max(labels[a], labels[b])): 2 * matrix[a][b] / total
        for a, b in pairs
        if matrix[a][b]
    }


def side_by_side(member: Member, report: Json | None, *, rework: bool) -> Json:
    """`report` is that of the member's own study."""
    seen = rounds_seen_by(member)
    own = next(at for at, (_, study) in enumerate(seen) if study == member.study)
    rounds: list[Json] = []
    alphas: dict[str, dict[int, Json]] = defaultdict(dict)
    shares: dict[str, dict[int, dict[tuple[str, str], float]]] = defaultdict(dict)
    for number, study in seen[min(own, max(len(seen) - ROUNDS, 0)) :][:ROUNDS]:
        figures = None if study == member.study else summaries.figures(study, "agreement", rework=rework)
        data = figures.data if figures else report
        rounds.append({"number": number, "study": study, "report": data, "as_of": figures and figures.as_of})
        for question in data["questions"] if data else ():
            alphas[question["name"]][number] = alpha_row(question)
            if question["confusion"]:
                shares[question["name"]][number] = confused_pairs(question)
    numbers = [one["number"] for one in rounds]
    pairs = []
    for name, by_round in shares.items():
        # The worst of each round, so that one sees both what was mended and what is new.
        worst = (sorted(found, key=lambda pair: -found[pair])[:PAIRS] for found in by_round.values())
        for pair in dict.fromkeys(pair for found in worst for pair in found):
            known = [n in by_round and set(pair) <= set(alphas[name][n]["labels"]) for n in numbers]
            cells = [by_round[n].get(pair, 0) if has else None for n, has in zip(numbers, known, strict=True)]
            pairs.append({"name": name, "labels": pair, "shares": cells})
    return {
        "rounds": rounds,
        "round_alphas": [(name, [found.get(n) for n in numbers]) for name, found in alphas.items()],
        "confused": pairs,
        "hardest": [
            (q, disputes(member, q["name"], q["disputed"]["items"][:ITEMS], rework=rework))
            for q in _least_agreed(report)
        ],
    }


def _least_agreed(report: Json | None) -> list[Json]:
    disputed = (
        [question for question in report["questions"] if question["disputed"]["count"]] if report else []
    )
    return sorted(disputed, key=lambda question: question["alpha"] or 0)[:2]
