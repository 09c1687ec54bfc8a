"""Many rows at once, without the ORM's cost for each value."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models
from django.db.models.expressions import RawSQL

T = TypeVar("T")

CHUNK = 500


def chunks(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def ids(values: Iterable[int]) -> RawSQL:
    """For `__in`. Django prepares each value of a list, which takes longer than the query."""
    return RawSQL(",".join(f"{value:d}" for value in values) or "NULL", ())


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[tuple[Any, ...]], **shared: Any
) -> list[int]:
    """Insert rows of database-ready values, JSON as text, in a transaction. Return their ids in order.

    Every other column takes its value from `shared`, or else the field's default.
    """
    rest = [field for field in model._meta.concrete_fields if field.column not in (*columns, "id")]
    constants = tuple(
        field.get_db_prep_save(shared.get(field.column, field.get_default()), connection) for field in rest
    )
    names = [connection.ops.quote_name(name) for name in (*columns, *(field.column for field in rest))]
    head = f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES "
    marks = f"({', '.join(['%s'] * len(names))})"
    values = [row + constants for row in rows]
    if not values:
        return []
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # The caller's transaction is the only writer, so the ids are consecutive.
            cursor.executemany(head + marks, values)
            [(last,)] = cursor.execute("SELECT last_insert_rowid()").fetchall()
            return list(range(last - len(values) + 1, last + 1))
        flat = [value for row in values for value in row]
        cursor.execute(f"{head}{', '.join([marks] * len(values))} RETURNING id", flat)
        return [row[0] for row in cursor.fetchall()]
