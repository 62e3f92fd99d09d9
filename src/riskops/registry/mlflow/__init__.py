"""Everything that touches MLflow: its client, server, tables and model format."""
