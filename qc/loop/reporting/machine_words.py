"""The topic of machines, for the report, the methods paragraph and the dataset's card."""

from collections.abc import Iterator
from typing import Any

from annotation.markup import as_markdown
from annotation.models import Study
from qc.facts.sections import Section
from qc.facts.topics import Facts
from qc.loop.reporting.machines import machine_figures
from qc.publishing import public_names
from qc.stats.suggestions import FEWEST_ITEMS

Json = dict[str, Any]


def find(study: Study) -> Facts:
    """A member who was marked as a machine may have a pseudonym that is not for publishing."""
    figures, public = machine_figures(study), public_names(study)
    for part in (
        *figures["machines"],
        *figures["imported_votes"],
        *figures["suggesting"],
        *map(figures.get, ("aiming", "voting", "labelling")),
    ):
        if part:
            part["name"] = public(part["name"])
    return {"machines": figures}


def sections(facts: Facts) -> Iterator[Section]:
    if said := " ".join(sentences(facts)):
        yield Section("Machines", as_markdown(said), in_card=True)


def sentences(facts: Facts) -> Iterator[str]:
    figures = facts["machines"]
    active = [one for one in figures["machines"] if one["judgements"]]
    for one in active:
        name, count = one["name"], one["judgements"]
        yield f"The machine {name} gave {count:,} judgements, which are not counted among people's."
    if aiming := figures["aiming"]:
        yield f"Inspection is aimed at the answers that {aiming['name']} disagrees with."
    if voting := figures["voting"]:
        name, count = voting["name"], voting["labels"]
        yield f"In {count:,} final labels, the answer of {name} was one vote, weighted by its record."
    for one in (imported := figures["imported_votes"]):
        name, count = one["name"], one["labels"]
        yield f"{count:,} final labels rest on an imported label in which the machine {name} had a vote."
    if part := figures["labelling"]:
        yield f"{part['labels']:,} final labels were made by {part['name']} alone. {_accuracy(part)}"
    for one in figures["suggesting"]:
        name, count = one["name"], one["judgements"]
        yield f"{count:,} annotations were made with the answer of {name} filled in, and count in agreement."
        yield effect_in_words(one)
    if active and not (voting or imported or part):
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
        estimate, low, high = (saved[key] for key in ("estimate", "low", "high"))
        if estimate < 0:
            effect, low, high = f"added {-estimate:.0%} to", -high, -low
        else:
            effect = f"saved {estimate:.0%} of"
        said.append(f"Suggestions {effect} the time (95% interval {low:.0%} to {high:.0%}).")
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
