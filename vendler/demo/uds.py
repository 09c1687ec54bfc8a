"""A small study for each UDS-E subprotocol, with simulated annotators."""

import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from annotation.formats.records import Record, Report
from annotation.formats.table.items import RowItems
from annotation.importing.intake import store_records
from annotation.models import Lease
from annotation.protocols import Answers, Confidence, Protocol
from vendler.demo import cast

# Each text with its model-labelled answers, in the order in which they are asked.
SUBEVENT = {
    "The baker [kneaded] the dough until it was smooth.": (1, 1, 1, [1, 2]),
    "A woodpecker [hammered] at the old oak all morning.": (1, 0, 1, [1, 1]),
    "The engineers [built] a footbridge over the canal.": (1, 1, 0, [5, 7]),
    "Our neighbour [assembled] the wardrobe by herself.": (1, 1, 0, [3, 3]),
    "The bulb [burst] as I touched the switch.": (0, 1, 1, [0, 1]),
    "The ferry [reached] the harbour at dawn.": (0, 1, 1, [0, 2]),
    "The snowman slowly [melted] in the sun.": (0, 1, 1, [4, 5]),
    "Her family [owns] a vineyard near the coast.": (0, 0, 0, [8, 10]),
    "The lake [is very cold] in April.": (0, 0, 0, [6, 7]),
    "The raft [drifted] along on the current.": (0, 0, 1, [3, 4]),
}
EVENT_EVENT = {
    "She [tuned] the strings while she [restored] the violin.": (1, 0),
    "The crew [signed] the log as they [handed] over the ship.": (1, 0),
    "We [renovated] the kitchen. First we [stripped] the walls.": (0, 1),
    "He [ran] the marathon and [sprinted] its last mile.": (0, 1),
    "The volcano [erupted] on Monday. The [eruption] lasted six hours.": (1, 1),
    "The rivals [merged] in May. The [merger] surprised nobody.": (1, 1),
    "The phone [rang] while I [cooked] dinner.": (0, 0),
    "The mayor [announced] that the pool had [closed].": (0, 0),
}
EVENT_ENTITY = {
    "[argument: The passengers] [yawned].": (1,),
    "[argument: Both goalkeepers] [are left-handed].": (1,),
    "The vet [vaccinated] [argument: the lambs].": (1,),
    "[argument: The twins] [caught] a cold.": (1,),
    "[argument: The delegates] [gathered] in the hall.": (0,),
    "[argument: The islands] [form] a ring.": (0,),
    "The clerk [alphabetised] [argument: the files].": (0,),
    "[argument: The cellist and the pianist] [are a good match].": (0,),
}


def _prepare(title: str, protocol: str, texts: Mapping[str, Sequence[Any]], slug: str) -> None:
    study = cast.start_study(slug, title, protocol, replicas=5)
    maker = RowItems(study.protocol)
    items = [maker.item({"text": text}, slug, line) for line, text in enumerate(texts, 1)]
    records: list[Record] = [*items]
    store_records(study, ["demo sentences"], [records], Report())
    sheets = {i.key: _sheet(study.protocol, values) for i, values in zip(items, texts.values(), strict=True)}
    chance = random.Random(study.seed)

    def decide(lease: Lease) -> tuple[Answers, Confidence]:
        careful = chance.random() < 0.85
        answers = sheets[lease.item.key] if careful else chance.choice(list(sheets.values()))
        return answers, {name: chance.randint(3, 5) if careful else chance.randint(1, 3) for name in answers}

    for number in (1, 2, 3):
        cast.work(cast.simulated(study, number), len(items), decide)


def _sheet(protocol: Protocol, values: Sequence[Any]) -> Answers:
    answers: Answers = {}
    for question in protocol.questions:
        if question.is_asked(answers):
            answers[question.name] = values[len(answers)]
    return answers


prepare_subevent = partial(_prepare, "Demo: inside an event", "subevent", SUBEVENT)
prepare_event_event = partial(_prepare, "Demo: parts of events", "event-event", EVENT_EVENT)
prepare_event_entity = partial(_prepare, "Demo: each or together", "event-entity", EVENT_ENTITY)
