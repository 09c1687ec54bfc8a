"""The figures of `machines` in sentences, for the report, the methods paragraph and the dataset's card."""

from collections.abc import Callable, Iterator
from typing import Any

from qc.stats.suggestions import FEWEST_ITEMS

Json = dict[str, Any]


def sentences(figures: Json, quote: Callable[[str], str] = str) -> Iterator[str]:
    """`quote` makes a machine's name safe where the text will stand."""
    active = [one for one in figures["machines"] if one["judgements"]]
    for one in active:
        name, count = quote(one["name"]), one["judgements"]
        yield f"The machine {name} gave {count:,} judgements, which are not counted among people's."
    if aiming := figures["aiming"]:
        yield f"Inspection is aimed at the answers that {quote(aiming['name'])} disagrees with."
    if voting := figures["voting"]:
        name, count = quote(voting["name"]), voting["labels"]
        yield f"In {count:,} final labels, the answer of {name} was one vote, weighted by its record."
    if part := figures["labelling"]:
        yield f"{part['labels']:,} final labels were made by {quote(part['name'])} alone. {_accuracy(part)}"
    for one in figures["suggesting"]:
        name, count = quote(one["name"]), one["judgements"]
        yield f"{count:,} annotations were made with the answer of {name} filled in, and count in agreement."
        yield effect_in_words(one)
    if active and not (voting or part):
        yield "No machine made a final label, or had a vote in one."


def _accuracy(part: Json) -> str:
    if part["accuracy"] is None:
        return f"Their accuracy is not known: people have settled none of the {part['drawn']:,} items drawn."
    rest = f" of the {part['drawn']:,} drawn" if part["checked"] < part["drawn"] else ""
    tied = f" People were tied on {part['tied']:,}, which only widen the interval." if part["tied"] else ""
    return (
        f"On a random sample of {part['checked']:,} items{rest}, it agreed with people's final label in "
        f"{part['accuracy']:.1%} (95% interval {part['low']:.1%} to {part['high']:.1%}).{tied}"
    )


def effect_in_words(one: Json) -> str:
    said = []
    if saved := one["time_saved"]:
        said.append(
            "Suggestions saved {estimate:.0%} of the time (95% interval {low:.0%} to {high:.0%}).".format(
                **saved
            )
        )
    if pull := one["pull"]:
        estimate, low, high = (100 * pull[key] for key in ("estimate", "low", "high"))
        said.append(
            f"People gave the machine's answer in {one['with']['agreement']:.1%} with it in view, and in "
            f"{one['without']['agreement']:.1%} without: a pull of {estimate:.1f} points "
            f"(95% interval {low:.1f} to {high:.1f})."
        )
    return " ".join(said) or (
        f"Their effect is not known: that takes {FEWEST_ITEMS} items with a suggestion and as many without, "
        "whose answers or times vary."
    )
