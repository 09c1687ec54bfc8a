"""Guidelines and consent texts are written in Markdown."""

from django.utils.html import linebreaks
from django.utils.safestring import SafeString, mark_safe

from annotation import markup


def render_guidelines(text: str) -> SafeString:
    """Never fails. A text past the limits, which may be older than they are, is shown as it was typed."""
    rendered = markup.render(text)
    if rendered.excess:
        return mark_safe(f'<div class="scroll" tabindex="0">{linebreaks(text, autoescape=True)}</div>')
    return mark_safe(rendered.html)
