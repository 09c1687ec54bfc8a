"""From a text to its triggers, and from those to the order of its events."""

import random

from annotation.actions.studies import find_study
from annotation.formats.options import Reading
from annotation.formats.records import Report
from annotation.formats.standoff.placing import Text, records_of
from annotation.importing.intake import store_records
from annotation.models import Lease, Role
from annotation.protocols import Answers, Confidence
from qc.deriving.actions import start_deriving
from vendler.demo import cast

TRIGGERS = "demo-triggers"
# The model-labelled triggers have a star.
STORY = """\
A storm *hit the island on Friday and *tore the roof off the boathouse.
The ferry *turned back after a wave *smashed a window.
Such storms are rare in June.
When the power *failed, the baker *lit her old wood oven.
Neighbours *brought flour, and the school *opened its hall.
Nobody was hurt.
The wind *dropped at dawn, long after the *collapse of the pier.
A crew *arrived on Sunday and *mended the line.
The mayor *thanked the baker, who had *fed two hundred people.
The council may rebuild the pier next year.
Before the ferry *sailed again, divers *checked its hull.
The children *cheered as it *left.
"""
# These wait for the demo's annotator, so that deriving again finds more.
LEFT_OPEN = 3


def prepare_triggers(slug: str) -> None:
    study = cast.start_study(slug, "Demo: mark the events", "triggers", replicas=3, in_order=True)
    text = Text("storm", STORY.replace("*", ""), "demo", by_line=True)
    store_records(study, ["demo story"], [list(records_of([text], Reading(study.protocol)))], Report())
    triggers = {word.strip("*.,") for word in STORY.split() if word.startswith("*")}
    chance, lines = random.Random(0), STORY.count("\n")

    def decide(lease: Lease) -> tuple[Answers, Confidence]:
        found = (at for at, word in enumerate(lease.item.tokens) if word in triggers)
        return {"events": [{"label": "EVENT", "tokens": [at]} for at in found if chance.random() < 0.9]}, {}

    for number, count in enumerate((lines, lines, lines - LEFT_OPEN), 1):
        cast.work(cast.simulated(study, number), count, decide)


def prepare_order(slug: str) -> None:
    study = cast.start_study(slug, "Demo: the order of those events", "temporal", in_order=True)
    start_deriving(
        find_study(TRIGGERS).members.get(role=Role.MANAGER, user=cast.account(Role.MANAGER)), study.pk
    )
