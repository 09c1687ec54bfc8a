"""The topic of agreement: alpha, kappa, F1 on spans and sets, and which labels are confused."""

from collections.abc import Iterator

from annotation.models import Study
from qc.facts.sections import CODE, COEFFICIENT, COUNT, INTERVAL, SHARE, TEXT, Plot, Section, Table, bounds
from qc.facts.topics import Facts
from qc.facts.wording import counted, listed, span

WHO = {"Question": CODE, "Between": TEXT}
# With more questions, the methods paragraph gives a range.
MOST_LISTED = 4
_two_places = "{:z.2f}".format


def find(study: Study) -> Facts:
    from qc.loop.reporting.concord import measure  # It loads NumPy, which a stored report does not need.

    return measure(study)


def sentences(facts: Facts) -> Iterator[str]:
    defined = [row for row in facts["alpha"] + facts["overlap"] if row["alpha"] is not None]
    for between in dict.fromkeys(row["group"] for row in defined):
        alphas = [row for row in defined if row["group"] == between]
        yield f"Between {between}, Krippendorff's alpha on first answers was {_alphas(alphas)}."
        others = [
            f"{name} was {_figures(rows, key)}" for name, key, rows in _other_measures(facts, between) if rows
        ]
        if others:
            yield f"For the same people, {'; '.join(others)}."
    if defined and facts["further_left_out"]:
        yield "These figures leave out the annotations that an item got for being uncertain."
    if not defined:
        reason = (
            "the answers do not vary" if facts["alpha"] or facts["overlap"] else "no answers can be compared"
        )
        yield f"Agreement is not reported, as {reason}."


def _other_measures(facts: Facts, between: str) -> Iterator[tuple[str, str, list[Facts]]]:
    def rows(name: str, key: str) -> list[Facts]:
        return [row for row in facts[name] if row["between"] == between and row[key] is not None]

    yield "Fleiss' kappa", "kappa", rows("fleiss", "kappa")
    for weighted, name in ((False, "Cohen's kappa"), (True, "Cohen's kappa with quadratic weights")):
        own = [row for row in rows("cohen", "kappa") if row["weighted"] is weighted]
        yield f"the pairwise mean of {name}" if any(row["pairs"] > 1 for row in own) else name, "kappa", own
    yield "the pairwise F1 of exact matches", "f1", rows("overlap", "f1")


def _alphas(rows: list[Facts]) -> str:
    if len(rows) > MOST_LISTED:
        return _figures(rows, "alpha")
    return listed(f"{_two_places(row['alpha'])} for {row['question']} ({_support(row)})" for row in rows)


def _support(row: Facts) -> str:
    interval = (
        f"95% interval {_two_places(row['low'])} to {_two_places(row['high'])}; " if bounds(row) else ""
    )
    return interval + "a random sample of " * row.get("sampled", False) + counted(row["items"], "item")


def _figures(rows: list[Facts], key: str) -> str:
    if len(rows) > MOST_LISTED:
        values = [row[key] for row in rows]
        return f"{span(min(values), max(values), _two_places)}, depending on the question"
    return listed(f"{_two_places(row[key])} for {row['question']}" for row in rows)


def sections(facts: Facts) -> Iterator[Section]:
    yield _alpha(facts)
    for key, section in (
        ("overlap", _overlap),
        ("fleiss", _fleiss),
        ("cohen", _cohen),
        ("confusion", _confusion),
    ):
        if facts[key]:
            yield section(facts[key])


