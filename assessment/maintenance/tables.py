"""The database as JSON lines, which any engine can load.

Rows pass through the models as they were at the database's migrations, and not through today's as with
`dumpdata`, so that a later version can load them and then migrate.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from assessment.refusals import Refused

Migration = tuple[str, str]
_BATCH = 500
_CASE_INDEXES = ("unique_team_name", "unique_team_pseudonym")


def applied_migrations() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def is_up_to_date() -> bool:
    return set(MigrationLoader(connection).graph.nodes) <= set(applied_migrations())


def require_up_to_date() -> None:
    if not is_up_to_date():
        raise Refused(
            "The database is empty or out of date. Check CALBC_DATA_DIR, or run: calbc manage migrate",
            "outdated-database",
        )


def refuse_if_later(advice: str) -> None:
    if unknown_migrations(applied_migrations()):
        raise Refused(f"The database belongs to a later version of calbc. {advice}", "later-database")


def unknown_migrations(migrations: Iterable[Migration]) -> list[Migration]:
    graph = MigrationLoader(connection).graph
    return [migration for migration in migrations if migration not in graph.nodes]


def _latest(migrations: list[Migration]) -> list[Migration]:
    """Those that no other of the same app follows."""
    nodes = MigrationLoader(connection).graph.node_map
    followed = {parent.key for key in migrations for parent in nodes[key].parents if parent.key[0] == key[0]}
    return [migration for migration in migrations if migration not in followed]


def models_at(migrations: list[Migration]) -> dict[str, Any]:
    apps = MigrationLoader(connection).project_state(_latest(migrations)).apps
    found = apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in found if not model._meta.proxy}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every table is read as of one moment, and writers go on."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield
        return
    # Our own transactions on SQLite take the write lock at once.
    connection.cursor().execute("BEGIN DEFERRED")
    try:
        yield
    finally:
        connection.cursor().execute("ROLLBACK")


def lines(model: Any) -> Iterator[bytes]:
    for row in model._base_manager.order_by("pk").values().iterator(_BATCH):
        yield json.dumps(row, default=str).encode() + b"\n"


def load(migrations: list[Migration], lines_of: Callable[[str], Iterable[bytes]]) -> None:
    """Bring the database to those migrations, and put the rows in place of what it holds."""
    MigrationExecutor(connection).migrate(_latest(migrations))
    models, operations = models_at(migrations), connection.ops
    with transaction.atomic():
        names = [model._meta.db_table for model in models.values()]
        operations.execute_sql_flush(operations.sql_flush(no_style(), names))
        _drop_case_indexes()
        for label, model in models.items():
            rows = _instances(model, lines_of(label))
            while batch := list(islice(rows, _BATCH)):
                model._base_manager.bulk_create(batch)
        for statement in operations.sequence_reset_sql(no_style(), list(models.values())):
            connection.cursor().execute(statement)


def _drop_case_indexes() -> None:
    """The first schema compared names in lower case, which on SQLite means only the letters of ASCII.

    PostgreSQL would refuse some of its rows. A later migration replaces these indexes, if they exist.
    """
    if connection.vendor == "postgresql":
        for name in _CASE_INDEXES:
            connection.cursor().execute(f"DROP INDEX IF EXISTS {name}")


def _instances(model: Any, stored: Iterable[bytes]) -> Iterator[Any]:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        # Or every row would be dated now. These fields are copies, so the real models keep the setting.
        field.auto_now = field.auto_now_add = False
    for line in stored:
        yield model(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()})
