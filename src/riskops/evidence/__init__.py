"""Held-out predictions in; `Evidence`, gate results and the monitor's reference profile out."""
