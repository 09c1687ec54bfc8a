"""What a JSONL export carries of its study beside the items, and starting a study from that."""

from typing import Any

from django.db import transaction
from msgspec.structs import asdict

from annotation.actions.studies import create_study
from annotation.formats.jsonl import study_settings
from annotation.formats.jsonl_schema import Stopping
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.models import Guidelines, Study
from annotation.protocols import Protocol


def describe_study(study: Study) -> dict[str, Any]:
    """What the header of a JSONL export says of its study."""
    *earlier, current = study.guidelines.order_by("version").values_list("text", flat=True)
    rule = {name: getattr(study, name) for name in Stopping.__struct_fields__}
    return {
        "slug": study.slug,
        "title": study.title,
        "guidelines": current,
        "earlier_guidelines": earlier,
        "aggregation": study.aggregation,
    } | ({"stopping": rule} if study.certainty else {})


@transaction.atomic
def create_copy(slug: str, protocol: Protocol, export: Source, **settings: Any) -> Study:
    """An empty study with the export's aggregation method and guidelines.

    It asks until sure as the exported study did, unless `settings` say how many judgements an item gets.
    """
    exported = study_settings(export)
    if exported.guidelines is not None:
        protocol = protocol.model_copy(update={"guidelines": exported.guidelines})
    keeps_rule = exported.stopping and "replicas" not in settings
    if exported.stopping and keeps_rule:
        settings = asdict(exported.stopping) | settings
    study = create_study(slug, protocol, aggregation=exported.aggregation or "majority", **settings)
    if keeps_rule:  # A certainty brings its own method, but the manager may have chosen another since.
        study.aggregation = exported.aggregation or study.aggregation
    # Judgements name the version that they were made under. Earlier ones are rendered if someone opens them.
    study.guidelines_version = len(exported.earlier_guidelines) + 1
    study.save(update_fields=["guidelines_version", "aggregation"])
    study.guidelines.update(version=study.guidelines_version)
    Guidelines.objects.bulk_create(
        Guidelines(study=study, version=version, text=text)
        for version, text in enumerate(exported.earlier_guidelines, 1)
    )
    return study


def warn_of_differences(study: Study, export: Source, report: Report) -> None:
    """An empty study that is filled from an export looks like a copy, but keeps its own settings."""
    exported = study_settings(export)
    if not study.item_count() and (
        exported.guidelines not in (None, study.current_guidelines().text)
        or exported.aggregation not in (None, study.aggregation)
    ):
        report.warn(
            "the study keeps its own guidelines and aggregation method; only a new study takes an export's",
            export.name,
        )
