"""Cohorts from patient records.

The `compiler` turns a spec into a `plan`, and the `executor` runs it. Concepts are matched against
the source's dictionary of codes (`codes`), and their events are tagged (`tagging`, `taggers`).
Index times, variables (`aggregates`, `by_code`) and outcomes are then queries over those events,
whatever the source was.
"""
