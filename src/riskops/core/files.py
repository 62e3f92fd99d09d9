"""Writing files so that a failure leaves the old content in place."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from riskops.core.errors import RiskopsError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an owner-only temporary file, which becomes `path` if the block succeeds."""
    if path.is_dir():
        raise RiskopsError(f"Cannot write {path}: it is a folder. Name a file.")
    try:
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=f"-{path.name}")
    except OSError as error:
        raise RiskopsError(f"Cannot write {path}: {error.strerror}.") from None
    os.close(handle)
    draft = Path(name)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def spare_inputs(path: Path, *inputs: object) -> None:
    """Refuse to write over a file that is being read. Inputs that are no paths are skipped."""
    for source in inputs:
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        if is_file and path.exists() and path.samefile(str(source)):
            raise RiskopsError(f"{path} is the input. Name another file to write to.")


def write_private(path: Path, content: bytes) -> None:
    """Write an owner-only file, whole or not at all."""
    with replacing(path) as draft:
        draft.write_bytes(content)
