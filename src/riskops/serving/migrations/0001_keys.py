"""Callers' keys, each under its digest."""

from riskops.core.migrations.portable import execute_script

revision = "0001"
down_revision = None


def upgrade() -> None:
    execute_script(
        "CREATE TABLE api_keys "
        "(number INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT UNIQUE, description TEXT)"
    )
