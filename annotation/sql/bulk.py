"""Many rows at once, without the ORM's cost for each value."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.expressions import RawSQL

T = TypeVar("T")
Row = tuple[Any, ...]

CHUNK = 500

_NEW_IDS = """SELECT array_agg(nextval(sequence))
FROM CAST(pg_get_serial_sequence(%s, 'id') AS regclass) AS sequence, generate_series(1, %s)"""
# The backslash is escaped first, or the escapes that follow would be escaped again.
_COPY_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}


def chunks(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def ids(values: Iterable[int]) -> RawSQL:
    """For `__in`. With a list of 500, a query takes 2.8 times as long (1.6 to 4.0)."""
    return RawSQL(",".join(f"{value:d}" for value in values) or "NULL", ())


def texts(values: Iterable[str]) -> RawSQL:
    """For `__in`, like `ids`, with text values."""
    values = list(values)
    return RawSQL(",".join(["%s"] * len(values)) or "NULL", values)


def fetch(values: models.QuerySet[Any, Any]) -> list[Row]:
    """The rows of a `values_list` as the driver gives them: JSON as text, and SQLite's times naive.

    Django's conversions take 4.5 times as long (3.4 to 5.2).
    """
    with connection.cursor() as cursor:
        cursor.execute(*values.query.sql_with_params())
        return cursor.fetchall()


@contextmanager
def provisional_transaction() -> Iterator[None]:
    """For rows that count only once a later, ordinary commit has made them durable."""
    nested = connection.in_atomic_block
    with transaction.atomic():
        if connection.vendor == "postgresql" and not nested:
            with connection.cursor() as cursor:
                # Without the second setting, a foreign key's check that was planned while its table was
                # small would go on scanning the whole table as it grows.
                cursor.execute("SET LOCAL synchronous_commit = off; SET LOCAL enable_seqscan = off")
        yield


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Row], **shared: Any
) -> list[int]:
    """As `append`, and return the rows' ids in order. In a transaction."""
    rows = list(rows)
    if not rows:
        return []
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # The caller's transaction is the only writer, so the ids are consecutive.
            append(model, columns, rows, **shared)
            [(last,)] = cursor.execute("SELECT last_insert_rowid()").fetchall()
            return list(range(last - len(rows) + 1, last + 1))
        cursor.execute(_NEW_IDS, [model._meta.db_table, len(rows)])
        [(numbers,)] = cursor.fetchall()
    append(model, ["id", *columns], [(pk, *row) for pk, row in zip(numbers, rows, strict=True)], **shared)
    return numbers


def append(model: type[models.Model], columns: Sequence[str], rows: Sequence[Row], **shared: Any) -> None:
    """Insert rows of database-ready values, JSON as text. `bulk_create` takes 12 times as long (11 to 20).

    Every other column takes its value from `shared`, or else the field's default.
    """
    if not rows:
        return
    rest = [field for field in model._meta.concrete_fields if field.column not in (*columns, "id")]
    constants = [_ready(field, shared.get(field.column, field.get_default())) for field in rest]
    names = ", ".join(map(connection.ops.quote_name, (*columns, *(field.column for field in rest))))
    send = _send_values if connection.vendor == "sqlite" else _send_copy
    send(f"{model._meta.db_table} ({names})", rows, constants)


def delete(model: type[models.Model], pks: Iterable[int]) -> None:
    """Delete rows that nothing refers to, without looking for what might."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {model._meta.db_table} WHERE {model._meta.pk.column} IN ({ids(pks).sql})"
        )


def delete_cascading(model: type[models.Model], pks: Sequence[int]) -> None:
    """With the rows of any app that hang on them. Django's `delete` would make an instance of each."""
    for relation in get_candidate_relations_to_delete(model._meta):
        link: Any = relation.remote_field
        children = link.model._base_manager.filter(**{f"{link.name}__in": ids(pks)})
        if link.remote_field.on_delete is models.SET_NULL:
            children.update(**{link.name: None})
        elif found := [pk for (pk,) in fetch(children.values_list("pk"))]:
            delete_cascading(link.model, found)
    delete(model, pks)


def analyze(*tables: type[models.Model]) -> None:
    """Tell PostgreSQL's planner of many new rows. It takes a minute to notice, and scans meanwhile."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        for meta in (table._meta for table in tables):
            short = [
                f for f in meta.concrete_fields if not isinstance(f, models.JSONField | models.TextField)
            ]
            names = ", ".join(connection.ops.quote_name(str(field.column)) for field in short)
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {meta.db_table} ({names})")


def _ready(field: models.Field, value: Any) -> Any:
    if isinstance(field, models.JSONField):
        return json.dumps(value)
    return field.get_db_prep_save(value, connection)


def _send_values(target: str, rows: Sequence[Row], constants: list[Any]) -> None:
    """Many rows a statement, so that the constants are bound once and not for each row."""
    width, shared = len(rows[0]), ", ?" * len(constants)
    connection.ensure_connection()
    # The driver's own connection, since Django's cursor would rewrite each of these many marks.
    driver = connection.connection
    most = driver.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) - len(constants)
    with connection.wrap_database_errors:
        for chunk in chunks(rows, min(CHUNK, most // width)):
            marks = ",".join([f"({','.join('?' * width)})"] * len(chunk))
            statement = f"INSERT INTO {target} SELECT *{shared} FROM (VALUES {marks})"
            driver.execute(statement, [*constants, *chain.from_iterable(chunk)])


def _send_copy(target: str, rows: Sequence[Row], constants: list[Any]) -> None:
    end = "".join(f"\t{text}" for text in _as_copy_text(constants)) + "\n"
    lines = map("\t".join, zip(*map(_as_copy_text, zip(*rows, strict=True)), strict=True))
    content = (end.join(lines) + end).encode()
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.copy_expert(f"COPY {target} FROM STDIN", io.BytesIO(content), len(content))


def _as_copy_text(values: Sequence[Any]) -> list[str]:
    texts = list(map(str, values))
    # Most columns have nothing to escape and no NULL, so look at the whole column before each value.
    whole = "".join(texts)
    for character, escape in _COPY_ESCAPES.items():
        if character in whole:
            texts = [text.replace(character, escape) for text in texts]
    if None in values:
        texts = [r"\N" if value is None else text for value, text in zip(values, texts, strict=True)]
    return texts
