from argparse import ArgumentTypeError
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.imports import LABEL_USES, ImportOptions, import_files
from annotation.formats.registry import READERS
from annotation.management import base
from annotation.models import Study
from annotation.protocols import builtin_names


def column(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if not equals:
        raise ArgumentTypeError("write FIELD=HEADER")
    return field.strip(), header.strip()


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


class Command(base.Command):
    help = "Add text, a corpus, a table or annotations to a study, which is created if need be."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study")
        add("files", nargs="+", type=Path, metavar="FILE", help="a file, a folder or a zip")
        protocols = ", ".join(builtin_names())
        add("--protocol", help=f"{protocols} or a protocol file; default: what the files imply")
        add("--format", choices=list(READERS), help="default: told from each file's start")
        parser_help = "an installed spaCy pipeline or its folder, to parse text files or a table's text"
        add("--parser", metavar="NAME_OR_FOLDER", help=parser_help)
        add("--language", metavar="CODE", help="split such text by this language's rules, with no parser")
        add("--replicas", type=int, metavar="N", help="judgements per item; default 1")
        certainty_help = (
            "ask for 2 judgements, then more until the label is this certain, up to --replicas (10)"
        )
        add("--certainty", type=float, metavar="P", help=certainty_help)
        add("--in-order", action="store_const", const=True, help="serve document by document, not shuffled")
        add("--labels", choices=LABEL_USES, help="what labels in the files become; default judgements")
        add("--plan", choices=Study.Plan.values, help="the quality plan; default none")
        add("--sample", type=int, metavar="N", help="take N items at random; a later import adds the rest")
        add(
            "--machine",
            metavar="NAME",
            help="the labels of this annotator, or of the only one, are a machine's",
        )
        add("--seed", type=whole_number, metavar="N", help="for --sample, and a new study's order; default 0")
        several: dict[str, Any] = {"nargs": "+", "action": "extend", "type": Path}
        text_help = "the text that UDS ids point into, or a corpus's parses"
        add("--text", **several, metavar="CONLLU", help=text_help)
        add("--documents", nargs=1, type=Path, metavar="JSON", help="ud_ids.json, for CoNLL-U without newdoc")
        add("--time", **several, metavar="FILE", help="UDS-Time: pair events where one contains the other")
        add("--wordsense", **several, metavar="FILE", help="UDS wordsense: also pair eventive arguments")
        add("--pairs-per-sentence", type=whole_number, metavar="N", help="the cap on event pairs; default 5")
        add(
            "--column",
            dest="columns",
            action="append",
            type=column,
            metavar="FIELD=HEADER",
            help="for tables",
        )
        base.add_encoding(parser)

    def run(self, **options: Any) -> dict[str, Any]:
        options["columns"] = dict(options["columns"] or ())
        given = {one.name: value for one in fields(ImportOptions) if (value := options[one.name]) is not None}
        with self.progress() as progress:
            report = import_files(options["study"], options["files"], ImportOptions(**given), progress)
        return report.as_json()

    def describe(self, result: dict[str, Any]) -> str:
        lines = [f"{count:>9,}  {name}" for name, count in result["counts"]]
        lines += [f"Warning: {warning}" for warning in result["warnings"]]
        lines.append(f"Added {result['items']:,} items and {result['judgements']:,} judgements.")
        return "\n".join(lines)
