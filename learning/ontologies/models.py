import json
from typing import Any

from django.db import models

from annotation.models import Job, Study


class Ontology(models.Model):
    """One run of the induction. Its results are kept here, so that backups hold them with their names."""

    # The study on whose pages it was started.
    study = models.ForeignKey(Study, models.CASCADE, related_name="ontologies")
    sources = models.ManyToManyField(Study, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="ontology")
    # Text, since PostgreSQL's jsonb would reorder the properties.
    summary_json = models.TextField(blank=True)
    # A zip of the result files that do not mention the names.
    archive = models.BinaryField(default=b"")
    # By kind and number from 1: {"event-2": "States"}.
    names = models.JSONField(default=dict)

    def summary(self) -> dict[str, Any]:
        summary = json.loads(self.summary_json)
        for kind, types in summary["types"].items():
            for number, found in enumerate(types, 1):
                found["name"] = self.names.get(f"{kind}-{number}", "")
        return summary
