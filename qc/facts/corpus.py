"""The topic of what was annotated, and what was asked."""

from collections.abc import Iterator
from itertools import chain

from annotation.markup import as_markdown
from annotation.models import Item, Sentence, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT
from qc.facts.sections import CODE, TEXT, Section, Table
from qc.facts.topics import Facts
from qc.facts.wording import counted, listed

MOST_OPTIONS = 30
# By whether any answers were given here, and whether any were imported.
WHERE = {
    (False, False): "prepared in Vendler",
    (True, False): "labelled in Vendler",
    (False, True): "with labels that were imported into Vendler",
    (True, True): "labelled partly in Vendler and partly elsewhere,",
}


def find(study: Study) -> Facts:
    protocol = study.protocol
    in_use = Item.objects.filter(IN_USE, study=study).values("sentence")
    given = study.judgements.filter(standing=CURRENT)
    return {
        "items": study.item_count(),
        "documents": Sentence.stored.filter(pk__in=in_use).values("document").distinct().count(),
        "protocol_title": protocol.title,
        "guidelines_versions": study.guidelines_version,
        "answers_given_here": given.filter(intake=None).exists(),
        "answers_imported": given.exclude(intake=None).exists(),
        "rewordings": study.protocol_changes.filter(judgements__gt=0).count(),
        "questions": [
            {
                "name": question.name,
                "kind": question.kind,
                "prompt": question.prompt,
                "options": [[value, label] for value, label in question.rules.labels.items()],
                "show_if": [[name, values] for name, values in question.show_if.items()],
            }
            for question in protocol.questions
        ],
    }


def sentences(facts: Facts) -> Iterator[str]:
    names = [question["name"] for question in facts["questions"]]
    where = WHERE[facts["answers_given_here"], facts["answers_imported"]]
    yield (
        f"The data are {counted(facts['items'], 'item')} from {counted(facts['documents'], 'document')}, "
        f"{where} under the protocol “{facts['protocol_title']}”, which has "
        f"{counted(len(names), 'question')}{f' ({listed(names)})' if len(names) < 9 else ''}."
    )
    if changes := facts["rewordings"]:
        yield f"Its wording was changed {counted(changes, 'time')} after the first answers."
    if facts["guidelines_versions"] > 1:
        yield f"The guidelines went through {facts['guidelines_versions']} versions."


def sections(facts: Facts) -> Iterator[Section]:
    columns = {"Question": CODE, "Kind": TEXT, "Prompt": TEXT, "Values": TEXT, "Asked": TEXT}
    rows = [[q["name"], q["kind"], q["prompt"], _values(q), _condition(q)] for q in facts["questions"]]
    yield Section(
        "Protocol",
        f"{as_markdown(facts['protocol_title'])}. A name in braces stood for the highlighted words."
        if any("{" in question["prompt"] for question in facts["questions"])
        else f"{as_markdown(facts['protocol_title'])}.",
        Table("protocol", "The questions of the protocol.", columns, rows),
        in_report=False,
        in_card=True,
    )


def _values(question: Facts) -> str:
    options = question["options"]
    shown = (
        str(value) if str(value).casefold() == label.casefold() else f"{value} = {label}"
        for value, label in options[:MOST_OPTIONS]
    )
    rest = [f"and {len(options) - MOST_OPTIONS} more"] if len(options) > MOST_OPTIONS else []
    return "; ".join(chain(shown, rest))


def _condition(question: Facts) -> str:
    conditions = [f"{name} is {' or '.join(map(str, values))}" for name, values in question["show_if"]]
    return f"if {listed(conditions)}" if conditions else "always"
