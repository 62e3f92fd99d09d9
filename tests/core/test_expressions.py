import pytest

from riskops.core.expressions import names, references


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("a + b * 2", ("a", "b")),
        ("split_part(diag, '.', 1)", ("diag",)),
        ("CASE WHEN race ILIKE 'black%' THEN 1 ELSE 0 END", ("race",)),
        ('"LOINC:2160-0" BETWEEN 1 AND 2 -- a comment', ("LOINC:2160-0",)),
        ("t >= DATE '2012-01-01' + INTERVAL 3 DAY", ("t",)),
        ("coalesce(a, nullif(b, 0))::INTEGER IN (1, 2)", ("a", "b")),
        ("extract(year FROM t) - year(u)", ("t", "u")),
        ("x IS NOT NULL AND NOT y", ("x", "y")),
    ],
)
def test_finds_the_variables(text, read):
    assert names(text) == read


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(SELECT 1)", "subquery"),
        ("a IN (FROM read_csv('x'))", "subquery"),
        ("row_number() OVER ()", "window"),
        ("a - avg(a)", "combines rows"),
        ("random() > 0.5", "vary between calls"),
        ("now()", "vary between calls"),
        ("age(birth)", "vary between calls"),
        ("ago(INTERVAL 1 DAY)", "not a function"),
        ("read_text('x')", "not a function"),
        ("unnest([1, 2])", "not a function"),
        ("roundd(a)", "Did you mean `round`"),
        ("a, b", "more than one"),
        ("a FROM t", "more than one"),
        ("a; SELECT 2", "more than one"),
        ("a AS b", "not a valid"),
        ("a) + (b", "not a valid"),
        ("COLUMNS('a')", "COLUMNS"),
        ("$1", "parameter"),
        ("a // 10", "floor"),
        ("abs(" * 120 + "a" + ")" * 120, "nests deeper"),
        ("a" * 30_000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_refuses(text, reason):
    with pytest.raises(ValueError, match=reason):
        references(text)
