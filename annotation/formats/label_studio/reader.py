"""Each task is an item, and each annotation that was not cancelled a judgement."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.errors import InputError
from annotation.formats.label_studio.survey import Survey
from annotation.formats.label_studio.tasks import Annotation, Placed, Value, tasks_in
from annotation.formats.options import Reading
from annotation.formats.records import JudgementRecord, Record, Report
from annotation.formats.sources import Source
from annotation.formats.standoff.gathering import columns_of, gathered, located
from annotation.formats.standoff.labels import implied, value_of
from annotation.formats.standoff.placing import Marked, Text, Work, records_of
from annotation.formats.table.items import DEFAULT_ANNOTATOR
from annotation.formats.table.rows import is_json_array
from annotation.formats.text.passages import without_spaces
from annotation.protocols import Protocol, Question
from annotation.protocols.kinds.sets import Multi

_ANNOTATED = re.compile(r'"(annotations|completions)"\s*:\s*\[')
# A task's data may come after more annotations than the start of the file shows.
_OF_A_TASK = re.compile(r'"data"\s*:\s*\{|"from_name"\s*:')
_BARE = re.compile(r'\s*\[\s*\{\s*("id"\s*:\s*\d+\s*,\s*)?"data"\s*:\s*\{')


def recognises(name: str, head: str) -> bool:
    is_export = _ANNOTATED.search(head) and _OF_A_TASK.search(head)
    return is_json_array(head) and bool(is_export or _BARE.match(head))


def protocol_from(sources: Sequence[Source], columns: dict[str, str], report: Report) -> Protocol:
    return implied("label-studio", "Label Studio", Survey(sources).questions(report), sources[0].name)


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    survey = Survey(sources)
    field = survey.text_field(reading.columns)
    questions = survey.matched(reading.protocol) if reading.labels else {}
    texts = (_text(placed, field, questions, reading) for placed in tasks_in(sources))
    return records_of(gathered(filter(None, texts), survey.documents), reading)


def _text(placed: Placed, field: str, questions: dict[str, Question], reading: Reading) -> Text | None:
    (task, document, where), warn = placed, reading.report.warn
    others = dict(task.data)
    whole = others.pop(field, None)
    if not isinstance(whole, str) or not without_spaces(whole):
        warn(f"tasks have no text under {field!r}, and were passed over", where)
        return None
    text = Text(document, whole, where, meta=columns_of(others) | {"label_studio_id": task.id})
    if not reading.labels:
        return text
    for what, left in (("drafts", task.drafts), ("predictions", task.predictions)):
        if left:
            warn(f"{what} were left out", where, len(left))
    for annotation in task.answered:
        if annotation.was_cancelled:
            warn("annotations were cancelled, and give no judgement", where)
            continue
        try:
            work = _work(annotation, text, questions, reading)
        except ValueError as error:
            raise InputError(str(error), where) from error
        if work.judgement.answers:
            text.works.append(work)
        else:
            warn("annotations answer no question, and give no judgement", where)
    return text


def _work(annotation: Annotation, text: Text, questions: dict[str, Question], reading: Reading) -> Work:
    """Raises ValueError."""
    answers: dict[str, Any] = {q.name: [] for q in reading.protocol.questions_of("spans") if not q.show_if}
    regions: list[tuple[Question, Value]] = []
    for result in annotation.result or ():
        if result.not_held or not result.value:
            reading.report.warn(f"{result.not_held} were left out", text.where)
        elif result.type == "labels":
            regions.append((questions[result.from_name], result.value))
        elif (answer := _answer(result.value, question := questions[result.from_name])) is not None:
            answers[question.name] = answer
    places = located(text.text, [value.quote for _, value in regions], text.where)
    spans = [
        Marked(question.name, value_of(label, question), pieces, text.where)
        for (question, value), pieces in zip(regions, places, strict=True)
        for label in value.labels
    ]
    moment = annotation.created_at
    judgement = JudgementRecord(
        annotation.person or DEFAULT_ANNOTATOR,
        answers,
        seconds=annotation.lead_time,
        created=moment.isoformat() if moment and 1900 < moment.year < 3000 else None,
    )
    return Work(judgement, spans, text.text)


def _answer(value: Value, question: Question) -> Any:
    if value.text is not None:
        return value.typed or None
    given = [str(value.rating)] if value.rating else value.chosen
    values = [value_of(label, question) for label in given]
    if isinstance(question.rules, Multi):
        return question.rules.whole(values)
    if len(values) > 1:
        raise ValueError(f"{question.name!r} takes one answer, but an annotation has {len(values)}.")
    return values[0] if values else None
