"""From format 1, which riskops 0.1.0 wrote, to format 2."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

_SOURCES = ("table", "omop", "meds", "events")
_EXCLUSIONS = {
    "not under observation": "not_observed",
    "dead by the index time": "dead",
    "observed for less than": "short_history",
    "not the patient's first eligible": "not_first_eligible",
    "outcome unknown": "outcome_unknown",
    "outcome dated on": "outcome_on_index_day",
    "outcome before the window opens": "outcome_before_window",
    "no result reported": "no_result",
    "follow-up time unknown": "follow_up_unknown",
    "time of the competing event unknown": "competing_time_unknown",
    "follow-up ended before": "follow_up_before_index",
    "follow-up incomplete, no outcome seen": "non_case_incomplete",
    "follow-up incomplete": "follow_up_incomplete",
}
_RULES = {"include": "include", "exclude": "exclude", "development only": "development_only"}
_ONCE_TEXT = ("NULL", "\\N", "(null)", "[NULL]", "#N/A", "<NA>", "NaN", "nan")
_NEW_KEYS: dict[str, dict[str, Any]] = {
    "spec": {"accept": {}},
    "file": {"keep": ["NA", "null"], "quoting": None, "time_zone": None},
    "table": {"bounded": {}, "observed_until": None},
    "omop": {"time_zone": None, "vocabulary_schema": None},
    "meds": {"time_zone": None},
    "events": {"time_zone": None},
}
"""The keys that format 2 added to each section, with the values that keep a version's meaning."""


def upgrade(documents: dict[str, Any]) -> None:
    resolve_spec(documents["spec.json"])
    _upgrade_model(documents["model.json"], documents["spec.json"])
    _upgrade_imputer(documents["predictor.json"]["preprocessor"]["imputer"])
    _upgrade_record(documents["record.json"])
    documents["model.json"]["horizons"] = {}
    documents["predictor.json"]["preprocessor"].update(fences=None, sparse_fences=None)
    documents["record.json"].update(fold_disagreement=0.0, auroc_minus={})
    _upgrade_evidence(documents["evidence.json"])


def _upgrade_evidence(evidence: Any) -> None:
    evidence.update(dict.fromkeys(("follow_up", "sites", "periods", "champion", "holdout_uses")))
    evidence.update(fairness={}, horizons={})
    for nested in (*evidence["subgroups"].values(), evidence["parts"], evidence["external"]):
        for each in nested.values():
            _upgrade_evidence(each)


def _upgrade_model(model: Any, spec: Any) -> None:
    plan = model.pop("definition")
    model.update(format=2, plan=plan)
    plan.update(accept={}, times={"zone": None, "offsets_only": False})
    plan["program"]["caseless"] = []
    if plan["source"] == "table":
        _upgrade_columns(plan["columns"], plan["options"]["missing"])
        plan.update(_learnt_of_columns(plan["columns"], model["encoding"]["dense"]))
        plan["options"].update(_NEW_KEYS["file"])
        plan.update(location=spec["data"]["table"], headers={})
        return
    _add_data_keys(plan["data"])
    _upgrade_columns(plan["facts"], (plan["data"]["facts"] or {}).get("missing", ()))
    if dates := plan["index"]["dates"]:
        dates.update(_NEW_KEYS["file"])
    profile = {key: plan.pop(key) for key in ("common_codes", "states_domains", "exact_midnights")}
    plan["profile"] = profile | {"states_ends": False, "dated_index": False, "tables": {}}
    plan["profile"].update(has_lookalikes=True, table_feeds={}, concept_feeds={})
    for concept in plan["concepts"].values():
        concept.update(mapped=[], usual=None)
        if concept["unit"] and "meds" in plan["data"]:  # A lab's number was taken for its unit.
            concept["unit"] = re.sub(r"^\d+//", "", concept["unit"])
    for family in plan["by_code"]:
        family.update(max_codes=family.pop("most"), cuts_any_code=True)


def _upgrade_columns(columns: Any, missing: Any) -> None:
    """Format 1 took all text as typed, so a model may have learnt `NULL` as a level."""
    words = [word for word in _ONCE_TEXT if word not in missing]
    for column in columns:
        named = words if column["kind"] == "text" else []
        column.update(levels=None, named=named, bounded=None, decimal=None)


def _learnt_of_columns(columns: Any, features: Any) -> dict[str, Any]:
    """As much as the encoding of the features shows."""
    kinds = {column["name"]: column["kind"] for column in columns}
    own = [feature for feature in features if feature["name"] in kinds]
    nines = {
        feature["name"]: [-(far := 3 * max(-feature["low"], feature["high"], 333.0)), far]
        for feature in own
        if kinds[feature["name"]] == "number" and feature["high"] is not None
    }
    return {
        "screen": {"nines": nines, "ages": [], "dates": {}, "index": None},
        "filled": {feature["name"]: 1.0 for feature in own if not feature["ever_missing"]},
    }


