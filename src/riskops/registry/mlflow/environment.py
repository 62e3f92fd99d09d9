"""A logged model's environment. No index has riskops, so the model carries a wheel of it."""

import base64
import hashlib
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from platform import python_version

from packaging.requirements import Requirement
from ruamel.yaml import YAML

from riskops.core.files import replacing
from riskops.registry.storage import SEALED, Storage

CONDA_FILE, PYTHON_FILE = "conda.yaml", "python_env.yaml"

_PACKAGE = Path(__file__).parents[2]
_WHEEL = b"Wheel-Version: 1.0\nGenerator: riskops\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_environment(folder: Path) -> None:
    """The three files from which MLflow builds an environment, by pip, uv or conda."""
    requirements = [_wheel_path(), *pinned_dependencies()]
    (folder / "requirements.txt").write_text("\n".join(requirements) + "\n")
    python = {
        "python": python_version(),
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    conda = {
        "name": "riskops",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python_version()}", "pip", {"pip": requirements}],
    }
    YAML().dump(python, folder / PYTHON_FILE)
    YAML().dump(conda, folder / CONDA_FILE)


def link_wheel(storage: Storage, folder: Path) -> None:
    """Versions share one copy on disk, where the file system has hard links."""
    source, target = cached_wheel(storage), folder / _wheel_path()
    target.parent.mkdir()
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def cached_wheel(storage: Storage) -> Path:
    """The installed riskops as a wheel, built once for each state of its files."""
    files = _wheel_files()
    record = next(reversed(files.values()))
    wheel = storage.artifacts / SEALED / ".wheels" / f"{hashlib.sha256(record).hexdigest()}.whl"
    if not wheel.exists():
        wheel.parent.mkdir(parents=True, exist_ok=True)
        with replacing(wheel) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return wheel


def _wheel_path() -> str:
    return f"wheels/riskops-{version('riskops')}-py3-none-any.whl"


@cache
def _wheel_files() -> dict[str, bytes]:
    """The last is the RECORD, which holds the hash of every other."""
    installed = distribution("riskops")
    files = {
        file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes()
        for file in sorted(_PACKAGE.rglob("*"))
        if file.parent.name != "__pycache__" and file.is_file()
    }
    info = f"riskops-{installed.version}.dist-info"
    for name in ("METADATA", "entry_points.txt"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = _WHEEL
    lines = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    return files | {f"{info}/RECORD": "".join([*lines, f"{info}/RECORD,,\n"]).encode()}


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


@cache
def pinned_dependencies() -> tuple[str, ...]:
    def pins() -> Iterator[str]:
        for each in map(Requirement, distribution("riskops").requires or ()):
            if not each.marker or each.marker.evaluate({"extra": ""}):
                marker = f"; {each.marker}" if each.marker else ""
                with suppress(PackageNotFoundError):
                    yield f"{each.name}=={version(each.name)}{marker}"

    return tuple(pins())