def _alpha(facts: Facts) -> Section:
    title, found = "Krippendorff's alpha", facts["alpha"] + facts["overlap"]
    if not found:
        return Section(
            title, "Undefined: no item has two annotations, or an annotation and a random inspection."
        )
    text = "On first answers" + (
        ". Those given here were blind. Imported ones are taken to be, and their items may not have been "
        "chosen at random."
        if any(row["imported"] for row in facts["levels"])
        else ", all given blind."
    )
    if facts["machines"]["suggesting"]:
        text += " Blind means without other people's answers: some were given with a machine's in view."
    if facts["stopping"]:
        text += " Alpha is taken over the answers that every item gets before any decision to ask more."
    columns = WHO | {"Alpha": COEFFICIENT, "95% interval": INTERVAL, "Items": COUNT}
    rows = [[row["question"], row["between"], row["alpha"], bounds(row), row["items"]] for row in found]
    defined = [row for row in found if row["alpha"] is not None]
    return Section(
        title,
        f"{text} The intervals come from a bootstrap over items.",
        Table("alpha", "Krippendorff's alpha on first answers, with bootstrap intervals.", columns, rows),
        Plot("agreement", [{"rows": defined}], "Alpha by question, with its interval") if defined else None,
        in_card=True,
    )


def _overlap(found: list[Facts]) -> Section:
    columns = WHO | {
        "Exact F1": COEFFICIENT,
        "95% interval": INTERVAL,
        "Overlap F1": COEFFICIENT,
        "Items": COUNT,
    }
    rows = [
        [r["question"], r["between"], r["f1"], bounds(r, "f1_"), r["overlap_f1"], r["items"]] for r in found
    ]
    text = (
        "F1 between two people's first answers to an item. Under overlap, spans match if they share a word."
    )
    if any(row["sampled"] for row in found):
        text += " These figures, and alpha for the same questions, are from a random sample of the items."
    table = Table("f1", "Pairwise F1 on spans and sets of options.", columns, rows)
    return Section("Agreement on spans and sets", text, table, in_card=True)


def _fleiss(found: list[Facts]) -> Section:
    columns = WHO | {"Kappa": COEFFICIENT, "Answers per item": COUNT, "Items": COUNT}
    rows = [[row[key] for key in ("question", "between", "kappa", "answers", "items")] for row in found]
    return Section(
        "Fleiss' kappa",
        "For unordered labels. It needs the same number of answers to each item, so it is taken over the "
        "items with the commonest number.",
        Table("fleiss-kappa", "Fleiss' kappa on first answers.", columns, rows),
        in_card=True,
    )


def _cohen(found: list[Facts]) -> Section:
    columns = WHO | {"Weights": TEXT, "Kappa": COEFFICIENT, "Pairs": COUNT, "Range": INTERVAL}
    rows = [
        [
            *(row["question"], row["between"], "quadratic" if row["weighted"] else "none"),
            *(row["kappa"], row["pairs"], bounds(row) if row["pairs"] > 1 else None),
        ]
        for row in found
    ]
    text = "Between two people, on the items that both answered."
    if any(row["pairs"] > 1 for row in found):
        text += " The table has the mean and range over the pairs with enough items in common."
    table = Table("cohen-kappa", "Cohen's kappa on first answers.", columns, rows)
    return Section("Cohen's kappa", text, table, in_card=True)


def _confusion(found: list[Facts]) -> Section:
    rows = []
    for entry in found:
        for at, (label, counts) in enumerate(zip(entry["labels"], entry["confusion"], strict=True)):
            if total := sum(counts):
                rival = max((n for n in range(len(counts)) if n != at), key=counts.__getitem__)
                other = [entry["labels"][rival], counts[rival] / total] if counts[rival] else [None, None]
                rows.append([entry["question"], label, round(total), counts[at] / total, *other])
    columns = {"Question": CODE, "Label": TEXT, "Answers": COUNT, "Others agree": SHARE}
    columns |= {"Most confused with": TEXT, "Share": SHARE}
    return Section(
        "Confusion",
        f"When one person gave a label, what the others gave to the same item. Between {found[0]['between']}."
        if len({entry["between"] for entry in found}) == 1
        else "When one person gave a label, what the others gave to the same item.",
        Table(
            "confusion",
            "Agreement on each label, and the label that it is most confused with.",
            columns,
            rows,
        ),
        Plot("confusion", [entry | {"name": entry["question"]} for entry in found], "Confusion matrices"),
    )
