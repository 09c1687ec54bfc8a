"""What summaries and jobs compute for a study."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from annotation.models import Job, Study
from qc.agreement.tables import study_table
from qc.ridits import study_scales
from qc.stats.alpha import DRAWS
from qc.stats.dawid_skene import dawid_skene
from qc.stats.report import report
from qc.stats.table import Floats


def study_report(study: Study, rework: bool) -> dict[str, Any]:
    return report(study_table(study, rework=rework))


def fit(study: Study, method: str) -> dict[str, Any]:
    """The parameters that `qc.weighing` needs for an aggregation method."""
    if method == "ridit":
        return {person: list(map(list, scale.items())) for person, scale in study_scales(study).items()}
    return annotator_models(study)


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
