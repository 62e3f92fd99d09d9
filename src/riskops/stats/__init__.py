"""Predictions in; estimates with intervals out."""
