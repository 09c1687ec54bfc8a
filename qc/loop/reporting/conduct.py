"""The topic of the procedure. The methods paragraph tells what was done, never what the plan only intends."""

from collections.abc import Iterator

from annotation.models import Level, Study
from qc.facts.sections import COUNT, MARKS, SHARE, TEXT, Section, Table
from qc.facts.topics import Facts
from qc.facts.wording import counted, listed, percent, span
from qc.loop.reporting.procedure import as_run

REVIEWS = {
    Level.INSPECTION: "inspection",
    Level.EXPERT: "expert review",
    Level.AUDIT: "audits",
    Level.FINAL_CHECK: "the final check",
    Level.REWORK: "rework",
    Level.ADJUDICATION: "adjudication",
}


def find(study: Study) -> Facts:
    return as_run(study)


def sentences(facts: Facts) -> Iterator[str]:
    levels = {row["level"]: row for row in facts["levels"] if row["judgements"]}
    if withdrawn := facts["faulty"]["withdrawn"]:
        yield f"A further {counted(withdrawn, 'item was', 'items were')} withdrawn and left out."
    if tested := facts["candidates"]["tested"]:
        length = facts["test_length"]
        yield (
            f"Of {counted(tested, 'candidate')} who finished a screening test of "
            f"{span(length['least'], length['most'])} gold item{'s' * (length['most'] != 1)}, "
            f"{facts['candidates']['passed']:,} passed."
        )
    if (given := facts["annotations_per_item"]) and Level.ANNOTATION in levels:
        mean = f" ({given['mean']:.1f} on average)" if given["least"] < given["most"] else ""
        yield (
            f"We have {counted(given['total'], 'annotation')} of {counted(given['items'], 'item')} from "
            f"{counted(levels[Level.ANNOTATION]['people'], 'annotator')}, "
            f"{span(given['least'], given['most'])} per item{mean}."
        )
    if rule := facts["stopping"]:
        yield (
            f"After {counted(rule['least'], 'annotation')}, an item got another while its label was less "
            f"than {percent(rule['certainty'])} certain, up to {rule['most']}."
        )
    reviews = [
        f"{counted(levels[level]['judgements'], 'judgement')} by "
        f"{counted(levels[level]['people'], 'person', 'people')} in {name}"
        for level, name in REVIEWS.items()
        if level in levels
    ]
    if reviews:
        yield f"Quality control added {listed(reviews)}."
    if imported := sum(row["imported"] for row in levels.values()):
        yield f"Of all judgements, {counted(imported, 'was', 'were')} collected elsewhere and imported."
    if facts["removed"]:
        yield f"The work of {counted(facts['removed'], 'annotator')} was set aside after an audit."
    if facts["plan"] == Study.Plan.EDER and not facts["finished"]:
        yield "Quality control has not yet run to its end."


def sections(facts: Facts) -> Iterator[Section]:
    makers = {"levels": _levels, "settled": _settled, "samples": _samples}
    for key, section in (makers | {"verdicts": _verdicts, "referrals": _referrals}).items():
        if facts[key]:
            yield section(facts)


def _levels(facts: Facts) -> Section:
    columns = {
        "Level": TEXT,
        "Judgements": COUNT,
        "People": COUNT,
        "Set aside": COUNT,
        "Their roles now": TEXT,
    }
    rows = [
        [
            *(row[key] for key in ("label", "judgements", "people", "set_aside")),
            ", ".join(counted(count, role) for role, count in sorted(row["roles"].items())),
        ]
        for row in facts["levels"]
    ]
    table = Table("judgements", "Judgements and people at each level.", columns, rows)
    return Section("Judgements", table=table, in_card=True)


def _settled(facts: Facts) -> Section:
    rows = [
        [row["level"].capitalize(), row["items"], row["items"] / facts["labelled"]]
        for row in facts["settled"]
    ]
    columns = {"Level": TEXT, "Items": COUNT, "Share": SHARE}
    table = Table("settled", "What settled the final labels, in order of precedence.", columns, rows)
    return Section("What settled the final labels", "In order of precedence.", table, in_card=True)


def _samples(facts: Facts) -> Section:
    columns = {
        "For": TEXT,
        "Samples": COUNT,
        "Drawn from": COUNT,
        "Drawn": COUNT,
        "Share": SHARE,
        "Answered": COUNT,
    }
    rows = [
        [
            row["label"] + ", guided" * row["guided"] + f", draw {row['round']}" * (row["round"] > 1),
            *(row[key] for key in ("samples", "population", "drawn")),
            row["drawn"] / row["population"] if row["population"] else None,
            row["answered"],
        ]
        for row in facts["samples"]
    ]
    return Section("Samples", table=Table("samples", "The samples drawn for review.", columns, rows))


def _verdicts(facts: Facts) -> Section:
    rows = [
        [
            ("Gate" if row["level"] == Level.INSPECTION else row["level"].capitalize())
            + f", round {row['round']}" * (row["round"] > 1),
            [row["lowest_mark"], row["highest_mark"]],
            row["label"],
            row["count"],
        ]
        for row in facts["verdicts"]
    ]
    columns = {"At": TEXT, "Mark": MARKS, "Outcome": TEXT, "Times": COUNT}
    return Section("Decisions", table=Table("decisions", "Decisions about people's work.", columns, rows))


def _referrals(facts: Facts) -> Section:
    rows = [[row["label"], row["items"], row["unruled"]] for row in facts["referrals"]]
    columns = {"Why": TEXT, "Items": COUNT, "Without a ruling": COUNT}
    table = Table("adjudication", "The items that were sent to adjudication.", columns, rows)
    return Section("Sent to adjudication", table=table)
