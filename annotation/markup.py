"""Users' Markdown as HTML, at a bounded cost. Imports no Django.

A short text can cost much: a table's missing cells are filled in, a reference repeats its address at each
use, and each bracket that never closes makes the parser read ahead.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from time import thread_time
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from annotation.errors import InputError

# All that a protocol file can hold.
MAX_CHARACTERS = 256 * 1024
MAX_ELEMENTS = 10_000
MAX_LINK_CHARACTERS = 1_000_000
# For what no count foresees. It is processor time, so a busy machine refuses no more than an idle one.
MAX_SECONDS = 0.5

_TOO_MANY = (
    f"there may be {MAX_ELEMENTS:,} paragraphs, list items, table cells, links and other elements at most. "
    "Empty cells count too"
)


class _TooCostly(Exception):
    pass


@dataclass(frozen=True)
class Rendered:
    html: str = ""
    # The limit that the text is past, in words. There is then no HTML.
    excess: str = ""


@lru_cache(maxsize=32)
def render(text: str) -> Rendered:
    try:
        return Rendered(html=_within_limits(text))
    except _TooCostly as error:
        return Rendered(excess=str(error))


def check_markdown(text: str, name: str) -> None:
    """Refuse a new text that is past a limit. `name` says which, such as "the guidelines"."""
    if excess := render(text).excess:
        raise InputError(f"In {name}, {excess}.")


def as_markdown(text: str) -> str:
    """Plain text as one line that Markdown shows as it is, within a paragraph, heading or cell."""
    return re.sub(r"[\\`*_\[\]<>#|~&!$]", r"\\\g<0>", " ".join(text.split()))


def render_own(text: str) -> str:
    """For Markdown that Vendler wrote, such as a report, which is as long as its study needs."""
    return _as_html(_unlimited.parse(text))


def _within_limits(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise _TooCostly(f"there may be {MAX_CHARACTERS:,} characters at most")
    blocks = _limited.parse(text, {"began": thread_time(), "spent": 0, "longest": 0})
    opened = [token for block in blocks for token in (block, *(block.children or ())) if token.nesting > 0]
    if len(opened) > MAX_ELEMENTS:
        raise _TooCostly(_TOO_MANY)
    links = (token.attrs.values() for token in opened if token.tag == "a")
    if sum(len(str(value)) for values in links for value in values) > MAX_LINK_CHARACTERS:
        raise _TooCostly(
            f"the links' addresses and titles may have {MAX_LINK_CHARACTERS:,} characters in all. "
            "A reference counts each time that it is used"
        )
    return _as_html(blocks)


def _as_html(blocks: list[Token]) -> str:
    html = _unlimited.renderer.render(blocks, _unlimited.options, {})
    # A table's alignment comes as a style attribute, which the content security policy forbids.
    return html.replace(' style="text-align:', ' class="align-')


def _watch_time(state: Any, *_: object) -> bool:
    """A rule that matches nothing. The parser tries it first at each step, and so can be stopped midway."""
    clock = state.env
    spent = thread_time() - clock["began"]
    clock["spent"], clock["longest"] = spent, max(clock["longest"], spent - clock["spent"])
    # The longest step is left out, since it may be a garbage collection and no fault of the text.
    if spent - clock["longest"] > MAX_SECONDS:
        raise _TooCostly(
            f"formatting may take {MAX_SECONDS} seconds at most. "
            "Look for long runs of brackets or other punctuation"
        )
    return False


def _watch_blocks(state: Any, *_: object) -> bool:
    # An element is three tokens at most: its start, its content and its end.
    if len(state.tokens) > 3 * MAX_ELEMENTS:
        raise _TooCostly(_TOO_MANY)
    return _watch_time(state)


# This preset escapes raw HTML and refuses script links.
_limited, _unlimited = (MarkdownIt("js-default").disable("image") for _ in range(2))
# `alt` has the rule tried at each further line of a block too. A table's rows go by "blockquote".
_limited.block.ruler.before(
    "table", "limits", _watch_blocks, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)
_limited.inline.ruler.before("text", "limits", _watch_time)
