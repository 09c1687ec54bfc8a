"""The topic of accuracy: the estimates, and each person's record."""

from collections.abc import Iterator

from annotation.models import Study
from qc.facts.sections import ACCURACY, ACCURACY_INTERVAL, CODE, COUNT, RECORD, TEXT, Section, Table, bounds
from qc.facts.topics import Facts
from qc.facts.wording import counted, precise_percent
from qc.loop.reporting.figures import quality_figures

RECORDS = {"inspection": "In inspection", "expert": "In expert review", "audit": "In audits"}
ESTIMATES = {"final": "Final labels", "first_pass": "First answers"}


def find(study: Study) -> Facts:
    figures = quality_figures(study)
    return {
        "accuracy": {"first_pass": figures["first_pass"], "final": figures["final"]},
        "people": [
            {"name": name, "role": role, **figures["people"][str(pk)]}
            for pk, name, role in study.members.order_by("role", "pk").values_list("pk", "pseudonym", "role")
            if figures["people"].get(str(pk), {}).keys() & RECORDS.keys()
        ],
    }


def sentences(facts: Facts) -> Iterator[str]:
    first, final = facts["accuracy"]["first_pass"], facts["accuracy"]["final"]
    if first:
        yield f"Measured against the reviewers, annotators' first answers were {_estimated(first)}."
    if final:
        yield f"By random blind checks, the final labels are {_estimated(final)}."
    elif facts["labelled"]:
        yield "The accuracy of the final labels was not estimated."


def _estimated(found: Facts) -> str:
    share, low, high = (precise_percent(found[key]) for key in ("estimate", "low", "high"))
    return (
        f"an estimated {share} accurate (95% interval {low} to {high}; {counted(found['checked'], 'check')})"
    )


def sections(facts: Facts) -> Iterator[Section]:
    if facts["people"]:
        columns = {"Person": CODE, "Role": TEXT} | dict.fromkeys(RECORDS.values(), RECORD)
        rows = [
            [one["name"], one["role"], *(_record(one.get(key)) for key in RECORDS)] for one in facts["people"]
        ]
        text = "Agreement of first answers with the reference, with exact 95% intervals."
        yield Section("People", text, Table("people", text, columns, rows))
    found = [(title, facts["accuracy"][key]) for key, title in ESTIMATES.items() if facts["accuracy"][key]]
    columns = {"Of": TEXT, "Accuracy": ACCURACY, "95% interval": ACCURACY_INTERVAL, "Checks": COUNT}
    rows = [[title, one["estimate"], bounds(one), one["checked"]] for title, one in found]
    text = "From blind checks of random samples. They cannot see a mistake that the checkers share. " * bool(
        found
    )
    if not facts["accuracy"]["final"]:
        text += "The accuracy of the final labels was not estimated."
    table = Table("accuracy", "Estimated accuracy, from blind checks of random samples.", columns, rows)
    yield Section(
        "Estimated accuracy", text.strip(), table if rows else None, in_report=bool(rows), in_card=True
    )


def _record(record: Facts | None) -> list[float] | None:
    return [record[part] for part in RECORD.parts] if record else None
