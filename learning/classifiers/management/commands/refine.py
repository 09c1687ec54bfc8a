from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.files import replacing
from annotation.formats.conll.dependencies import Trees
from annotation.formats.records import Report
from annotation.formats.sources import Source, open_sources
from annotation.management import base
from learning.arguments import count, share
from learning.estimators.settings import RULES, is_eder


class Command(base.Command):
    help = "Prune non-argument events from the argument spans of a CoNLL file, by a study's model."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="semantic roles in CoNLL-2012 or PropBank columns")
        add("--study", required=True, help="an eder study with a trained model")
        add("-o", "--output", required=True, type=Path, metavar="FILE")
        add("--reference", type=Path, metavar="FILE", help="the right spans, to score against")
        add("--text", nargs="+", default=[], type=Path, metavar="CONLLU", help="parses of the same sentences")
        add("--model-version", type=count, metavar="N", help="default: the version that serves")
        add("--threshold", type=share, default=0.5, help="cut above this chance of non-argument; default 0.5")
        base.add_encoding(parser)

    def run(self, **options: Any) -> dict[str, Any]:
        from learning.classifiers.actions import find_version, load_model
        from learning.estimators.refining import refine
        from learning.estimators.spans import score_spans

        study = find_study(options["study"])
        if not is_eder(study.protocol):
            raise InputError(f"Refining needs a study of the eder protocol, and {study.slug} is none.")
        version = find_version(study, options["model_version"])
        if options["reference"] and options["reference"].resolve() == options["output"].resolve():
            raise InputError("the output would overwrite the reference.", str(options["output"]))
        encoding, report = options["encoding"], Report()
        with ExitStack() as stack:
            given = _one_file(stack, options["file"], encoding)
            reference = options["reference"] and _one_file(stack, options["reference"], encoding)
            trees = Trees(stack.enter_context(open_sources(options["text"], encoding)))
            # Scoring reads the result again, and the output may be a pipe or the input itself.
            draft = Path(stack.enter_context(TemporaryDirectory()), "refined")
            with replacing(draft) as out:
                result: dict[str, Any] = refine(
                    given, load_model(version), trees, out, options["threshold"], report
                )
            refined = _one_file(stack, draft)
            if reference:
                result |= score_spans(given, refined, reference)
            with replacing(options["output"]) as out:
                out.writelines(refined.lines())
        warnings = report.warnings
        if unparsed := result.pop("unparsed_pairs"):
            effect = (
                "rules (i) and (ii) could not apply" if version.model == RULES else "the model knows less"
            )
            advice = (
                "No parsed sentence in the --text files has exactly their words."
                if options["text"]
                else "Give parses with --text."
            )
            warnings.append(f"{unparsed:,} pairs have no dependency label, so {effect}. {advice}")
        return result | {"version": version.number, "warnings": warnings}

    def describe(self, result: dict[str, Any]) -> str:
        lines = [
            f"Version {result['version']} took {result['non_arguments']:,} of {result['pairs']:,} pairs for "
            f"non-arguments, and refined {result['events_refined']:,} events."
        ]
        if "all" in result:
            lines.append(f"{'':32}Precision     Recall         F1")
            for scope in ("all", "refined"):
                for stage, scores in (("before", result[scope]["before"]), ("after", result[scope])):
                    values = (scores[name] for name in ("precision", "recall", "f1"))
                    cells = "".join(f"{'–' if value is None else f'{value:.2%}':>11}" for value in values)
                    name = f"{scope.capitalize()} events ({result[scope]['events']:,}), {stage}"
                    lines.append(f"{name:30}{cells}")
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in result["warnings"])])


def _one_file(stack: ExitStack, path: Path, encoding: str | None = None) -> Source:
    sources = stack.enter_context(open_sources([path], encoding))
    if len(sources) != 1:
        raise InputError(f"give one CoNLL file; this holds {len(sources):,}.", str(path))
    return sources[0]
