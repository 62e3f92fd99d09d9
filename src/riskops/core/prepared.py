"""Queries that are planned once. On a few rows, planning takes DuckDB longer than running."""

import threading
from collections import OrderedDict, defaultdict
from itertools import count
from typing import Any

import pyarrow as pa

from riskops.core.sql import connect

_MAX_PLANS = 256
_local = threading.local()


class _Slot:
    """A relation whose rows can be changed under a plan that reads it."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __arrow_c_schema__(self) -> object:
        return self.table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__()


class Planner:
    """A connection that can reach no file."""

    def __init__(self) -> None:
        self.connection = connect(threads=1)
        # The optimizer would run again each time, and has nothing to gain on so few rows.
        self.connection.execute("PRAGMA disable_optimizer; SET enable_external_access = false")
        self._slots: dict[str, dict[str, _Slot]] = defaultdict(dict)
        self._plans: OrderedDict[str, str] = OrderedDict()
        self._numbers = count()

    def put(self, label: str, table: pa.Table) -> str:
        """The relation's name, which is the same whenever the label and the columns are."""
        slots = self._slots[label]
        for name, slot in slots.items():
            if slot.table.schema.equals(table.schema):
                slot.table = table
                return name
        name = f"{label}_{len(slots)}"
        slots[name] = _Slot(table)
        self.connection.register(name, slots[name])
        return name

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(self._planned(sql)).fetchall()

    def table(self, sql: str) -> pa.Table:
        return self.connection.sql(self._planned(sql)).to_arrow_table()

    def _planned(self, sql: str) -> str:
        if sql not in self._plans:
            if len(self._plans) >= _MAX_PLANS:
                self.connection.execute(f"DEALLOCATE {self._plans.popitem(last=False)[1]}")
            name = f"plan_{next(self._numbers)}"
            self.connection.execute(f"PREPARE {name} AS {sql}")
            self._plans[sql] = name
        self._plans.move_to_end(sql)
        return f"EXECUTE {self._plans[sql]}"


def planner() -> Planner:
    """This thread's."""
    if not hasattr(_local, "planner"):
        _local.planner = Planner()
    found: Planner = _local.planner
    return found
