"""Scoring a daily cohort, and writing scores to PostgreSQL or a worklist."""
