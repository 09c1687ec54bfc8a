"""Running `statements`, and making model instances of their rows."""

import hashlib
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from django.db import connection, models

M = TypeVar("M", bound=models.Model)

_MARK = re.compile(r"%\((\w+)\)s")

# The names of the statements that each PostgreSQL connection has prepared.
_prepared: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


@cache
def _as_prepared(statement: str) -> tuple[str, str, str]:
    """A name for the statement, its PREPARE and its EXECUTE."""
    name = f"vendler_{hashlib.sha256(statement.encode()).hexdigest()[:16]}"
    marks = list(dict.fromkeys(found[0] for found in _MARK.finditer(statement)))
    for number, mark in enumerate(marks, 1):
        statement = statement.replace(mark, f"${number}")
    return name, f"PREPARE {name} AS {statement}", f"EXECUTE {name} ({', '.join(marks)})"


def _execute(cursor: Any, statement: str, parameters: dict[str, Any]) -> None:
    database = cursor.db
    if database.vendor == "postgresql":
        # Planning these statements costs more than running them, and psycopg2 prepares none by itself.
        name, prepare, statement = _as_prepared(statement)
        known = _prepared.setdefault(database.connection, set())
        if name not in known:
            with database.wrap_database_errors:
                cursor.cursor.execute(prepare)
            known.add(name)
    adapt = database.ops.adapt_datetimefield_value
    cursor.execute(statement, {k: adapt(v) if isinstance(v, datetime) else v for k, v in parameters.items()})


def change(statement: str, **parameters: Any) -> int:
    """Run an UPDATE, and return how many rows it changed."""
    with connection.cursor() as cursor:
        _execute(cursor, statement, parameters)
        return cursor.rowcount


def save_new(row: M) -> M:
    """Insert an instance. `save` takes 2.1 times as long (1.8 to 2.5)."""
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({marks}) RETURNING id",
            [field.get_db_prep_save(getattr(row, field.attname), cursor.db) for field in fields],
        )
        [(row.pk,)] = cursor.fetchall()
    row._state.adding, row._state.db = False, cursor.db.alias
    return row


class Column(NamedTuple):
    name: str
    expression: Any
    converters: list[Callable[..., Any]]


class Select:
    """A SELECT of whole instances. Each keyword names a table's alias in `clauses`, and gives its model."""

    def __init__(
        self, clauses: str, *, lock: str = "", defer: Sequence[str] = (), **tables: type[models.Model]
    ) -> None:
        self.clauses, self.lock, self.defer, self.tables = clauses, lock, defer, tables
        # By vendor, since a simulation switches its process to a scratch SQLite database.
        self._built: dict[str, tuple[str, dict[str, list[Column]]]] = {}

    def _build(self) -> tuple[str, dict[str, list[Column]]]:
        tables = {
            alias: [_column(field) for field in model._meta.concrete_fields if field.name not in self.defer]
            for alias, model in self.tables.items()
        }
        names = [f'{alias}."{column.name}"' for alias, columns in tables.items() for column in columns]
        locks = self.lock and connection.features.has_select_for_update
        lock = f" FOR NO KEY UPDATE OF {self.lock}" if locks else ""
        return f"SELECT {', '.join(names)} {self.clauses} LIMIT 1{lock}", tables

    def first(self, **parameters: Any) -> list[Any]:
        """An instance for each table from the first row. None stands for a missing row or outer join."""
        with connection.cursor() as cursor:
            if cursor.db.vendor not in self._built:
                self._built[cursor.db.vendor] = self._build()
            statement, tables = self._built[cursor.db.vendor]
            _execute(cursor, statement, parameters)
            row = cursor.fetchone()
        if row is None:
            return [None] * len(self.tables)
        values = iter(row)
        return [
            _instance(self.tables[alias], columns, [next(values) for _ in columns], cursor.db)
            for alias, columns in tables.items()
        ]


class Condition(models.Func):
    """Part of a statement's WHERE clause as a queryset's filter. `alias` is its name for the table."""

    output_field = models.BooleanField()

    def __init__(self, text: str, alias: str, **parameters: Any) -> None:
        super().__init__("pk")
        self.text, self.alias, self.parameters = text, alias, parameters

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, list[Any]]:
        key: Any = self.source_expressions[0]
        table = compiler.quote_name_unless_alias(key.alias)
        text = re.sub(rf"\b{self.alias}\.", f"{table}.", self.text)
        return f"({_MARK.sub('%s', text)})", [self.parameters[name] for name in _MARK.findall(text)]


def _column(field: Any) -> Column:
    expression = field.cached_col
    converters = connection.ops.get_db_converters(expression) + field.get_db_converters(connection)
    return Column(field.attname, expression, converters)


def _instance(model: type[M], columns: list[Column], values: list[Any], database: Any) -> M | None:
    if values[0] is None:
        return None
    for number, column in enumerate(columns):
        for convert in column.converters:
            values[number] = convert(values[number], column.expression, database)
    return model.from_db(database.alias, [column.name for column in columns], values)
