"""The menu beside a study's pages."""

from typing import NamedTuple

from django.urls import reverse

from annotation.models import Member, Role
from qc.deriving.items import span_questions

MANAGERS = (Role.MANAGER,)
EVERYONE = tuple(Role)


class Entry(NamedTuple):
    group: str
    label: str
    route: str
    roles: tuple[str, ...] = MANAGERS
    # Also in the header of the work page, which has no menu. Its own tools lead to the guidelines and inbox.
    beside_work: bool = False
    needs_spans: bool = False


MENU = [
    Entry("Study", "Overview", "studies:overview"),
    Entry("Study", "Annotate", "work:page", EVERYONE),
    Entry("Study", "Inbox", "quality:inbox", EVERYONE),
    Entry("Study", "Items", "studies:items"),
    Entry("Study", "Guidelines", "studies:guidelines", EVERYONE),
    Entry("Study", "Protocol", "protocols:edit"),
    Entry("People", "Members", "studies:people"),
    Entry("People", "Crowd", "batches:list"),
    Entry("People", "Machines", "machines:page"),
    Entry("Trust", "Quality", "quality:dashboard"),
    Entry("Trust", "Gold", "quality:gold", (Role.MANAGER, Role.EXPERT), beside_work=True),
    Entry("Trust", "Agreement", "agreement:page"),
    Entry("Trust", "Models", "classifiers:page"),
    Entry("Data", "Import", "studies:import"),
    Entry("Data", "Export", "studies:export"),
    Entry("Data", "Next round", "studies:copy"),
    Entry("Data", "Derive", "deriving:page", needs_spans=True),
    Entry("Data", "Ontology", "ontologies:list"),
    Entry("Data", "Settings", "studies:settings"),
]


def menu(member: Member, path: str) -> list[dict[str, object]]:
    links = [
        (entry, reverse(entry.route, args=[member.study.slug]))
        for entry in MENU
        if member.role in entry.roles and (not entry.needs_spans or span_questions(member.study.protocol))
    ]
    current = max((url for _, url in links if path.startswith(url)), key=len, default=None)
    return [entry._asdict() | {"url": url, "current": url == current} for entry, url in links]
