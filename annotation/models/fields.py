from typing import Any

from django.db import models
from django.db.models.expressions import Col
from msgspec.json import decode


class JSONField(models.JSONField):
    """Decodes several times faster than Django's. Exports and statistics read millions of these."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if type(expression) is Col and value is not None:
            return decode(value)
        return super().from_db_value(value, expression, connection)

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        return name, "django.db.models.JSONField", args, kwargs
