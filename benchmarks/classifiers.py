"""The figures of docs/figures.md for the classifiers, on the EDeR development set.

python benchmarks/classifiers.py linear dev.json
python benchmarks/classifiers.py transformer dev.json FacebookAI/roberta-base
python benchmarks/classifiers.py guided dev.json --errors uniform --seeds 10
"""

import argparse
import json
import os
import tempfile
import time
from io import StringIO
from pathlib import Path
from typing import Any

import django
import numpy as np
from django.core.management import call_command
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from annotation.formats.eder import reader
from annotation.formats.options import Reading
from annotation.formats.records import FinalLabel, ItemRecord
from annotation.formats.sources import open_sources
from annotation.protocols import load_protocol
from learning.estimators.examples import Examples
from learning.estimators.features import event_roles, holding_role
from learning.estimators.measures import collapse, evaluate, interval, paired_gain
from learning.estimators.settings import INPUT_FORMS, LINEAR, RELATION, RULES, Tuning
from learning.estimators.training import train


def read_examples(path: Path) -> Examples:
    protocol = load_protocol("eder")
    with open_sources([path]) as sources:
        items = [r for r in reader.read(sources, Reading(protocol)) if isinstance(r, ItemRecord)]
    for item in items:
        item.final = FinalLabel(item.judgements[0].answers, "annotation")
    return Examples.of(protocol, items)


def plain_features(item: ItemRecord) -> dict[str, Any]:
    """Roles, marker words, verbs and the dependency label."""
    words = [token.lower() for token in item.tokens]
    first, second = item.spans["predicate1"][0], item.spans["predicate2"][0]
    holder, inner = holding_role(item), event_roles(item, 2)
    role, start = (holder.label, holder.start) if holder else ("none", second)
    event2 = item.spans["event2"]
    return {
        "role": role,
        "role and opener": f"{role} {words[start]}",
        "opener": words[start],
        "verb 1": words[first],
        "verb 2": words[second],
        "before verb 2": words[second - 1],
        "before event 2": words[next(index for index in event2 if index >= start) - 1],
        "dependency": item.meta.get("dependency", ""),
        "relative": str(any(one.label.startswith("R-") for one in inner)),
        "overlap": min(len(event2) / len(holder.indices), 1) if holder else 0,
        "distance": str(min(abs(first - second) // 3, 4)),
        **{f"has {one.label}": 1 for one in inner},
    }


def plain_baseline(examples: Examples) -> np.ndarray:
    return cross_val_predict(
        make_pipeline(DictVectorizer(), LogisticRegression(max_iter=500)),
        [plain_features(item) for item in examples.items],
        examples.labels[RELATION],
        cv=PredefinedSplit(examples.folds),
        method="predict_proba",
        params={"logisticregression__sample_weight": np.full(len(examples), 0.15)},  # As C=0.15.
    )


def show(examples: Examples, models: dict[str, np.ndarray]) -> None:
    """Every model on the items that all of them held out, and its gain over the first."""
    rows = ~np.isnan(sum(models.values())[:, 0])  # type: ignore[index]
    print(f"{rows.sum():,} held-out items")
    for ways, task in ((2, "binary"), (3, "three_way"), (4, "four_way")):
        first = None
        for name, probabilities in models.items():
            scores = evaluate(examples, {RELATION: np.where(rows[:, None], probabilities, np.nan)})[task]
            merged, labels = collapse(probabilities[rows], examples.labels[RELATION][rows], ways)
            right = merged.argmax(1) == labels
            first = right if first is None else first
            gain = paired_gain(right, first, examples.groups[rows])
            others = ("precision", "recall", "roc_auc", "macro_f1", "calibration_error")
            print(
                f"{task:10}{name:20}",
                "{accuracy:.1%} ({low:.1%} to {high:.1%})".format(**scores),
                "gain {gain:+.1%} ({low:+.1%} to {high:+.1%})".format(**gain),
                *(f"{key} {scores[key]:.1%}" for key in others if key in scores),
            )


def timed(name: str, examples: Examples, tuning: Tuning | None = None) -> np.ndarray:
    wall, cpu = time.monotonic(), time.process_time()
    trained = train(name, examples, tuning)
    print(f"{name}: {time.monotonic() - wall:.1f} s, CPU {time.process_time() - cpu:.1f} s", trained.settings)
    return trained.held_out[RELATION]


def guided(path: Path, errors: str, seeds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            VENDLER_DATA=folder, DATABASE_URL="", REDIS_URL="", DJANGO_SETTINGS_MODULE="vendler.settings"
        )
        django.setup()

        def vendler(*arguments: object) -> Any:
            return json.loads(call_command(*map(str, arguments), "--json", stdout=StringIO()))

        vendler("import", "dev", path)
        rows = []
        for seed in range(seeds):
            common = ("simulate", "dev", "--errors", errors, "--seed", seed)
            runs = vendler(*common, "--inspect", 0.4), vendler(*common, "--inspect", 0.2, "--guided")
            rows.append([(run["accuracy"]["final"], sum(run["judgements"].values())) for run in runs])
            print(f"seed {seed}: {rows[-1]}", flush=True)
    accuracy, judgements = np.array(rows).T
    for number, name in enumerate(("random 40%", "guided 20%")):
        print(f"{name}: {accuracy[number].mean():.2%} right, {judgements[number].mean():,.0f} judgements")
    gain = interval(accuracy[1] - accuracy[0], np.arange(seeds), floor=-1)
    print("gain {:+.2%} ({:+.2%} to {:+.2%})".format(*gain))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["linear", "transformer", "guided"])
    parser.add_argument("file", type=Path)
    parser.add_argument("model", nargs="?", default="FacebookAI/roberta-base")
    parser.add_argument("--input", nargs="+", choices=list(INPUT_FORMS), default=["marked"])
    parser.add_argument("--errors", choices=["uniform", "confusable"], default="uniform")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    if options.what == "guided":
        guided(options.file, options.errors, options.seeds)
        return
    examples = read_examples(options.file)
    linear = timed(LINEAR, examples)
    if options.what == "linear":
        show(examples, {"plain": plain_baseline(examples), LINEAR: linear, RULES: timed(RULES, examples)})
    else:
        tuned = timed(options.model, examples, Tuning(forms=tuple(options.input)))
        show(examples, {LINEAR: linear, "transformer": tuned, "average": (linear + tuned) / 2})


if __name__ == "__main__":
    main()
