"""Running the induction on studies."""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from annotation import jobs
from annotation.errors import InputError
from annotation.models import Job, Study
from annotation.protocols.selectors import BY_NAME, TREE_MARKS
from annotation.records import StudyRecords
from learning.induction import pipeline
from learning.ontologies.archive import UNNAMED_FILES
from learning.ontologies.models import Ontology


def answers_of(studies: Iterable[Study]) -> list[pipeline.StudyAnswers]:
    answers = []
    for study in studies:
        if study.protocol.items not in TREE_MARKS:
            builtin = [name for name, selector in BY_NAME.items() if selector in TREE_MARKS]
            raise InputError(
                f"{study.slug} is a study of the {study.protocol.name} protocol. "
                f"Types are induced from {', '.join(builtin)}."
            )
        answers.append(pipeline.StudyAnswers(study.slug, study.protocol, StudyRecords(study).stream()))
    return answers


def induce_in_job(job: Job) -> dict[str, Any]:
    ontology = Ontology.objects.get(job=job)
    packed = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        summary = pipeline.run(
            Path(folder),
            studies=answers_of(ontology.sources.order_by("slug")),
            types=job.arguments["types"],
            seed=job.arguments["seed"],
            progress=partial(jobs.report_progress, job),
        )
        for name in UNNAMED_FILES:
            archive.write(Path(folder, name), name)
    Ontology.objects.filter(job=job).update(summary_json=json.dumps(summary), archive=packed.getvalue())
    return {"types": [[kind, len(types)] for kind, types in summary["types"].items()]}
