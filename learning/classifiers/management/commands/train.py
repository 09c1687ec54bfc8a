from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.management import base
from learning.arguments import count, seed, share
from learning.classifiers.labels import MOST_LABELS
from learning.classifiers.schedule import mark_counted
from learning.estimators.settings import INPUT_FORMS, LINEAR, RULES, Tuning


class Command(base.Command):
    help = "Train a model on a study's final labels, and score it on items that it has not seen."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study")
        add("--model", default=LINEAR, help="linear (default), rules, or a Hugging Face name or folder")
        add("--test", metavar="STUDY", help="score on this study's labels; default: cross-validation")
        add("--labels", type=count, default=MOST_LABELS, metavar="N", help="use the latest N; default 20000")
        add = parser.add_argument_group("transformers").add_argument
        add("--input", nargs="+", choices=list(INPUT_FORMS), default=Tuning.forms, help="default: try all")
        add("--epochs", type=count, default=Tuning.epochs, metavar="N", help="default %(default)s")
        add("--learning-rate", type=share, default=Tuning.learning_rate, help="default %(default)s")
        add("--batch-size", type=count, default=Tuning.batch_size, metavar="N", help="default %(default)s")
        add("--seed", type=seed, default=Tuning.seed, metavar="N", help="default %(default)s")

    def run(self, **options: Any) -> dict[str, Any]:
        from learning.classifiers import actions

        study = find_study(options["study"])
        test = actions.read_test(study, find_study(options["test"])) if options["test"] else None
        model = options["model"].lower() if options["model"].lower() in (LINEAR, RULES) else options["model"]
        tuning = Tuning(
            tuple(dict.fromkeys(options["input"])),
            *(options[name] for name in ("epochs", "learning_rate", "batch_size", "seed")),
        )
        with self.progress() as progress:
            version = actions.train_version(
                study, model, tuning=tuning, most=options["labels"], progress=progress
            )
        mark_counted(study)
        scores, notes = actions.score_on(version, test) if test else (version.scores, [])
        return {
            **_by_name(scores),
            "test": options["test"],
            "held_out": _by_name(version.scores) if test else None,
            "model": model,
            "version": version.number,
            "serving": version.serving,
            "comparison": version.comparison,
            "data": version.data,
            "settings": version.settings,
            "seconds": version.seconds,
            "likely_mistakes": version.predictions.count(),
            "warnings": list(dict.fromkeys(version.notes + notes)),
        }

    def describe(self, result: dict[str, Any]) -> str:
        tasks = {"binary": "Binary", "three_way": "Three-way", "four_way": "Four-way"}
        rows = {label: result[key] for key, label in tasks.items() if key in result} or result["questions"]
        width = max(map(len, rows), default=0)
        scored = f"on {result['test']}" if result["test"] else f"on held-out {result['data']['unit']}s"
        lines = [
            f"Version {result['version']}: {result['model']}, from {result['data']['labels']:,} labels "
            f"in {result['seconds']:.1f} s. Scores {scored}:",
            f"{'':{width}}  Accuracy  95% interval  Majority  Precision  Recall      F1",
        ]
        for name, row in rows.items():
            lines.append(
                f"{name:{width}}  {row['accuracy']:8.1%}  {row['low']:5.1%}–{row['high']:<6.1%}  "
                f"{row['majority']:8.1%}  {row['precision']:9.1%}  {row['recall']:6.1%}  "
                f"{row.get('f1', row.get('macro_f1')):6.1%}"
                + ("" if row["beats_majority"] else "  no better than the majority answer")
            )
        lines += [f"Warning: {warning}" for warning in result["warnings"]]
        if compared := result["comparison"]:
            lines.append(
                f"On the same {compared['items']:,} held-out items it gets {compared['new']:.1%} right, "
                f"and version {compared['version']} gets {compared['old']:.1%}."
            )
        lines.append(
            "It now serves." if result["serving"] else f"Version {compared['version']} still serves."
        )
        return "\n".join(lines)


def _by_name(scores: dict[str, Any]) -> dict[str, Any]:
    return scores | {"questions": {question["name"]: question for question in scores["questions"]}}
