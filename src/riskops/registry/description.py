"""The page that a reviewer reads in MLflow: a version's description, in Markdown."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from riskops.artifact.bundle import FOLDER, MODEL_PATH, REPORT, Bundle
from riskops.core.masking import show_count
from riskops.evidence.labels import HEADLINE, LABELS, show_estimate
from riskops.registry.policy import PolicyVerdict
from riskops.registry.state import CHAMPION, Version

MAX_LENGTH = 5000
"""The width of MLflow's column."""

_AT_CUTOFF = ("sensitivity", "ppv", "share_flagged")
_HOW = (
    "**To reject**, add the tag `rejected` with your reason as its value. "
    "The alias `challenger` scores it silently beside the champion."
)
_HOW_TO_UNDO = (
    "**To withdraw it**, remove the alias `champion`: nothing is then served for this model. "
    "**To go back**, add that alias to an earlier version."
)
_CUT = "\n\nThe rest does not fit here. See the report."


def describe(
    version: Version, bundle: Bundle, verdict: PolicyVerdict, other: tuple[Version, Bundle] | None
) -> str:
    """`other` is the champion or, where there is none, the version before."""
    files = f"#/experiments/{version.experiment}/runs/{version.run}/artifacts"
    parts = [
        f"### {_headline(version, verdict)}",
        _accepted(bundle),
        _decision(version),
        "\n".join(f"- {escape(why[0].upper() + why[1:], 160)}." for why in verdict.objections[:5]),
        f"**[Open the full report]({files}/{MODEL_PATH}/{FOLDER}/{REPORT})** · "
        f"[All files and later results]({files}) · Trained by {escape(version.author)} on "
        f"{show_count(bundle.record.rows)} rows with {show_count(bundle.record.events)} events.",
        _next_steps(version, verdict),
        _gates(verdict),
        *_metrics(bundle, other),
        _changes(bundle, *other) if other else "",
    ]
    page = "\n\n".join(filter(None, parts))
    return (
        page
        if len(page) <= MAX_LENGTH
        else page[: MAX_LENGTH - len(_CUT)].rpartition("\n")[0] + _CUT
    )


def escape(value: object, max_length: int = 80) -> str:
    """Someone's words, on one line, with nothing in them that Markdown or HTML would act on."""
    line = " ".join(str(value).replace("`", "'").split())
    line = line if len(line) <= max_length else line[: max_length - 1] + "…"
    return re.sub(r"[\\*\[\]<>|&#~@]|\b_|_\b|:(?=\S)|(?<=www)\.", lambda m: f"&#{ord(m[0])};", line)


def _headline(version: Version, verdict: PolicyVerdict) -> str:
    if version.status == "pending":
        return "Cannot be approved" if verdict.objections else "Ready for review: all gates passed"
    if version.status == "approved":
        return "Approved: the champion" if CHAMPION in version.aliases else "A former champion"
    return version.status.capitalize()


def _accepted(bundle: Bundle) -> str:
    lines = [
        f"- {escape(finding.message, 300)} **The author's reason:** {escape(finding.reason, 300)}"
        for finding in {f.code: f for f in bundle.record.findings if f.reason}.values()
    ]
    return "\n".join(["**The author accepted these findings:**\n", *lines]) if lines else ""


def _decision(version: Version) -> str:
    if not (entry := version.decided):
        return ""
    reason = f": {escape(entry.reason, 300)}" if entry.reason else "."
    when = entry.time[:16].replace("T", " at ")
    return f"{version.status.capitalize()} by {escape(entry.actor)} on {when} UTC{reason}"


def _next_steps(version: Version, verdict: PolicyVerdict) -> str:
    if version.status == "rejected":
        return ""
    if CHAMPION in version.aliases:
        return _HOW_TO_UNDO
    return _HOW if verdict.objections else f"**To approve**, add the alias `champion`. {_HOW}"


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"|{'|'.join(row)}|" for row in (headers, ["---"] * len(headers), *rows))


def _gates(verdict: PolicyVerdict) -> str:
    gates = [("spec", gate) for gate in verdict.own] + [("policy", g) for g in verdict.policy]
    rows = [
        [
            escape(gate.name),
            whose,
            "passed" if gate.passed else "**FAILED**",
            escape(gate.reading, 120),
        ]
        for whose, gate in sorted(gates, key=lambda pair: pair[1].passed)
    ]
    return _table(["Gate", "Set by", "Result", "Reading"], rows)


def _metrics(bundle: Bundle, other: tuple[Version, Bundle] | None) -> Iterator[str]:
    evidence, sides = bundle.evidence, {"This version": bundle}
    if other:
        kind = "Champion" if CHAMPION in other[0].aliases else "Previous"
        sides[f"{kind}, version {other[0].number} (unpaired)"] = other[1]
    columns = {"This version": evidence.model}
    if evidence.baseline:
        columns |= {"Baseline": evidence.baseline, "Difference (paired)": evidence.difference}
    columns |= {title: side.evidence.model for title, side in sides.items()}
    rows = [
        [LABELS[name], *(show_estimate(metrics.get(name)) for metrics in columns.values())]
        for name in HEADLINE
        if name in evidence.model
    ]
    yield _table(["With 95% intervals", *columns], rows)
    if names := dict.fromkeys(name for side in sides.values() for name in side.cutoffs):
        rows = [[escape(name), *(_cutoff(side, name) for side in sides.values())] for name in names]
        yield _table(["Cut-off", *sides], rows)
    if other:
        yield "Unpaired figures may come from other patients, so a gap between them proves little."


def _cutoff(bundle: Bundle, name: str) -> str:
    if name not in bundle.cutoffs:
        return "-"
    cutoff, metrics = bundle.cutoffs[name], bundle.evidence.thresholds.get(name, {})
    rates = [f"{LABELS[key]} {metrics[key].estimate:.1%}" for key in _AT_CUTOFF if key in metrics]
    return " · ".join([f"Risk {'under' if cutoff.below else 'from'} {cutoff.risk:.2%}", *rates])


def _changes(bundle: Bundle, version: Version, earlier: Bundle) -> str:
    before, after = (dict(_leaves(b.spec.model_dump(mode="json"))) for b in (earlier, bundle))
    rows = [
        [escape(key), *_difference(before.get(key), after.get(key))]
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    same = earlier.record.data_fingerprint == bundle.record.data_fingerprint
    title = f"**Since version {version.number}:** the data {'is the same' if same else 'differs'}"
    if not rows:
        return f"{title}, and the spec is the same."
    return f"{title}, and the spec has changed.\n\n{_table(['Key', 'Was', 'Is'], rows)}"


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    else:
        yield path, value


def _difference(before: Any, after: Any) -> list[str]:
    """Of two lists, only the entries that the other lacks."""
    if isinstance(before, list) and isinstance(after, list):
        gone, new = [i for i in before if i not in after], [i for i in after if i not in before]
        if gone or new:
            return [
                escape(f"with {', '.join(map(str, side))}", 200) if side else "-"
                for side in (gone, new)
            ]
    return [
        "-" if side is None else escape(side if isinstance(side, str) else json.dumps(side), 200)
        for side in (before, after)
    ]
