"""What has moved since a release. Scripts may go on importing it from its old place."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


def _into(new: str, old: str, names: str) -> dict[str, str]:
    return {old + name: new + name for name in names.split()}


# From old to new. A colon stands between a module, as it is now called, and a name in it.
MOVED = {
    **_into("annotation.importing.", "annotation.actions.", "intake preparing storing"),
    **_into("annotation.sql.", "annotation.", "bulk pacing statements"),
    **_into("qc.loop.reporting.", "qc.loop.", "accuracy estimator figures report tally"),
    **_into("qc.loop.review.", "qc.loop.", "audit bounds cases feedback final_check guidance inspection"),
    **_into("qc.loop.review.", "qc.loop.", "lots run staffing ties"),
    **_into("qc.loop.scheduling.", "qc.loop.", "advance scope stages waking"),
    "annotation.formats.eder.rows": "annotation.formats.json_array",
    **_into("vendler.demo.stand_ins.mturk.", "mturk.stand_in.", "api market server"),
    **_into("vendler.demo.stand_ins.prolific.", "prolific.stand_in.", "api market server"),
    "annotation.overlap": "annotation.importing.overlap",
    "annotation.progress": "annotation.queue.counts",
    "crowd.stand_in": "vendler.demo.stand_ins.serving",
    "mturk.stand_in": "vendler.demo.stand_ins.mturk",
    "prolific.stand_in": "vendler.demo.stand_ins.prolific",
    "qc.agreement.aggregation": "qc.weighing",
    "qc.agreement.ridits": "qc.ridits",
    "qc.loop.standing": "qc.loop.reporting.funnel",
    **_into(
        "annotation.queue.eligibility:",
        "annotation.actions.queue:",
        "REVIEW_LEVELS reserved_slots unseen_slots",
    ),
    **_into("annotation.queue.order:", "annotation.actions.slots:", "TAIL shuffled_position tail_position"),
    **_into("annotation.protocols.parts:", "annotation.protocols.schema:", "OPTION_KEYS Option"),
    "annotation.formats.registry:UDS_PROTOCOLS": "annotation.protocols.selectors:UDS_PROTOCOLS",
    "annotation.formats.ud.items:MARKS": "annotation.protocols.selectors:MARKS",
    "annotation.formats.table.answers:token_indices": "annotation.protocols.typed:token_indices",
    "annotation.formats.table.marking:split_words": "annotation.words:split_words",
    "annotation.importing.storing:K": "annotation.importing.sentences:K",
    "frontend.agreement.views:MAX_LABELS_BYTES": "qc.agreement.actions:MAX_LABELS_BYTES",
    "qc.loop.reporting.funnel:Standing": "qc.loop.reporting.funnel:Funnel",
    "qc.loop.review.staffing:reserve": "annotation.actions.slots:reserve",
    "qc.stats.collecting:NO_ANSWER": "qc.stats.missing:NO_ANSWER",
    "qc.stats.ridit:TIE": "annotation.protocols.voting:TIE",
    "qc.weighing:choose_aggregation": "qc.agreement.actions:choose_aggregation",
}
_HAVE_LOST_NAMES = {old.partition(":")[0] for old in MOVED if ":" in old}


class _OldPlaces(SourceFileLoader):
    """An import hook. An old module is the very one that took its place. A lost name is fetched on use."""

    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name in MOVED:
            return ModuleSpec(name, cls(name, ""))
        if name in _HAVE_LOST_NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = cls(name, str(spec.origin))
            return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self.name in MOVED:
            sys.modules[self.name] = import_module(MOVED[self.name])
        else:
            super().exec_module(module)
            vars(module)["__getattr__"] = self._lost

    def _lost(self, name: str) -> Any:
        if place := MOVED.get(f"{self.name}:{name}"):
            return resolve_name(place)
        raise AttributeError(f"module {self.name!r} has no attribute {name!r}")


sys.meta_path.insert(0, _OldPlaces)
