"""SQL that stands inside querysets."""

from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

_UNFINISHED = "SELECT id FROM annotation_intake WHERE NOT done"
# The rows of no unfinished import. The first half is evaluated once, and nearly always spares the second.
# With a subquery in its place, a small query takes 1.4 times as long (1.3 to 1.8).
PUBLISHED = Q(RawSQL(f"NOT EXISTS ({_UNFINISHED})", (), BooleanField())) | ~Q(
    intake_id__in=RawSQL(_UNFINISHED, ())
)
