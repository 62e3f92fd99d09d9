"""The ways in which sources, requests and clinical scores spell sex."""

from riskops.core.sql import literal

_SPELLINGS = {"female": ("f", "female", "woman"), "male": ("m", "male", "man")}
SEXES = tuple(_SPELLINGS)


def parse_sex(word: str) -> str | None:
    """`female` or `male`; None for any other word."""
    return next((sex for sex, each in _SPELLINGS.items() if word.strip().lower() in each), None)


def sex_sql(word: str, otherwise: str = "NULL") -> str:
    """The same, over an SQL expression."""
    cases = " ".join(
        f"WHEN lower(trim({word})) IN ({', '.join(map(literal, each))}) THEN '{sex}'"
        for sex, each in _SPELLINGS.items()
    )
    return f"CASE {cases} ELSE {otherwise} END"
