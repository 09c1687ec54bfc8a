"""Any app's rows as JSON lines that mean the same on SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Collection, Iterable, Iterator
from datetime import date, time, timedelta
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from annotation.sql import bulk

Migration = tuple[str, str]

# JSON has no value of their type, so they travel as text.
AS_TEXT = (
    models.BinaryField,
    models.DateField,
    models.DecimalField,
    models.DurationField,
    models.TimeField,
    models.UUIDField,
)
# SQLite takes 32,766 values in a statement.
MAX_VALUES = 30_000


def _as_text(value: Any) -> str:
    # Not DjangoJSONEncoder, which cuts microseconds.
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


_encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode


class Table:
    def __init__(self, model: type[models.Model]) -> None:
        self.model, self.name = model, model._meta.db_table
        self.quoted = connection.ops.quote_name(self.name)
        self.fields: dict[str, models.Field[Any, Any]] = {
            str(field.column): field for field in model._meta.local_concrete_fields if not field.generated
        }

    @property
    def rows(self) -> models.QuerySet[Any]:
        return models.QuerySet(self.model).order_by()

    def read(self) -> Iterator[str]:
        # JSON stays text, which is quicker and keeps its null apart from SQL's.
        columns = [
            Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
            for field in self.fields.values()
        ]
        for row in self.rows.values_list(*columns).iterator(bulk.CHUNK):
            yield _encode(row) + "\n"

    def write(self, columns: list[str], lines: Iterable[str | bytes]) -> Iterator[int]:
        """Insert the rows, and yield how many after each batch."""
        fields = [self.fields[column] for column in columns]
        parsed = [(i, field) for i, field in enumerate(map(_target, fields)) if isinstance(field, AS_TEXT)]
        head = f"INSERT INTO {self.quoted} ({', '.join(map(connection.ops.quote_name, columns))}) VALUES "
        marks = f"({', '.join(['%s'] * len(columns))})"
        with connection.cursor() as cursor:
            for rows in bulk.chunks(map(json.loads, lines), min(bulk.CHUNK, MAX_VALUES // len(columns))):
                for row in rows:
                    if not isinstance(row, list) or len(row) != len(columns):
                        raise ValueError("a row does not fit the columns")
                    for i, field in parsed:
                        row[i] = field.get_db_prep_save(field.to_python(row[i]), cursor.db)
                cursor.execute(head + ", ".join([marks] * len(rows)), [v for row in rows for v in row])
                yield len(rows)


def _target(field: "models.Field[Any, Any]") -> "models.Field[Any, Any]":
    return _target(field.target_field) if isinstance(field, models.ForeignKey) else field


def tables_after(migrations: Collection[Migration]) -> list[Table]:
    """The tables as these migrations leave them, whatever the models look like today."""
    state = MigrationLoader(None).project_state(list(migrations))
    found = state.apps.get_models(include_auto_created=True)
    return [Table(model) for model in found if model._meta.managed and not model._meta.proxy]


def known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)
