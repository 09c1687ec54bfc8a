"""Template tags that every template has."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from annotation.direction import direction_of
from annotation.guidelines import render_guidelines
from annotation.jobs import lacks_worker
from annotation.markup import render_own
from annotation.models import Item
from annotation.protocols import Protocol, Question
from annotation.protocols.kinds import Excerpt, Subject
from frontend import resending
from frontend.navigation import menu

register = template.Library()
register.simple_tag(menu)
register.filter("markdown", render_guidelines)
register.filter(lacks_worker)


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
        i: n
        for n, mark in reversed(list(enumerate(protocol.marks, 1)))
        for i in item.spans.get(mark.name, ())
    }
    return _runs(
        item, range(len(item.tokens)), {i: f'<mark class="mark-{n}">{{}}</mark>' for i, n in marks.items()}
    )


@register.simple_tag
def answer(protocol: Protocol, question: Question, item: Item, value: Any) -> SafeString:
    shown = question.rules.describe(value, Subject(protocol.marks, item.spans, item.tokens))
    if isinstance(shown, Excerpt):
        return _runs(item, shown.indices, dict.fromkeys(shown.struck, "<del>{}</del>"))
    return format_html("{}", shown)


@register.inclusion_tag("parts/answers.html")
def answers(
    protocol: Protocol,
    item: Item,
    given: Mapping[str, Any],
    confidence: Mapping[str, int] | None = None,
    ties: Mapping[str, list[Any]] | None = None,
) -> dict[str, Any]:
    """A judgement's or a final label's answers, question by question."""
    values = {name: [value] for name, value in given.items()} | dict(ties or {})
    rows = [
        (q, values[q.name], (confidence or {}).get(q.name)) for q in protocol.questions if q.name in values
    ]
    named = sum(not question.rules.is_detail for question in protocol.questions) > 1
    return {"protocol": protocol, "item": item, "rows": rows, "named": named}


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


def _runs(item: Item, indices: Iterable[int], wrappers: Mapping[int, str]) -> SafeString:
    tokens, indices = item.tokens, list(indices)
    # A token is glued to the next one only, which a span with a gap may leave out.
    glued = set(item.glued) & {i - 1 for i in indices}
    pieces = []
    for wrapper, group in groupby(indices, key=lambda i: wrappers.get(i, "{}")):
        *first, last = group
        words = "".join(tokens[i] + ("" if i in glued else " ") for i in first) + tokens[last]
        pieces.append((format_html(wrapper, words), "" if last in glued else " "))
    return format_html('<span dir="{}">{}</span>', direction_of(tokens), format_html_join("", "{}{}", pieces))
