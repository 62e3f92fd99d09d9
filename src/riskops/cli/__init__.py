"""The command line: options in, tables and progress out. Commands import their work late."""

import gc
import io
import logging
import signal
import sys
from typing import Annotated

import typer

from riskops.cli import (
    accounts,
    audit,
    demo,
    drafts,
    evidence,
    monitoring,
    registry,
    serving,
    specs,
    training,
    up,
)
from riskops.cli.output import FAILED, print_error, say
from riskops.core.errors import RiskopsError

_LOG = logging.getLogger("riskops")

app = typer.Typer(
    name="riskops",
    help="Clinical risk models from one YAML file: trained, reviewed, served and monitored.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 120},  # At 80, summaries of commands are cut short.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # Its tracebacks can show variables, and so patients' values.
)
for group in (
    demo,
    drafts,
    specs,
    training,
    evidence,
    registry,
    audit,
    accounts,
    up,
    serving,
    monitoring,
):
    app.add_typer(group.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"riskops {version('riskops')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Log each step, and the traceback of an error.")
    ] = False,
) -> None:
    if verbose:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(relativeCreated)7d ms  %(message)s"))
        _LOG.addHandler(handler)
        _LOG.setLevel(logging.DEBUG)


def main() -> None:
    gc.set_threshold(50_000)  # Importing makes many objects, and next to no garbage.
    # Stopping by signal takes the same way out as Ctrl-C, so servers and drafts are cleaned up.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(sorted(sys.argv[1:], key=lambda word: word != "--verbose"))  # It may stand anywhere.
    except RiskopsError as error:
        _LOG.debug("The error was raised here:", exc_info=True)
        print_error(str(error))
        sys.exit(FAILED)
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(FAILED)
    finally:
        gc.freeze()  # Or Python would search them all for garbage on its way out.
