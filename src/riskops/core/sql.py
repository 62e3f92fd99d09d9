"""DuckDB connections and quoting."""

import threading
from collections.abc import Iterable

import duckdb

_OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_local = threading.local()


def connect(**config: str | bool | int) -> duckdb.DuckDBPyConnection:
    """An in-memory database that downloads nothing and keeps time in UTC."""
    connection = duckdb.connect(config={**_OFFLINE, "temp_directory": "", **config})
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def calculator() -> duckdb.DuckDBPyConnection:
    """This thread's connection for expressions. It can reach no file."""
    if not hasattr(_local, "connection"):
        _local.connection = connect(threads=1)
        _local.connection.execute("SET enable_external_access = false")
    connection: duckdb.DuckDBPyConnection = _local.connection
    return connection


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def among(column: str, values: Iterable[str | int]) -> str:
    """A test of whether a column holds one of some values."""
    listed = ", ".join(literal(v) if isinstance(v, str) else str(v) for v in sorted(set(values)))
    return f"{column} IN ({listed})" if listed else "false"


def cause(error: Exception) -> str:
    """The first line of DuckDB's message, without its kind. It may quote a value from the data."""
    return str(error).splitlines()[0].split("Error: ", 1)[-1]
