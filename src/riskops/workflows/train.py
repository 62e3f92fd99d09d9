"""`train`: from a spec to a registered version."""

from dataclasses import replace

from riskops.core.progress import Progress, silent
from riskops.evidence.corrections import at_prevalence
from riskops.registry.store import Registry
from riskops.training import train_model
from riskops.training.checkpoints import Checkpoints
from riskops.workflows.check import Source, SpecLike, check
from riskops.workflows.seal import Trained as Trained
from riskops.workflows.seal import open_study, register, seal


def train(
    spec: SpecLike,
    *,
    data: Source = None,
    quick: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Trained:
    """Nested cross-validation, the final fit, the report, the gates and a new version.

    `data` takes the place of the spec's source.
    `quick` cuts folds and trials for a first look. `cluster` is a Dask scheduler's address.
    """
    stated = check(spec)
    spec = check(stated, data)
    left_out = [
        f"The external site `{name}` was left out, since its data does not exist."
        for name in stated.validation.external
        if name not in spec.validation.external
    ]
    if quick:
        spec = spec.model_copy(update={"validation": spec.validation.cut_down()})
    progress("Building the cohort", 0, 0)
    study, sites = open_study(spec)
    dataset = study.dataset
    registry = Registry()
    registry.admit(spec.name)
    checkpoints = Checkpoints.for_run(spec, dataset)
    training = at_prevalence(study, train_model(spec, dataset, progress, cluster, checkpoints))
    training = replace(training, notes=(*training.notes, *left_out))
    progress("Weighing the evidence", 0, 0)
    bundle = seal(study, sites, training, ("quick",) if quick else ())
    progress("Registering", 0, 0)
    trained = register(registry, study, training, bundle)
    checkpoints.discard()
    return trained
