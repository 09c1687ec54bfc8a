"""The quality report: the procedure as it was run, what it cost, and how good the labels are."""

from typing import Any

from django.template.loader import render_to_string

from annotation import summaries
from annotation.markup import as_markdown
from annotation.models import Level, Study
from qc.facts.labels import SETTLERS
from qc.facts.topics import Facts, account_of, gather

VERSION = 1
PRECEDENCE = list(SETTLERS)


def report(study: Study) -> dict[str, Any]:
    """The figures as JSON values, and under `markdown` as a document. People appear by pseudonym."""
    account = gather(study)
    sections = [*account.report_sections, account.methods_section]
    markdown = "\n".join([opening(study, account.facts), *(section.markdown() for section in sections)])
    return {"version": VERSION, **account.facts, "methods": account.methods, "markdown": markdown}


def stored_report(study: Study) -> summaries.Figures:
    """One that another release wrote is outdated, and has only its Markdown to show meanwhile."""
    figures = summaries.figures(study, "report")
    if figures.data and not figures.as_of and not account_of(figures.data):
        summaries.outdate(study, "report")
        return summaries.figures(study, "report")
    return figures


def opening(study: Study, facts: Facts) -> str:
    """The Markdown before the sections: the accuracy and the procedure in words."""
    protocol = study.protocol
    wording = {
        "title": as_markdown(facts["title"]),
        "scales": "tolerance" in protocol.tolerances,
        "revisions": "compare_revisions" in protocol.tolerances,
        "spans": "span_overlap" in protocol.tolerances,
        "sets": "set_overlap" in protocol.tolerances,
        "unvoted": [question.name for question in protocol.questions if not question.rules.is_voted],
        "imported": sum(row["imported"] for row in facts["levels"]),
        "final_checks": next((row for row in facts["levels"] if row["level"] == Level.FINAL_CHECK), None),
    }
    return render_to_string("loop/report.md", facts | wording)
