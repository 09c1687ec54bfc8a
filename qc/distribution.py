"""Final labels by split, as in Table 2 of the EDeR paper."""

from collections import Counter, defaultdict
from typing import Any

from annotation.formats.records import FinalLabel, ItemRecord
from annotation.models import Study
from annotation.protocols import Question
from qc.exports import labelled_records

MOST_TIES = 2000
SPLIT_ORDER = {"train": 0, "dev": 1, "test": 2}


def counted_questions(study: Study) -> list[Question]:
    return [question for question in study.protocol.questions if question.rules.is_single]


def label_distribution(study: Study) -> dict[str, Any]:
    """A table for each single-valued question, with a row per split, and the keys of the first tied items."""
    questions = counted_questions(study)
    counts: dict[str, Counter[tuple[str, Any]]] = defaultdict(Counter)
    tied: list[str] = []
    by_machine = 0
    for record in labelled_records(study):
        if isinstance(record, ItemRecord) and record.final:
            counts[record.sentences[0].split].update(_outcomes(questions, record.final))
            by_machine += record.final.level == "machine"
            if record.final.ties and len(tied) < MOST_TIES:
                tied.append(record.key)
    splits = sorted(counts, key=lambda split: (SPLIT_ORDER.get(split, 3), split))
    tables = [
        _table(question, {split: counts[split] for split in splits}) for question in questions if counts
    ]
    return {"tables": tables, "tied": tied, "by_machine": by_machine}


def _outcomes(questions: list[Question], final: FinalLabel) -> list[tuple[str, Any]]:
    """None stands for a tie."""
    return [
        (q.name, final.answers.get(q.name))
        for q in questions
        if q.name in final.answers or q.name in final.ties
    ]


def _table(question: Question, counts: dict[str, Counter[tuple[str, Any]]]) -> dict[str, Any]:
    rows = {
        split: [count[question.name, v] for v in (*question.values, None)] for split, count in counts.items()
    }
    overall = [sum(column) for column in zip(*rows.values(), strict=True)]
    return {
        "question": question.name,
        "columns": [*question.rules.labels.values(), "Tie"],
        "rows": [{"split": split, "counts": row, "total": sum(row)} for split, row in rows.items()],
        "overall": overall,
        "total": sum(overall),
    }
