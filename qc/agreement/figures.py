"""What summaries and jobs compute for a study."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.json import decode

from annotation.models import Job, Judgement, Study
from annotation.models.work import CURRENT, FIRST_ROUND
from annotation.sql import bulk
from qc.agreement.machines import table_with_machines
from qc.agreement.tables import study_table
from qc.final_labels import tolerances
from qc.machine_part import voter_of, votes_of
from qc.ridits import study_scales
from qc.stats.alpha import DRAWS
from qc.stats.certainty import Votes
from qc.stats.dawid_skene import dawid_skene
from qc.stats.report import report
from qc.stats.table import Floats
from qc.stats.track_records import fit_records
from qc.weighing import FURTHER


def study_report(study: Study, rework: bool) -> dict[str, Any]:
    return report(table_with_machines(study, rework=rework))


def fit(study: Study, method: str, people_only: bool = False) -> dict[str, Any]:
    """The parameters that `qc.weighing` needs for an aggregation method."""
    if method == "ridit":
        return {person: list(map(list, scale.items())) for person, scale in study_scales(study).items()}
    # A study that has asked until sure keeps its labels when the rule is turned off, or left out of a copy.
    if study.certainty is not None or study.judgements.filter(FURTHER).exists():
        return track_records(study, people_only)
    return annotator_models(study)


def track_records(study: Study, people_only: bool = False) -> dict[str, Any]:
    """From blind answers only: rework follows feedback, and would flatter its author."""
    names, voter = (
        dict(study.members.values_list("pk", "pseudonym")),
        None if people_only else voter_of(study),
    )

    def items() -> Iterator[Votes]:
        for ids in bulk.chunks(list(study.items.order_by("pk").values_list("pk", flat=True)), 5000):
            blind = Judgement.objects.filter(FIRST_ROUND, item__in=bulk.ids(ids), standing=CURRENT)
            if voter:
                blind |= votes_of(voter, ids)
            rows = bulk.fetch(blind.order_by("item", "pk").values_list("item", "member", "answers"))
            for _, own in groupby(rows, key=itemgetter(0)):
                # Whoever has joined since the names were read waits for the next fit.
                yield [(names[member], decode(answers)) for _, member, answers in own if member in names]

    return fit_records(study.protocol, tolerances[-1](study), items())


def annotator_models(study: Study) -> dict[str, Any]:
    """By column: Dawid-Skene on each person's last word, in the form that `qc.weighing` reads."""
    table, models = study_table(study, rework=True), {}
    for name, responses in table.questions.items():
        if responses.scale.categorical and len(shared := responses.shared()):
            model = dawid_skene(responses)
            models[name] = {
                "prior": _logarithms(model.prior),
                "average": _logarithms(model.average),
                "people": {
                    table.annotators[a]: _logarithms(model.confusion[a]) for a in np.unique(shared.annotator)
                },
            }
    if in_parts := [name for name, responses in table.questions.items() if responses.scale.has_parts]:
        models |= {name: model for name, model in track_records(study).items() if name in in_parts}
    return models


def _logarithms(probabilities: Floats) -> list[Any]:
    return np.log(probabilities.T).round(6).tolist()


def labels_by_key(study: Study, labels: Mapping[Hashable, str]) -> dict[Hashable, str]:
    """Outside labels may name an item by the id in its source file as well as by its key."""
    found, used = {}, set()
    for key, meta in study.items.values_list("key", "meta").iterator(5000):
        for name in (key, meta.get("id"), meta.get("uds_id")):
            if isinstance(name, str) and name in labels:
                found[key] = labels[name]
                used.add(name)
                break
    return {name: label for name, label in labels.items() if name not in used} | found


def compare_in_job(job: Job) -> dict[str, Any]:
    from qc.stats.comparison import compare

    assert job.study
    labels = labels_by_key(job.study, job.arguments["labels"])
    return compare(study_table(job.study), labels, DRAWS) | {"file": job.arguments["file"]}
