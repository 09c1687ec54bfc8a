"""An ontology's result files, with the names that its types have now."""

import io
import json
import zipfile

from learning.induction import report
from learning.ontologies.models import Ontology

UNNAMED_FILES = ("posteriors.csv", "parameters.json", "evidence.svg", "evidence.pdf")


def stored_file(ontology: Ontology, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(ontology.archive)) as archive:
        return archive.read(name)


def named_archive(ontology: Ontology) -> bytes:
    """A zip of what `vendler induce` writes."""
    summary = ontology.summary()
    packed = io.BytesIO(ontology.archive)
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("types.json", json.dumps(summary, indent=1))
        archive.writestr("report.html", report.page(summary, archive.read("evidence.svg")))
    return packed.getvalue()
