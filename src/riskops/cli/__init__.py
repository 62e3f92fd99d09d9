"""The command line: options in, tables and progress out. Commands import their work late."""

import gc
import io
import signal
import sys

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
from riskops.cli.output import FAILED, complain
from riskops.core.errors import RiskopsError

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


class _WithoutPandas:
    """Arrow imports pandas if it can, and that takes longer than many extractions do."""

    def find_spec(self, name: str, path: object, target: object = None, /) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def main() -> None:
    gc.set_threshold(50_000)  # Importing makes many objects, and next to no garbage.
    # Stopping by signal takes the same way out as Ctrl-C, so servers and drafts are cleaned up.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] == ["extract"]:
        sys.meta_path.insert(0, _WithoutPandas())
    try:
        app()
    except RiskopsError as error:
        complain(str(error))
        sys.exit(FAILED)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(FAILED)
    finally:
        gc.freeze()  # Or Python would search them all for garbage on its way out.
