"""Approved models in; endpoints, batch scores and the prediction log out."""
