"""`train`: from a spec to a registered version."""

from dataclasses import replace

from riskops.core.findings import Finding, FindingCode
from riskops.core.progress import Progress, silent
from riskops.core.settings import Settings
from riskops.evidence.recalibration import recalibrate_to_prevalence
from riskops.registry.client import Registry
from riskops.training import train_model
from riskops.training.checkpoints import Checkpoints
from riskops.workflows.check import DataLocation, SpecLike, check
from riskops.workflows.earlier_versions import history_of
from riskops.workflows.seal import Trained as Trained
from riskops.workflows.seal import open_study, register, seal


def train(
    spec: SpecLike,
    *,
    data: DataLocation = None,
    quick: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
    settings: Settings | None = None,
) -> Trained:
    """Tune and validate a model by nested cross-validation, and register it as a new version.

    Args:
        spec: A spec file, or the result of `check`.
        data: A file, folder or URL that takes the place of the spec's source.
        quick: Use few folds and trials, for a first look. The default policy refuses such a
            version.
        cluster: A Dask scheduler's address.
        progress: Called with each stage, the steps done and the steps in all.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        The version's number, `evidence`, `gates`, `findings` and `report`. A failed gate raises
            nothing.

    Raises:
        SpecError: The spec has mistakes, or does not fit its data. All are listed.
        DataError: The data cannot be read, or has too few events for the folds.
        RefusedError: The user may not register this model.

    Example:
        >>> trained = riskops.train("readmission.yaml")
        >>> trained.version, trained.evidence.model["auroc"].lower > 0.6
        (4, True)
    """
    settings = Settings.resolve(settings)
    stated = check(spec)
    spec = check(stated, data)
    left_out = [
        Finding.of(
            FindingCode.SITE_LEFT_OUT,
            f"The external site `{name}` was left out, since its data does not exist.",
        )
        for name in stated.validation.external
        if name not in spec.validation.external
    ]
    if quick:
        spec = spec.model_copy(update={"validation": spec.validation.cut_down()})
    progress("Building the cohort", 0, 0)
    registry = Registry(settings)
    with registry.start_run(spec.name) as run:
        study, sites = open_study(spec, settings)
        dataset = study.dataset
        checkpoints = Checkpoints.for_run(spec, dataset, settings)
        training = recalibrate_to_prevalence(
            study, train_model(spec, dataset, progress, cluster, checkpoints)
        )
        training = replace(training, findings=(*training.findings, *left_out))
        progress("Computing validation metrics", 0, 0)
        history = history_of(study, training, settings)
        bundle = seal(study, sites, training, ("quick",) if quick else (), history=history)
        progress("Registering", 0, 0)
        trained = register(registry, run, study, training, bundle, settings)
    checkpoints.discard()
    return trained
