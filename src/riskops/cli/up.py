"""Commands that run the registry."""

import time
from contextlib import suppress
from typing import Annotated

import typer

import riskops
from riskops.cli.output import note
from riskops.core.settings import Settings

commands = typer.Typer()

Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]

_SIGN_IN = "To sign in, add an account: riskops users add NAME --role reviewer (or engineer)"


@commands.command()
def up(
    registry_port: Port = 5000,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The endpoints' port.")] = 3000,
    monitor_port: Port = 8001,
    trends_port: Port = 8002,
) -> None:
    """Run the registry's UI, the endpoints and the monitor together, on loopback."""
    note("Starting the servers")
    ports = (registry_port, port, monitor_port, trends_port)
    with suppress(KeyboardInterrupt), riskops.up(*ports) as running:
        for name, url in running.urls.items():
            note(f"{name + ':':<11}{url}")
        note(f"The endpoints' key is in {running.key_file or 'RISKOPS_API_KEY'}.")
        note(f"{_SIGN_IN}\nPress Ctrl-C to stop.")
        while True:
            time.sleep(3600)


@commands.command()
def registry(
    port: Port = 5000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only problems.")] = False,
) -> None:
    """Run the registry alone: MLflow, with sign-in and the approval rules."""
    from riskops.registry.launch import run_registry

    if not quiet:
        note(f"Starting the registry at http://{host}:{port}\n{_SIGN_IN}\nPress Ctrl-C to stop.")
    with suppress(KeyboardInterrupt):
        run_registry(host, port, Settings.from_environment())
