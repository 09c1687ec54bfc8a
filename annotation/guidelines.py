"""Guidelines are written in Markdown."""

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

# This preset escapes raw HTML and refuses script links.
_markdown = MarkdownIt("js-default").disable("image")


def render_guidelines(text: str) -> SafeString:
    # A table's alignment comes as a style attribute, which the content security policy forbids.
    return mark_safe(_markdown.render(text).replace(' style="text-align:', ' class="align-'))
