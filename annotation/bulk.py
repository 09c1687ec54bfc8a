"""Inserting many rows without the cost of a model instance for each, which `bulk_create` has."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")

CHUNK = 500


def chunks(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[tuple[Any, ...]], **shared: Any
) -> list[int]:
    """Insert rows of database-ready values, JSON as text, and return their ids in order.

    Every other column takes its value from `shared`, or else the field's default.
    """
    rest = [field for field in model._meta.concrete_fields if field.column not in (*columns, "id")]
    constants = tuple(
        field.get_db_prep_save(shared.get(field.column, field.get_default()), connection) for field in rest
    )
    names = [connection.ops.quote_name(name) for name in (*columns, *(field.column for field in rest))]
    head = f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES "
    marks = f"({', '.join(['%s'] * len(names))})"
    ids: list[int] = []
    with connection.cursor() as cursor:
        for chunk in chunks(rows):
            values = [value for row in chunk for value in row + constants]
            cursor.execute(f"{head}{', '.join([marks] * len(chunk))} RETURNING id", values)
            # Ids are given out in the order of the rows, but may be returned in any.
            ids += sorted(row[0] for row in cursor.fetchall())
    return ids
