"""Finding a score: a published one by its name, or a site's own by its file."""

from pathlib import Path

from riskops.core.errors import RiskopsError, did_you_mean
from riskops.core.extends import read_extended
from riskops.core.validation import validate
from riskops.scores.score import Score

_FOLDER = Path(__file__).with_name("published")


def published() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.yaml"))


def load_score(name: str, folder: Path = Path()) -> Score:
    """`name` is a published score's, or the path of a YAML file, starting from `folder`."""
    is_file = name.lower().endswith((".yaml", ".yml"))
    file = folder / name if is_file else _published_file(name)
    return validate(Score, read_extended(file, _published_parent)[0])


def _published_file(name: str) -> Path:
    if name not in published():
        hint = did_you_mean(name, published()) or f" They are {', '.join(published())}."
        raise RiskopsError(f"`{name}` is neither a .yaml file nor a published score.{hint}")
    return _FOLDER / f"{name}.yaml"


def _published_parent(file: Path, name: str) -> Path:
    if name not in published():
        raise RiskopsError(f"A score can extend one of {', '.join(published())}.")
    return _published_file(name)
