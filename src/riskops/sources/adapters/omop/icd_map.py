"""From lists of ICD codes to the standard concepts that OMOP maps them to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from riskops.core.codes import Matcher, code_key
from riskops.sources.engines.database import SourceDatabase

_VOCABULARIES = ["ICD9CM", "ICD10", "ICD10CM", "ICD10GM", "ICD10CN"]


def _category(code: str) -> tuple[str, str]:
    vocabulary, _, own = code_key(code).partition("/")
    return vocabulary, own[:1]


class IcdMap:
    def __init__(self, pairs: Iterable[tuple[str, int]]) -> None:
        self._targets: dict[str, set[int]] = defaultdict(set)
        self._sources: dict[int, set[str]] = defaultdict(set)
        self._chapters: dict[tuple[str, str], set[str]] = defaultdict(set)
        for code, target in pairs:
            self._targets[code].add(target)
            self._sources[target].add(code)
            self._chapters[_category(code)].add(code)

    def targets(self, patterns: Sequence[str]) -> set[int]:
        """The concepts that mean what the listed codes do.

        I13.0 maps to heart failure and also to kidney disease. So a concept counts if it is all
        that a listed code maps to, or if no unlisted code of those vocabularies maps to it.
        """
        matcher = Matcher({"listed": patterns})
        starts = set(map(_category, patterns))
        chapters = (
            codes
            for (vocabulary, letter), codes in self._chapters.items()
            if starts & {(vocabulary, letter), (vocabulary, "*")}
        )
        listed = {code for codes in chapters for code in codes if matcher.labels([code])}
        vocabularies = {vocabulary for vocabulary, _ in starts}
        return {
            target
            for code in listed
            for target in self._targets[code]
            if len(self._targets[code]) == 1
            or all(_category(c)[0] not in vocabularies for c in self._sources[target] - listed)
        }


def read_icd_map(database: SourceDatabase) -> IcdMap | None:
    """None if the vocabulary maps no ICD code.

    A code that also maps to a value is left out: its concept is only "history of", say.
    """
    columns = {"concept_id": "BIGINT", "vocabulary_id": "VARCHAR", "concept_code": "VARCHAR"}
    codes = database.select("concept", columns, {"vocabulary_id": _VOCABULARIES})
    columns = {"concept_id_1": "BIGINT", "concept_id_2": "BIGINT"}
    columns |= {"relationship_id": "VARCHAR", "invalid_reason": "VARCHAR"}
    kinds = {"relationship_id": ["Maps to", "Maps to value"]}
    pairs = database.db.run(
        f"""SELECT vocabulary_id || '/' || concept_code, concept_id_2
        FROM {codes} JOIN {database.select("concept_relationship", columns, kinds)}
            ON concept_id = concept_id_1 WHERE coalesce(invalid_reason, '') = ''
        QUALIFY bool_and(relationship_id = 'Maps to') OVER (PARTITION BY concept_id)"""
    )
    return IcdMap(pairs) if pairs else None
