from argparse import ArgumentTypeError
from dataclasses import fields
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.errors import Conflict
from annotation.management import base
from learning.prelabelling import actions
from learning.prelabelling.models import Failure, Run
from learning.prelabelling.options import Options
from learning.prelabelling.server import ADDRESS, KEY

FAILURES_LISTED = 5


def temperature(text: str) -> float | None:
    try:
        return None if text == "server" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor 'server'") from None


class Command(base.Command):
    help = (
        "Have a language model answer the items that it has not answered yet, as a machine member. "
        f"The server is the one at {ADDRESS}, with {KEY} if it needs a key."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        def add(flag: str, kind: Any, metavar: str, text: str) -> None:
            default = getattr(Options, flag.removeprefix("--").replace("-", "_"))
            parser.add_argument(flag, type=kind, default=default, metavar=metavar, help=text)

        parser.add_argument("study")
        parser.add_argument("--model", required=True, metavar="NAME", help="as the server names it")
        parser.add_argument(
            "--dry-run", action="store_true", help="show the prompt, the host and the cost, and send nothing"
        )
        add("--limit", int, "N", "ask about N items at most")
        add("--name", str, "NAME", "of the machine member; default: the model's")
        add("--examples", int, "N", "show N gold items, which are then not asked about; default %(default)s")
        add("--temperature", temperature, "T", "0 to 2, or 'server' to send none; default %(default)s")
        add("--max-tokens", int, "N", "the longest reply; default: the server's")
        add("--concurrency", int, "N", "requests at a time; default %(default)s")
        add("--timeout", float, "SECONDS", "to wait for a reply; default %(default)s")
        add("--retries", int, "N", "after a timeout, a rate limit or a server's error; default %(default)s")
        parser.add_argument(
            "--allow-change", action="store_true", help="add to answers that came from another prompt"
        )

    def run(self, **given: Any) -> dict[str, Any]:
        study = find_study(given["study"])
        options = Options(**{field.name: given[field.name] for field in fields(Options)})
        if given["dry_run"]:
            return actions.dry_run(study, options)
        with self.progress() as progress:
            run = actions.run_now(study, options, progress)
        if run.state != Run.State.DONE:
            kept = f"Judgements stored: {run.judgements:,}. The next run asks only about the other items."
            raise Conflict(f"{run.error or 'The run was cancelled.'} {kept * bool(run.judgements)}".strip())
        failures = Failure.objects.filter(run=run.pk).order_by("pk")[:FAILURES_LISTED]
        listed = failures.values_list("item__key", "cause", "reason")
        return actions.summary(run) | {
            "failures": [{"item": key, "cause": cause, "reason": reason} for key, cause, reason in listed]
        }

    def describe(self, result: dict[str, Any]) -> str:
        return "\n".join(_describe_plan(result) if "prompt" in result else _describe_run(result))


def _describe_plan(plan: dict[str, Any]) -> list[str]:
    lines = [f"----- {message['role']} -----\n{message['content']}\n" for message in plan["prompt"]]
    host = plan["destination"] or f"none, since {ADDRESS} is not set"
    lines += [
        "----- Nothing was sent -----",
        f"Destination: {host}",
        f"Model: {plan['model']}, as the machine {plan['machine']}",
        f"Requests: {plan['requests']:,}, one for each item",
        f"Tokens: about {plan['tokens']['in']:,} in and {plan['tokens']['out']:,} out, without any reasoning",
    ]
    if plan["changes"]:
        lines.append(f"Needs --name or --allow-change. For its answers so far, {'; '.join(plan['changes'])}.")
    return lines


def _describe_run(run: dict[str, Any]) -> list[str]:
    if not run["requests"]:
        return [f"{run['machine']} has no item left to answer."]
    lines = [f"Machine: {run['machine']}", f"Judgements: {run['judgements']:,}", f"Failed: {run['failed']:,}"]
    if run["failed"]:
        causes = (f"{count:,} {Failure.Cause(cause).label.lower()}" for cause, count in run["causes"].items())
        lines[-1] += f" ({', '.join(causes)}). The Models page lists them, and the next run asks again."
        lines += [f"  {failure['item']}: {failure['reason']}" for failure in run["failures"]]
    if any(run["tokens"].values()):
        lines.append(f"Tokens: {run['tokens']['in']:,} in and {run['tokens']['out']:,} out")
    if run["structured"] is False:
        lines.append("The replies were asked for without a schema.")
    return lines
