"""`followed_by`: events that count only if another follows, and are dated at that one."""

from dataclasses import replace

from riskops.cohort.events.tagged import TaggedEvents
from riskops.core.timestamps import earliest_sql, micros


def with_followed(tagged: TaggedEvents) -> TaggedEvents:
    """With the events added that are dated at what follows them."""
    db, queries = tagged.source.db, []
    for tag in tagged.tagger.reads:
        for name in tag:
            if not (follower := tagged.tagger.concepts[name].followed_by):
                continue
            earlier = f"""FROM {tagged.of(("", name))} c WHERE c.subject = f.subject
                AND f.time BETWEEN {earliest_sql("c.time")} + {micros(follower.after)}
                AND c.time + {micros(follower.within)}"""
            times = {"available_at", "result_available_at"} & db.types(tagged.sql).keys()
            changes = [f"{tagged.numbers[tag]} AS tag"] + [
                f"greatest(f.{time}, (SELECT min(c.available_at) {earlier})) AS {time}"
                for time in sorted(times)
            ]
            queries.append(
                f"""SELECT * REPLACE ({", ".join(changes)}) FROM {tagged.sql} f
                WHERE tag = {tagged.numbers[follower.event]} AND EXISTS ({earlier})"""
            )
    if not queries:
        return tagged
    added = db.materialize("followed", " UNION ALL ".join(queries))
    return replace(tagged, sql=f"(FROM {tagged.sql} UNION ALL FROM {added})")
