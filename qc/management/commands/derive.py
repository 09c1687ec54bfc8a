from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.management import base
from annotation.models import Study
from annotation.protocols import load_protocol
from qc.deriving.actions import derive_into, withdraw_changed


class Command(base.Command):
    help = "Make a study from the final spans of another: an item for each span, or for each two."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", help="the study that marked the spans")
        add("new", help="the study that gets the items, which is created if need be")
        add("--protocol", help="such as arguments, temporal, causal, event-event or a protocol file")
        window_help = "pair spans that are at most this many sentences apart; default 0, the same sentence"
        add("--window", type=int, default=0, metavar="N", help=window_help)
        add(
            "--label", action="append", default=[], metavar="L", help="only spans with this label; repeatable"
        )
        add("--replicas", type=int, metavar="N", help="a new study's judgements per item; default 1")
        add("--plan", choices=Study.Plan.values, help="a new study's quality plan; default none")
        add("--withdraw-changed", action="store_true", help="withdraw the items whose span has changed")

    def run(self, **options: Any) -> dict[str, Any]:
        source = find_study(options["study"])
        protocol = load_protocol(options["protocol"]) if options["protocol"] else None
        settings = {name: options[name] for name in ("replicas", "plan") if options[name] is not None}
        with self.progress() as progress:
            derived = derive_into(
                source, options["new"], protocol, options["window"], options["label"], progress, **settings
            )
        doomed = derived.changed if options["withdraw_changed"] else []
        return derived.as_json() | {
            "withdrawn": len(doomed) and withdraw_changed(source, derived.study, doomed)
        }

    def describe(self, result: dict[str, Any]) -> str:
        lines = [f"{count:>9,}  {name}" for name, count in result["counts"]]
        lines += [f"Warning: {warning}" for warning in result["warnings"]]
        if changed := result["changed"]:
            lines.append(f"Items whose span has changed: {changed:,}")
            lines += [f"  {key}" for key in result["changed_keys"]]
            lines += ["  ..."] * (changed > len(result["changed_keys"]))
            done = f"Withdrew {result['withdrawn']:,} items."
            lines.append(done if result["withdrawn"] else "To withdraw them, add --withdraw-changed.")
        return "\n".join([*lines, f"Added {result['items']:,} items."])
