"""One row for each patient, from a table in which a patient may have several."""

from collections.abc import Sequence

from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.sources.engines.workspace import Workspace

ID_DECORATION = "^0+|[.]0$"
"""What an id loses or gains on its way through a spreadsheet."""


def one_row_each(
    db: Workspace, rows: str, columns: Sequence[str], origin: str, several: Sequence[str] = ()
) -> tuple[str, list[Finding]]:
    """A relation of `subject` and the columns. What a patient's rows disagree on is missing.

    In the columns of which a patient can have `several`, the first in the alphabet stands.
    """
    agreed = [f"CASE WHEN min({c}) = max({c}) THEN min({c}) END AS {c}" for c in columns]
    agreed += [f"min({c}) AS {c}" for c in several]
    disagree = " OR ".join(f"min({c}) <> max({c})" for c in columns)
    name = db.materialize(
        "patients",
        f"""SELECT subject, {", ".join(agreed)}, {disagree} AS conflicts FROM {rows}
        GROUP BY subject""",
    )
    conflicts, patients = db.run(f"SELECT count(*) FILTER (conflicts), count(*) FROM {name}")[0]
    if not conflicts:
        return name, []
    message = (
        f"In {origin}, {show_count(conflicts)} patients have rows that disagree on their birth, "
        "death, sex, race or ethnicity. What they disagree on counts as missing."
    )
    return name, [Finding.set_aside(FindingCode.CONFLICTING_PATIENT, message, conflicts, patients)]
