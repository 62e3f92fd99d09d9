"""The learners. Each is one module, named as in the spec, that exports `LEARNER`."""

from importlib import import_module

from riskops.model.learners.interface import Learner


def learner_named(name: str) -> type[Learner]:
    learner: type[Learner] = import_module(f"{__name__}.{name}").LEARNER
    return learner
