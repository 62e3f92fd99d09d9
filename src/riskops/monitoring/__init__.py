"""The prediction log and outcomes in; reports and alerts out."""
