"""Finding a score: a published one by its name, or a site's own by its file."""

from dataclasses import replace
from pathlib import Path

from riskops.core.documents import Node, read_document
from riskops.core.errors import RiskopsError, SpecError, did_you_mean
from riskops.core.validation import validate
from riskops.scores.score import Score

_FOLDER = Path(__file__).with_name("published")


def published() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.yaml"))


def load_score(name: str, folder: Path = Path()) -> Score:
    """`name` is a published score's, or the path of a YAML file, starting from `folder`."""
    is_file = name.lower().endswith((".yaml", ".yml"))
    return validate(Score, _tree(folder / name if is_file else _published_file(name)))


def _published_file(name: str) -> Path:
    if name not in published():
        hint = did_you_mean(name, published()) or f" They are {', '.join(published())}."
        raise RiskopsError(f"`{name}` is neither a .yaml file nor a published score.{hint}")
    return _FOLDER / f"{name}.yaml"


def _tree(file: Path) -> Node:
    """The file, laid over the published score that it `extends`, if any."""
    tree = read_document(file)
    assert isinstance(tree.value, dict)
    own = dict(tree.value)
    if "extends" not in own:
        return tree
    try:
        parent = _published_file(str(own.pop("extends").plain()))
    except RiskopsError:
        message = f"A score can extend one of {', '.join(published())}."
        raise SpecError([tree.problem(["extends"], message)]) from None
    return _tree(parent).under(replace(tree, value=own))
