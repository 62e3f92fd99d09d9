"""Printing. Results go to standard output; progress and errors go to standard error."""

import logging
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from riskops.core.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

_LOG = logging.getLogger(__name__)

FAILED = 1
FLAGGED = 3

OwnData = Annotated[
    str | None, typer.Option("--data", help="A file, folder or URL, in place of the spec's source.")
]
Missing = Annotated[list[str] | None, typer.Option(help="A cell value that means missing.")]
EncodingOption = Annotated[str | None, typer.Option(help="Of a file that is not UTF-8.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark.")]
Quoting = Annotated[str | None, typer.Option(help="false, if quotes are plain text.")]
Sheet = Annotated[str | None, typer.Option(help="Of a workbook that has several.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
ModelName = Annotated[str, typer.Argument(help="`name` for the champion, or `name/3`.")]


def say(text: str = "") -> None:
    print(text, flush=True)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_error(message: str) -> None:
    """Report an error. Under `--json`, standard output still holds one document."""
    note(f"Error: {message}")
    if "--json" in sys.argv:
        print_json({"error": message})


def print_json(result: Any) -> None:
    from pydantic_core import to_json

    say(to_json(result, indent=2, inf_nan_mode="null").decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    _console(stderr=False).print(table)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar with the time remaining on a terminal, and a line for each stage elsewhere."""
    from rich import progress

    console = _console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:

        def report(stage: str, done: int, total: int) -> None:
            if not bar.tasks or bar.tasks[0].description != stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=total or None, completed=done)
                _LOG.debug("Stage: %s", stage)
                if not console.is_terminal:
                    note(stage)
            bar.update(bar.task_ids[0], completed=done)

        yield report


def _console(stderr: bool) -> "Console":
    from rich.console import Console

    # Users' text stays text, and a table that is piped is not wrapped.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def command_line(verb: str, spec: object, data: str | None) -> str:
    """A command for the same spec and data."""
    return shlex.join(["riskops", verb, str(spec), *(["--data", data] if data else [])])
