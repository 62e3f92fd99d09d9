"""The JSON documents among a version's files, and the classes that read them.

Their keys and types are fixed by `schemas/format-N.json`, which names no class. A class may be
renamed freely. If what it writes changes after a release, raise `FORMAT` and add an upgrade.
"""

from riskops.artifact.record import Record
from riskops.cohort import AnyPlan
from riskops.core.frozen import Frozen
from riskops.evidence.evidence import Evidence
from riskops.evidence.profile import Profile
from riskops.model import RiskModel
from riskops.model.canary import Canary
from riskops.model.cutoffs import Cutoff
from riskops.model.encoding import Encoding
from riskops.model.horizons import HorizonCurve
from riskops.model.predictor import Predictor, StoredPredictor
from riskops.spec import Spec

FORMAT = 2
MANIFEST = "manifest.json"


class Manifest(Frozen):
    """Format 1 had none."""

    format: int = FORMAT
    riskops: str
    """The release that wrote the files."""
    files: dict[str, str]
    """The SHA-256 of each of the other files."""


class StoredModel(Frozen):
    format: int = FORMAT
    """riskops 0.1.0 looks here, and not in the manifest, to refuse a newer version."""
    plan: AnyPlan
    encoding: Encoding
    cutoffs: dict[str, Cutoff]
    canary: Canary
    horizons: dict[str, HorizonCurve] = {}


DOCUMENTS: dict[str, type[Frozen]] = {
    MANIFEST: Manifest,
    "spec.json": Spec,
    "model.json": StoredModel,
    "predictor.json": StoredPredictor,
    "evidence.json": Evidence,
    "profile.json": Profile,
    "record.json": Record,
}


def model_files(model: RiskModel) -> dict[str, bytes]:
    stored = StoredModel(
        plan=model.plan,
        encoding=model.encoding,
        cutoffs=model.cutoffs,
        canary=model.canary,
        horizons=model.horizons,
    )
    return {"model.json": stored.model_dump_json().encode(), **model.predictor.files()}


def read_model(files: dict[str, bytes]) -> RiskModel:
    """From files of the current format. Raises RiskopsError if it fails its check rows."""
    stored = StoredModel.model_validate_json(files["model.json"])
    predictor = Predictor.from_files(files)
    return RiskModel(
        stored.plan, stored.encoding, predictor, stored.cutoffs, stored.canary, stored.horizons
    ).verified()
