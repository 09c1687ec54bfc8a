"""A study's report, joined with the people and items that it names."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q
from django.http import HttpRequest

from annotation import summaries
from annotation.models import Item, Job, Judgement, Level, Member, Study
from annotation.models.work import CURRENT
from qc.blindness import hidden_items
from qc.stats.guide import OVER_WORDS
from qc.stats.sheets import Json
from qc.weighing import FURTHER

# Krippendorff's customary limits for alpha, each with its word and the colour of its badge.
BANDS = ((0.8, "Reliable", "good"), (0.667, "Tentative", "warn"))


def figures_for(request: HttpRequest, study: Study) -> summaries.Figures:
    return summaries.figures(study, "agreement", rework="rework" in request.GET)


def last_comparison(study: Study) -> Job | None:
    return study.jobs.filter(kind="comparison").defer("arguments").order_by("pk").last()


def alpha_row(question: Json) -> Json:
    """With a word for its alpha, and its place on a bar that runs from -0.2 to 1."""
    if (alpha := question["alpha"]) is None:
        return question
    word, tone = next(((word, tone) for least, word, tone in BANDS if alpha >= least), ("Low", "bad"))
    places = {
        key: f"{max(0, (question[key] + 0.2) / 1.2):.1%}"
        for key in ("alpha", "low", "high")
        if question[key] is not None
    }
    return question | {"word": word, "tone": tone, "bar": places}


def f1_tables(questions: Sequence[Json]) -> Json:
    """What `f1.html` shows. A question with one label needs no row for that label."""
    in_parts = [
        q | {"f1_rows": [q | {"given": sum(row["given"] for row in rows)}, *(rows if len(rows) > 1 else ())]}
        for q in questions
        if (rows := q.get("by_label"))
    ]
    return {"in_parts": in_parts, "over_words": OVER_WORDS * any(q["level"] == "spans" for q in in_parts)}


def with_members(study: Study, people: Sequence[Json]) -> list[Json]:
    members = {member.pseudonym: member for member in study.members.all()}
    return [p | {"member": members[p["annotator"]]} for p in people if p["annotator"] in members]


def visible_items(member: Member, keys: Sequence[str]) -> dict[str, Item]:
    """By key, without the items that this manager may yet have to review blind."""
    items = list(member.study.items.filter(key__in=keys).select_related("sentence", "second_sentence"))
    hidden = hidden_items(member, [item.pk for item in items])
    return {item.key: item for item in items if item.pk not in hidden}


def summary_rows(member: Member, questions: Sequence[Json]) -> list[Json]:
    """Items by their majority answer, as in Table 1 of the UDS-E paper. Durations have a plot instead."""
    shown = [q for q in questions if q["majorities"] and not q["name"].endswith(("_lbound", "_ubound"))]
    examples = visible_items(member, [key for q in shown for key in q["majorities"]["examples"] if key])
    rows = []
    for question in shown:
        found = question["majorities"]
        answers = zip(question["labels"], found["counts"], map(examples.get, found["examples"]), strict=True)
        rows.append({"name": question["name"], **found, "answers": list(answers)})
    return rows


def disputes(member: Member, column: str, keys: Sequence[str], *, rework: bool) -> list[Json]:
    """Each item with the answers that were counted."""
    protocol, items = member.study.protocol, visible_items(member, keys)
    # The figures from `qc.stats.mereology` have no column of their own, so all questions are shown.
    names = [c.question.name for c in protocol.columns if c.name == column] or [
        q.name for q in protocol.questions
    ]
    counted = Q(level__in=[Level.ANNOTATION, Level.REWORK]) if rework else Q(level=Level.ANNOTATION, round=1)
    judgements = Judgement.objects.filter(counted, item__in=items.values(), standing=CURRENT)
    further = set(judgements.filter(FURTHER).values_list("item", "member"))
    last: dict[int, dict[int, Judgement]] = {item.pk: {} for item in items.values()}
    for judgement in judgements.select_related("member").order_by("pk"):
        if (judgement.item_id, judgement.member_id) not in further:
            last[judgement.item_id][judgement.member_id] = judgement

    def answers(item: Item) -> list[tuple[Judgement, dict[str, Any]]]:
        given = (
            (j, {name: j.answers[name] for name in names if name in j.answers})
            for j in last[item.pk].values()
        )
        return [(judgement, own) for judgement, own in given if own]

    return [{"item": items[key], "answers": answers(items[key])} for key in keys if key in items]
