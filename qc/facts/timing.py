"""The topic of how long an answer took."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence

from annotation.models import Judgement, Level, Study
from annotation.models.work import CURRENT
from qc.facts.sections import COUNT, TENTHS, TEXT, Plot, Section, Table
from qc.facts.topics import Facts
from qc.facts.wording import counted

BINS = 30


def find(study: Study) -> Facts:
    timed = Judgement.objects.filter(study=study, standing=CURRENT, seconds__gte=0)
    seconds: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for level, taken in timed.values_list("level", "seconds").iterator(10_000):
        seconds[level].append(taken or 0)
    return {"times": [_spread(level, seconds[level]) for level in Level if level in seconds]}


def _spread(level: Level, seconds: Sequence[float]) -> Facts:
    import numpy as np

    low, median, high = np.quantile(seconds, [0.25, 0.5, 0.75]).tolist()
    # A tab that was left open would squeeze all other times into the first bar.
    end = min(max(seconds), high + 3 * (high - low)) or 1
    counts, edges = np.histogram(seconds, BINS, (0, end))
    return {
        "level": level.value,
        "name": str(level.label),
        "judgements": len(seconds),
        "median": median,
        "lower_quartile": low,
        "upper_quartile": high,
        "edges": edges.tolist(),
        "counts": counts.tolist(),
    }


def sentences(facts: Facts) -> Iterator[str]:
    for row in facts["times"]:
        if row["level"] == Level.ANNOTATION:
            yield (
                f"The median time per item was {row['median']:,.1f} seconds (quartiles "
                f"{row['lower_quartile']:,.1f} and {row['upper_quartile']:,.1f}; "
                f"{counted(row['judgements'], 'timed annotation')})."
            )


def sections(facts: Facts) -> Iterator[Section]:
    if not (times := facts["times"]):
        return
    keys = ("name", "judgements", "median", "lower_quartile", "upper_quartile")
    columns = {
        "Level": TEXT,
        "Timed": COUNT,
        "Median": TENTHS,
        "Lower quartile": TENTHS,
        "Upper quartile": TENTHS,
    }
    yield Section(
        "Time per item",
        "In seconds, for the judgements that count and have a time.",
        Table("time", "Seconds per item.", columns, [[row[key] for key in keys] for row in times]),
        Plot("time", times, "Histograms of the seconds per item, by level"),
        in_card=True,
    )
