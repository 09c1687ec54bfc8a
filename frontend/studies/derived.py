"""The spans behind a derived item, for its page."""

from typing import Any

from annotation.models import Item, Member
from qc.deriving.actions import targets
from qc.deriving.finals import links_of


def sources_of(manager: Member, item: Item) -> list[dict[str, Any]]:
    """Each link, with the id of its item if the manager may open that."""
    marks = {mark.name: mark.label for mark in manager.study.protocol.marks}
    found = []
    for link in links_of(item.meta):
        own = Item.objects.filter(study__in=targets(manager).filter(slug=link["study"]), key=link["item"])
        found.append(
            link | {"mark": marks.get(str(link.get("mark"))), "id": own.values_list("pk", flat=True).first()}
        )
    return found
