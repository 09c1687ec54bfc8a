"""The sentences around an item: the words of its document, and nothing that anyone has said of them."""

from typing import Any

from annotation.direction import direction_of
from annotation.left_behind import DISOWNED
from annotation.models import Item, Sentence
from annotation.protocols.schema import MOST_CONTEXT

# How far apart two sentences may be for the widest context to show all between them.
MOST_APART = 20


def context_of(item: Item, reach: int = MOST_CONTEXT) -> dict[str, list[dict[str, Any]]]:
    """Up to `reach` sentences `before` and `after` it, and as many of those `between` its two.

    At the widest reach, the limit for those between is `MOST_APART`.
    """
    first, last = item.sentences[0], item.sentences[-1]

    def near(document: int | None, order: str, most: int = reach, **positions: int) -> list[dict[str, Any]]:
        rows = Sentence.objects.filter(~DISOWNED, document=document, **positions).order_by(order)[:most]
        return [
            {
                "tokens": tokens,
                "glued": glued,
                "direction": direction_of(tokens),
                "joined": source.get("joined", []),
            }
            for tokens, glued, source in rows.values_list("tokens", "glued", "source")
        ]

    apart = first.document_id == last.document_id and last.position - first.position > 1
    inside = {"position__gt": first.position, "position__lt": last.position}
    most = MOST_APART if reach == MOST_CONTEXT else reach
    return {
        "before": near(first.document_id, "-position", position__lt=first.position)[::-1],
        "between": near(first.document_id, "position", most, **inside) if apart else [],
        "after": near(last.document_id, "position", position__gt=last.position),
    }
