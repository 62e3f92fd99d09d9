"""Clinical risk models from one YAML file. The verbs load their libraries when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from riskops.core import telemetry
from riskops.core.errors import DataError, RefusedError, RiskopsError, SpecError
from riskops.core.settings import Settings

telemetry.switch_off()

if TYPE_CHECKING:
    from riskops.workflows.acknowledge import acknowledge as acknowledge
    from riskops.workflows.alerts import alerts as alerts
    from riskops.workflows.approve import approve as approve
    from riskops.workflows.audit import audit as audit
    from riskops.workflows.calc import calc as calc
    from riskops.workflows.challenge import challenge as challenge
    from riskops.workflows.check import check as check
    from riskops.workflows.compare import compare as compare
    from riskops.workflows.demo import demo as demo
    from riskops.workflows.evaluate import evaluate as evaluate
    from riskops.workflows.extract import extract as extract
    from riskops.workflows.held_out import held_out as held_out
    from riskops.workflows.init import init as init
    from riskops.workflows.load import load as load
    from riskops.workflows.models import models as models
    from riskops.workflows.monitor import monitor as monitor
    from riskops.workflows.move_log import move_log as move_log
    from riskops.workflows.plan import plan as plan
    from riskops.workflows.predict import predict as predict
    from riskops.workflows.recalibrate import recalibrate as recalibrate
    from riskops.workflows.reject import reject as reject
    from riskops.workflows.reproduce import reproduce as reproduce
    from riskops.workflows.retrain import retrain as retrain
    from riskops.workflows.rollback import rollback as rollback
    from riskops.workflows.serve import serve as serve
    from riskops.workflows.synth import synth as synth
    from riskops.workflows.train import train as train
    from riskops.workflows.up import up as up
    from riskops.workflows.validate import validate as validate
    from riskops.workflows.void import void as void
    from riskops.workflows.watch import watch as watch
    from riskops.workflows.withdraw import withdraw as withdraw
    from riskops.workflows.zone import zone as zone

_VERBS = [
    "acknowledge",
    "alerts",
    "approve",
    "audit",
    "calc",
    "challenge",
    "check",
    "compare",
    "demo",
    "evaluate",
    "extract",
    "held_out",
    "init",
    "load",
    "models",
    "monitor",
    "move_log",
    "plan",
    "predict",
    "recalibrate",
    "reject",
    "reproduce",
    "retrain",
    "rollback",
    "serve",
    "synth",
    "train",
    "up",
    "validate",
    "void",
    "watch",
    "withdraw",
    "zone",
]
__all__ = ["DataError", "RefusedError", "RiskopsError", "Settings", "SpecError"]


def __getattr__(name: str) -> Any:
    if name not in _VERBS:
        raise AttributeError(f"module 'riskops' has no attribute {name!r}")
    return getattr(import_module(f"riskops.workflows.{name}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_VERBS]
