"""The monitor's checks, as Evidently metrics that compute from Evidently's datasets."""
