"""The 130 variables of `extraction.py`, in pandas: one read, categorical codes and no row loops."""

LABS = [
    f"LOINC/{code}"
    for code in """8480-6 8462-4 8867-4 59408-5 39156-5 2093-3 2085-9 13457-7 2571-8 2160-0 3094-0
    2951-2 2823-3 2345-7 17861-6 1751-7 1742-6 1975-2 718-7 6690-2 777-3 4548-4 1988-5 6301-6
    48065-7""".split()  # noqa: SIM905
]
CONDITIONS = [
    f"ICD10CM/{code}"
    for code in ("I10", "E11", "I25", "I50", "I48", "N18", "J44", "C", "E78", "F3")
]
WINDOWS = [30, 365, 1825]


def main():
    import pandas as pd

    events = pd.read_parquet("events.parquet", read_dictionary=["code"])
    rows = events.loc[events.code == "DISCHARGE", ["subject_id", "time"]].drop_duplicates()
    rows = rows.rename(columns={"time": "t"}).sort_values("t", ignore_index=True)
    stays = events.loc[events.code == "Visit/IP", ["subject_id", "time"]].sort_values("time")
    later = pd.merge_asof(
        rows, stays, left_on="t", right_on="time", by="subject_id",
        direction="forward", allow_exact_matches=False,
    )  # fmt: skip
    columns = {"readmitted": later.time - later.t <= pd.Timedelta(days=30)}

    def history(numbers):
        chosen = events[events.code.isin(numbers)]
        chosen = chosen.assign(concept=chosen.code.map(numbers).astype("int8")).drop(columns="code")
        seen = chosen.merge(rows.reset_index(names="row"), on="subject_id")
        return seen[seen.time <= seen.t]

    def within(seen, days):
        return seen[seen.time >= seen.t - pd.Timedelta(days=days)]

    labs = within(history({code: i for i, code in enumerate(LABS)}), 365)
    groups = labs.sort_values(["time", "numeric_value"]).groupby(["row", "concept"]).numeric_value
    table = groups.agg(["last", "mean", "min", "max"]).unstack().reindex(rows.index)
    columns |= {f"{kind}_{i}": table[kind, i] for kind, i in table.columns}
    codes = events.code.cat.categories
    seen = history(
        {c: i for i, start in enumerate(CONDITIONS) for c in codes if c.startswith(start)}
    )
    for days in WINDOWS:
        counts = within(seen, days).groupby(["row", "concept"]).size().unstack(fill_value=0)
        counts = counts.reindex(rows.index, fill_value=0)
        columns |= {f"count_{i}_{days}d": counts[i] for i in counts.columns}
    pd.concat([rows, pd.DataFrame(columns)], axis=1).to_parquet("theirs.parquet")


if __name__ == "__main__":
    main()
