"""The BentoML service and its routes."""
