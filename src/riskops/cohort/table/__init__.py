"""Cohorts from a ready-made table, with one row for each prediction."""
