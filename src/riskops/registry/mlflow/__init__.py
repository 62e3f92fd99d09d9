"""Everything that touches MLflow: its server, its tables and its runs."""
