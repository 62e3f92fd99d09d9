"""The ledger, as riskops 0.1.0 made it."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_REFUSAL = "The ledger is append-only"


def upgrade() -> None:
    connection = op.get_bind()
    if sa.inspect(connection).has_table("riskops_ledger"):
        return
    op.execute("CREATE TABLE riskops_schema (version INTEGER)")
    op.execute("INSERT INTO riskops_schema VALUES (1)")
    op.execute(
        """CREATE TABLE riskops_ledger (
            position INTEGER PRIMARY KEY, time TEXT NOT NULL, actor TEXT NOT NULL,
            signed_in BOOLEAN NOT NULL, action TEXT NOT NULL, model TEXT, version INTEGER,
            digest TEXT, reason TEXT NOT NULL, detail TEXT NOT NULL, previous TEXT NOT NULL,
            hash TEXT NOT NULL)"""
    )
    if connection.dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"""CREATE TRIGGER riskops_no_{change} BEFORE {change} ON riskops_ledger
                    BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"""
            )
    else:
        op.execute(
            f"""CREATE FUNCTION riskops_refuse() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"""
        )
        op.execute(
            """CREATE TRIGGER riskops_no_change BEFORE UPDATE OR DELETE OR TRUNCATE
               ON riskops_ledger EXECUTE FUNCTION riskops_refuse()"""
        )
