"""Where state lives and who is acting, read from the environment."""

import getpass
import os
import re
from pathlib import Path

from riskops.core.errors import RiskopsError

ENVIRONMENT_VARIABLE = re.compile(r"\$\{(\w+)\}")


def home() -> Path:
    """The folder that holds the embedded registry and the private store."""
    return Path(os.environ.get("RISKOPS_HOME") or ".riskops").expanduser().absolute()


def private_folder(*parts: str) -> Path:
    """An owner-only folder for anything that holds patients' rows or secrets."""
    folder = home()
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    for part in ("private", *parts):
        folder /= part
        folder.mkdir(exist_ok=True, mode=0o700)
    return folder


def asserted_user() -> str:
    """The user's name as they state it, for a store without accounts."""
    return os.environ.get("RISKOPS_USER", "").strip() or getpass.getuser()


def expand(text: str) -> str:
    """Replace each `${VAR}` with its value. The result may be secret: never store or show it."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise RiskopsError(f"The spec reads {match[0]}, which is not set. Set {match[1]}.")
        return os.environ[match[1]]

    return ENVIRONMENT_VARIABLE.sub(value, text)
