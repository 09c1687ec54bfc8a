"""The figures on machines in plain words, which the page and the terminal share."""

from collections.abc import Iterator, Sequence

from qc.stats.machines.margins import LEAST_ITEMS, LEAST_PEOPLE, MARGINS, PASS_MARK
from qc.stats.scales import listed
from qc.stats.sheets import Json

TYPED = "Typed answers are not compared, so there is no test."
# How many confusions a page lists, and a sentence.
SHOWN_CONFUSIONS, _TOLD_CONFUSIONS = 8, 3


def verdict(figures: Json, passed: bool, replaced: int, within: int) -> str:
    """`within` is for how many people the machine lies within the margin, significantly or not."""
    tested = figures["tested"]
    count = f"{replaced:,} of the {_counted(tested, 'person', 'people')} tested"
    if passed:
        text = f"It can stand in: allowing for its lower cost, it does as well as {count}."
    else:
        text = f"It is not shown to stand in: it can replace {count}, and needs half."
        if within >= PASS_MARK * tested:
            text += f" For {within:,} it looks close enough, but it takes more items to be sure."
    if tested <= LEAST_PEOPLE:
        text += " With so few people, a single one can decide the verdict."
    if few := figures["untested"]:
        text += f" Not tested, with under {LEAST_ITEMS} shared items: {_counted(few, 'person', 'people')}."
    return text


def untested(figures: Json) -> str:
    if (needed := figures["needed"]) is None:
        return TYPED
    more = _counted(needed["items"], "more item", "more items")
    if needed["people"]:
        more = f"{_counted(needed['people'], 'more person', 'more people')} and {more}"
    text = (
        f"Too little to tell: it takes {more}. The test needs a person with {LEAST_ITEMS} items that the "
        "machine and somebody else answered too."
    )
    if needed["machine_answers"]:
        text += f" The machine itself has to answer {needed['machine_answers']:,} more."
    return text


def findings(question: Json) -> Iterator[str]:
    """A sentence each on the people, agreement, gold and confusions, where there is something to say."""
    if question["people"]:  # Shows up a machine that was not named as one.
        yield f"Tested: {listed(person['annotator'] for person in question['people'])}."
    if question["items"]:
        text = f"It gives a person's answer {question['agreement']:.0%} of the time"
        among = question["people_agreement"]
        yield text + ("." if among is None else f"; people give each other's {among:.0%}.")
    if closeness_text := closeness(question):
        yield closeness_text
    if question["gold_items"]:
        text = (
            f"It is right on {question['gold_accuracy']:.0%} of "
            f"{_counted(question['gold_items'], 'gold item', 'gold items')} "
            f"(95% interval {question['gold_low']:.0%} to {question['gold_high']:.0%})"
        )
        theirs = question["people_gold_accuracy"]
        yield text + ("." if theirs is None else f", and people on {theirs:.0%}.")
    if rows := differences(question)[:_TOLD_CONFUSIONS]:
        pairs = ", ".join(f"{machine} for {person} ({count:,})" for person, machine, count in rows)
        yield f"Where it differs, it most often gives {pairs}."


def closeness(question: Json) -> str:
    """For a question on which the test gives credit for a near miss."""
    if not question["items"] or question["level"] == "nominal":
        return ""
    among = "" if question["people_score"] is None else f", and {question['people_score']:,.2f} among them"
    return f"The {question['measure']} is {question['score']:,.2f} against the people{among}."


def differences(question: Json) -> list[tuple[str, str, int]]:
    """The person's answer, the machine's, and how often."""

    def shown(value: str | None) -> str:
        return "nothing" if value is None else f"“{question['labels'].get(value, value)}”"

    rows = question["confusions"][:SHOWN_CONFUSIONS]
    return [(shown(row["person"]), shown(row["machine"]), row["count"]) for row in rows]


def margin(epsilon: float) -> str:
    usual = ", ".join(f"{margin.epsilon} against {margin.people}" for margin in MARGINS.values())
    return f"Epsilon is {epsilon:g}. With --epsilon, give {usual}."


def left_out(machines: Sequence[Json]) -> Iterator[str]:
    if suggested := machines[0]["suggested"]:
        count = _counted(suggested, "judgement", "judgements")
        yield f"Left out, as made with a machine's suggestion in view: {count} by people."
    for machine in machines:
        if machine["examples"]:
            count = _counted(machine["examples"], "item", "items")
            yield f"Left out for {machine['name']}, as examples in its own prompt: {count}."


def _counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"
