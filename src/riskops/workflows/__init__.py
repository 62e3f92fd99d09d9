"""The verbs: one short page each, calling the stages in order. They are the Python API."""
