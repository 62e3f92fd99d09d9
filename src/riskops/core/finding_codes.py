"""Every finding's code. Codes are stored with versions and printed in JSON: never rename one."""

from enum import StrEnum, auto
from typing import Self


class Stage(StrEnum):
    """What a blocking finding stops."""

    DATA = auto()
    """Every command that reads the data."""
    DESIGN = auto()
    """Training."""
    APPROVAL = auto()
    """Approval. Most of these show only after fitting."""


DATA, DESIGN, APPROVAL = Stage


class FindingCode(StrEnum):
    stage: Stage
    meaning: str
    can_accept: bool
    """False where going on would have no right reading at all."""

    def __new__(
        cls, code: str, stage: Stage = DATA, meaning: str = "", can_accept: bool = True
    ) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.stage, member.meaning, member.can_accept = stage, meaning, can_accept
        return member

    # Any source
    MIXED_TIME_ZONES = "mixed_time_zones", DATA, "Some times have an offset and some none", False
    PLACEHOLDER_VALUE = "placeholder_value", DATA, "A value such as 9999999 stands for missing"
    IMPOSSIBLE_DATE = "impossible_date", DATA, "A placeholder date, or dates in an impossible order"
    DUPLICATE_ROWS = "duplicate_rows", DATA, "Rows are equal in every column"
    COLUMN_ABSENT = "column_absent", DATA, "A site's data lacks a column"

    # Tables
    DOUBTFUL_TEXT = "doubtful_text", DATA, "`NA` could be a missing value or text", False
    NEAR_LEVEL = "near_level", DATA, "A value is nearly one that the spec tests for"
    UNKNOWN_OUTCOME_WORD = "unknown_outcome_word", DATA, "`Unknown` would count as no event"
    MIXED_UNITS = "mixed_units", DATA, "A feature's values seem to be in two units"
    IMPOSSIBLE_AGE = "impossible_age", DATA, "An age is negative, or past any human's"
    LIKELY_MISSING_CODE = "likely_missing_code", DATA, "A value such as -99 may stand for missing"
    COPIED_ROWS = "copied_rows", DATA, "More rows are alike than chance would make"
    TOTALS_ROW = "totals_row", DATA, "The last row sums the others"
    IDS_ROUNDED = "ids_rounded", DATA, "A spreadsheet has rounded the ids"
    COLUMN_EMPTY = "column_empty", DATA, "A column that fed the model has gone empty"

    # Patient records
    SOURCE_STALE = "source_stale", DATA, "A table or a measurement stops before the others do"
    SOURCE_LOST = "source_lost", DATA, "A table or concept that fed the model is gone", False
    PATIENTS_MISSING = "patients_missing", DATA, "A table lacks a whole range of patients"
    CONFLICTING_PATIENT = "conflicting_patient", DATA, "A patient's rows disagree"
    OVERLAPPING_STAYS = "overlapping_stays", DATA, "Stays of one concept overlap"
    CODES_UNMAPPED = "codes_unmapped", DATA, "A list of ICD codes cannot reach SNOMED diagnoses"
    RECORDS_END_EARLY = "records_end_early", DATA, "Observation is said to outlast the records"
    IDS_WRITTEN_DIFFERENTLY = "ids_written_differently", DATA, "Tables write one id in two ways"
    TABLE_UNLINKED = "table_unlinked", DATA, "A table's ids match few of the others'"
    EVENT_WITHOUT_TIME = "event_without_time", DATA, "Events have no patient or no time"
    BIRTH_MISSING = "birth_missing", DATA, "Some patients have no date of birth"
    IMPLAUSIBLE_VALUE = "implausible_value", DATA, "Values are outside a concept's `plausible`"
    RESULT_IN_WORDS = "result_in_words", DATA, "Results are words that `results` does not list"

    # The design
    CONCEPT_UNMATCHED = "concept_unmatched", DESIGN, "A concept matches no event"
    CODE_NOT_IN_VOCABULARY = "code_not_in_vocabulary", DESIGN, "`descendants_of` names no concept"
    NO_COMMON_CODE = "no_common_code", DESIGN, "A `by_code` variable is empty"
    LIKELY_LEAK = "likely_leak", DESIGN, "A feature gives the outcome away"
    CASE_CONTROL = "case_control", DESIGN, "Cases and controls are indexed by their outcome"
    INDEX_LOOKS_AHEAD = "index_looks_ahead", DESIGN, "The index is picked with later knowledge"
    INDEX_NOT_YET_KNOWN = "index_not_yet_known", DESIGN, "The index event was not yet on record"
    OUTCOME_AFTER_OBSERVATION = "outcome_after_observation", DESIGN, "Outcomes follow censoring"
    PATIENTS_REPEAT = "patients_repeat", DESIGN, "A patient's id repeats, and is not `subject`"
    OUTCOME_BLANK = "outcome_blank", DESIGN, "The spec does not say what a blank outcome means"
    MOSTLY_CENSORED = "mostly_censored", DESIGN, "Over half of the rows are censored"
    SHORT_FOLLOW_UP = "short_follow_up", DESIGN, "Hardly anyone is followed for the whole window"
    OPEN_WINDOWS = "open_windows", DESIGN, "Rows whose window is still open count as non-events"
    BASELINE_REVERSED = "baseline_reversed", DESIGN, "A baseline is lower where risk is higher"
    INCREDIBLE_MODEL = "incredible_model", APPROVAL, "The model is too good to be believed"
    INCOMPLETE_FOLLOW_UP = "incomplete_follow_up", APPROVAL, "Censored rows are dropped or negative"

    # Training
    NO_SURVIVAL_LOSS = "no_survival_loss", APPROVAL, "A learner was fitted as a classifier"
    ROWS_UNUSED = "rows_unused", APPROVAL, "A temporal split left rows unused"
    TRIALS_FAILED = "trials_failed", APPROVAL, "Some trials failed and were skipped"
    RECALIBRATED = "recalibrated", APPROVAL, "The risks were recalibrated"
    GATE_DROPPED = "gate_dropped", APPROVAL, "A recalibration dropped a gate on another site"
    WORSE_THAN_BASELINE = "worse_than_baseline", APPROVAL, "It ranks clearly worse than a baseline"
    WORSE_THAN_CHAMPION = "worse_than_champion", APPROVAL, "The champion ranks clearly better"
    CHAMPION_NOT_COMPARED = "champion_not_compared", APPROVAL, "The champion cannot be compared"
    HOLDOUT_REUSED = "holdout_reused", APPROVAL, "Earlier versions were judged on this holdout"

    # Validation
    SITE_LEFT_OUT = "site_left_out", APPROVAL, "An external site's data does not exist"
    SITE_REWEIGHTED = "site_reweighted", APPROVAL, "A site was weighted by `match_on`"
    SITE_NOT_REWEIGHTED = "site_not_reweighted", APPROVAL, "`match_on` applies only in training"
    OVERLAPS_DEVELOPMENT = "overlaps_development", APPROVAL, "Some rows were trained on"
    BASELINE_EMPTY = "baseline_empty", APPROVAL, "A baseline is empty in every row"
    BASELINE_IS_POINTS = "baseline_is_points", APPROVAL, "A baseline ranks, but gives no risk"
    NO_NON_EVENTS = "no_non_events", APPROVAL, "No row has the outcome 0"

    # Rows that are scored
    OUT_OF_RANGE = "out_of_range", DATA, "A value is outside the training range"
    UNSEEN_CATEGORY = "unseen_category", DATA, "A category was unseen or rare in training"
    NEWLY_MISSING = "newly_missing", DATA, "A value is missing, as it never was in training"
    MOSTLY_MISSING = "mostly_missing", DATA, "Over a third of the usual values are missing"

    UNCLASSIFIED = "unclassified", APPROVAL, "A warning from riskops 0.1.0, which stored no codes"