def _upgrade_imputer(imputer: Any) -> None:
    """Format 1 had one regression for each column, and applied them all in turn ten times."""
    if imputer is not None:
        rows = imputer.pop("slopes") or []
        imputer["regressions"] = [
            {"column": column, "intercept": 0.0, "slopes": row} for column, row in enumerate(rows)
        ]
        imputer["order"] = list(range(len(rows))) * 10


def _add_data_keys(source: Any) -> None:
    key = next(key for key in _SOURCES if key in source)
    source.update(_NEW_KEYS[key])
    files = [source.get("facts"), source.get("patients"), *source.get("events", ())]
    for options in filter(None, [source] if key == "table" else files):
        options.update(_NEW_KEYS["file"])


def _upgrade_record(record: Any) -> None:
    """Format 1 kept only the sentences, and did not mask the two counts."""
    record["findings"] = [
        {
            "code": "unclassified",
            "action": "noted",
            "count": None,
            "message": message,
            "reason": None,
        }
        for message in record.pop("warnings")
    ]
    for key in ("rows", "events"):
        record[key] = None if 0 < record[key] < 11 else record[key]
    for step in record["attrition"]:
        rule, _, criterion = step["name"].partition(": ")
        built_in = (code for start, code in _EXCLUSIONS.items() if rule.startswith(start))
        step["code"] = _RULES.get(rule) or next(built_in, "start")
        step["criterion"] = criterion if rule in _RULES else None


@cache
def _defaults_text() -> str:
    return Path(__file__).with_name("format_1_defaults.json").read_text()


def resolve_spec(spec: Any) -> None:
    """Format 1 stored only what the author wrote. The rest had the defaults of 0.1.0."""
    defaults = json.loads(_defaults_text())

    def fill(section: str, *parts: Any) -> None:
        for part in filter(lambda part: part is not None, parts):
            part.update(json.loads(json.dumps(defaults["sections"][section])) | part)

    def data(source: Any) -> None:
        fill(next(key for key in _SOURCES if key in source), source)
        fill("facts", source.get("facts"))
        fill("event_table", *source.get("events", ()))
        fill("patient_table", source.get("patients"))
        _add_data_keys(source)

    def concepts(stated: Any) -> None:
        for concept in stated.values():
            fill("concept", concept)
            fill("member", *concept["members"].values())
            for part in (concept, *concept["members"].values()):
                fill("followed_by", part["followed_by"])

    def cohort(stated: Any) -> None:
        fill("cohort", stated)
        if index := stated["index"]:
            fill("index", index)
            fill("dates", index["dates"])
            (index["dates"] or {}).update(_NEW_KEYS["file"])
            fill("until", index["until"])

    fill("spec", spec)
    spec.update(_NEW_KEYS["spec"])
    data(spec["data"])
    concepts(spec["concepts"])
    cohort(spec["cohort"])
    for section in ("features", "preprocessing", "validation", "analyses", "monitoring"):
        fill(section, spec[section])
    spec["monitoring"] |= {"outcome_delay": "7d", "retrain": False}
    for variable in spec["variables"].values():
        if isinstance(variable, dict) and "missing_share" not in variable:
            fill("aggregate", variable)
    for outcome in (spec["outcome"], *spec["analyses"]["other_outcomes"].values()):
        fill("outcome", outcome)
        outcome["horizons"] = []
        outcome.update(during_stay=False, blank=None)
        fill("until", outcome["until"])
    fill("selection", *spec["preprocessing"]["select"])
    fill("threshold", *spec["thresholds"].values())
    fill("holdout", spec["validation"]["holdout"])
    fill("learning_curves", spec["validation"]["learning_curves"])
    for baseline in spec["baseline"]:
        fill("baseline", baseline)
        fill("score", baseline["score"])
        fill("input", *(baseline["score"] or {"inputs": {}})["inputs"].values())
    for algorithm in spec["algorithm"]:
        fill("algorithm", algorithm)
        fill("range", *algorithm["search"].values())
        _resolve_algorithm(algorithm, defaults["hyperparameters"][algorithm["name"]])
    for site in spec["validation"]["external"].values():
        key = next(key for key in _SOURCES if key in site)
        inherited = defaults["sections"][key].keys() & spec["data"].keys() - {"facts", "patients"}
        site.update({name: spec["data"][name] for name in inherited} | {"match_on": []} | site)
        data(site)
        own = {
            name: value for name, value in (site.get("cohort") or {}).items() if value is not None
        }
        site["cohort"] = spec["cohort"] | own
        cohort(site["cohort"])
        if key != "table":
            concepts(site.setdefault("concepts", {}))


def _resolve_algorithm(algorithm: Any, defaults: dict[str, Any]) -> None:
    """A default is a range that was searched, or else a fixed value."""
    params = algorithm["params"]
    ranges = {key: span for key, span in defaults.items() if isinstance(span, dict)}
    ranges |= algorithm["search"]
    if params.get("penalty") == 0:
        params.setdefault("l1_ratio", 0.2)
    algorithm["search"] = {key: span for key, span in ranges.items() if key not in params}
    algorithm["params"] = {
        key: value for key, value in defaults.items() if key not in ranges
    } | params
