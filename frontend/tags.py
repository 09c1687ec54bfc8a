"""Template tags that every template has."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from annotation.guidelines import render_guidelines
from annotation.jobs import lacks_worker
from annotation.markup import render_own
from annotation.models import Item
from annotation.protocols import Protocol, Question
from annotation.protocols.kinds import Excerpt, Subject
from frontend import resending
from frontend.navigation import menu
from frontend.passages import Passage
from qc.loop.reporting.machine_words import effect_in_words

register = template.Library()
register.simple_tag(menu)
register.filter("markdown", render_guidelines)
register.filter(lacks_worker)
register.filter(effect_in_words)


@register.simple_tag(takes_context=True)
def csrf_token(context: template.RequestContext) -> SafeString:
    """Replaces Django's tag, so that every form also carries the page's id for `frontend.resending`."""
    field = '{}<input type="hidden" name="{}" value="{}" autocomplete="off">'
    token = CsrfTokenNode().render(context)
    return format_html(field, token, resending.FIELD, resending.page_id(context.request))


@register.filter
def own_markdown(text: str) -> SafeString:
    return mark_safe(render_own(text))


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


@register.filter
def share_of(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@register.simple_tag
def sentence(protocol: Protocol, item: Item) -> SafeString:
    """The item's words with its marks, in the markup that the annotator's page uses."""
    marks = {
        i: f'<mark class="mark-{n}">{{}}</mark>'
        for n, mark in reversed(list(enumerate(protocol.marks, 1)))
        for i in item.spans.get(mark.name, ())
    }
    passage = Passage(item)
    return passage.wrapped(range(len(item.tokens)), passage.widened(marks))


@register.simple_tag
def answer(protocol: Protocol, question: Question, item: Item, value: Any, other: Any = None) -> SafeString:
    """Spans that the `other` answer lacks stand out."""
    if spans := question.rules.highlights(value):
        shared = spans if other is None else question.rules.highlights(other)
        return Passage(item).highlighted(spans, set(spans) - set(shared))
    shown = question.rules.describe(value, Subject(protocol.marks, item.spans, item.tokens))
    if isinstance(shown, Excerpt):
        return Passage(item).wrapped(shown.indices, dict.fromkeys(shown.struck, "<del>{}</del>"))
    return format_html("{}" if question.rules.is_voted else "<bdi>{}</bdi>", shown)


@register.inclusion_tag("parts/answers.html")
def answers(
    protocol: Protocol,
    item: Item,
    given: Mapping[str, Any],
    confidence: Mapping[str, int] | None = None,
    ties: Mapping[str, list[Any]] | None = None,
    beside: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """A judgement's or a final label's answers, question by question, compared with those `beside`."""
    values = {name: [value] for name, value in given.items()} | dict(ties or {})
    rows = [
        (q, values[q.name], (confidence or {}).get(q.name), (beside or {}).get(q.name))
        for q in protocol.questions
        if q.name in values
    ]
    named = sum(not question.revises for question in protocol.questions) > 1
    return {"protocol": protocol, "item": item, "rows": rows, "named": named}


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def shown_value(value: Any) -> str:
    """A value of a protocol's key, for a list of differences."""
    if isinstance(value, list):
        return ", ".join(map(shown_value, value))
    if isinstance(value, dict):
        return " ".join(f"{name}: {shown_value(one)}" for name, one in value.items())
    return "" if value is None else str(value)
