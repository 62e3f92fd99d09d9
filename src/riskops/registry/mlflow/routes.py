"""Every route of MLflow's that is not a plain read, and what the guard does with it.

A route that is not listed is refused, and a test fails until it has been classified.
"""

import re
from typing import Literal

RouteKind = Literal[
    "model", "run", "experiment", "artifact", "password", "account", "closed", "open"
]

# Paths lack their `/api/2.0/mlflow/`. `*` is one part, `**` is the rest, and `{a,b}` is either.
_ROUTES: dict[RouteKind, str] = {
    # These four are refused, or taken as decisions, where they touch what riskops manages.
    "model": """
        registered-models/{alias,create,delete,delete-tag,rename,set-tag,update}
        model-versions/{create,delete,delete-tag,set-tag,transition-stage,update}
    """,
    "run": """
        runs/{delete,delete-tag,log-batch,log-inputs,log-metric,log-model,log-parameter}
        runs/{outputs,restore,set-tag,update} upload-artifact artifacts/presigned-upload-url
    """,
    "experiment": """
        experiments/{create,delete,delete-experiment-tag,restore,set-experiment-tag,update}
        runs/create logged-models
    """,
    "artifact": "mlflow-artifacts/artifacts/** mlflow-artifacts/mpu/{abort,complete,create}/**",
    "password": "users/update-password",
    # The ledger must know of every account.
    "account": "users/{create,create-ui,delete}",
    # These run code on the server's host, call out from it, or make registry entries of their own.
    "closed": """
        {assistant,demo,gateway,genai,issues,jobs,prompt-optimization,scorer,scorers}/**
        {mcp-servers,skills,workspaces}/** {gateway-proxy,issues,mcp-servers,skills,workspaces}
        runs/create-promptlab-run
    """,
    # Searches, changes that cannot reach a sealed version, and riskops's own calls.
    "open": """
        riskops/* graphql ui-telemetry artifacts/presigned-download-url
        experiments/{search,search-datasets} runs/search registered-models/get-latest-versions
        logged-models/* logged-models/*/{params,tags} logged-models/*/tags/*
        datasets/* datasets/*/{add-experiments,records,remove-experiments,tags} datasets/*/tags/*
        v1/traces traces traces/* traces/*/{assessments,tags} traces/*/assessments/*
        label-schemas/{create,delete,update} review-queues/{create,delete,get-or-create-user,update}
        review-queues/items/{add,remove,set-status} webhooks webhooks/* webhooks/*/test
        roles/{assign,create,delete,unassign,update} roles/permissions/{add,remove,update}
        users/update-admin users/permissions/{grant,revoke}
    """,
}
_SIGNS = {"**": "(.*)", "*": "[^/]+", "{": "(?:", ",": "|", "}": ")"}
_PATTERNS = [
    (kind, re.compile(re.sub(r"\*\*|[*{,}]", lambda sign: _SIGNS[sign[0]], route), re.DOTALL))
    for kind, routes in _ROUTES.items()
    for route in routes.split()
]
READS = ("GET", "HEAD", "OPTIONS")
SEALED_DOWNLOAD = "riskops/files/"
"""The route to which the path filter sends a download of a sealed file."""


def route_name(path: str) -> str:
    return re.sub(r"^/((ajax-)?api/\d\.\d/?(mlflow/)?)?", "", path)


def classify(path: str) -> tuple[RouteKind | None, str]:
    """The route's kind, and what its `**` stands for."""
    for kind, pattern in _PATTERNS:
        if match := pattern.fullmatch(route_name(path)):
            return kind, "".join(match.groups())
    return None, ""
