"""Cohorts from patient records.

Concepts are matched against the source's dictionary of codes (`codes`), and their events are set
aside (`tagging`, `taggers`). Index times (`index`), variables (`aggregates`, `by_code`) and
outcomes (`outcome`) are then queries over those events, whatever the source was.
"""
