"""Checks of the data and the design: one module for each family of findings."""
