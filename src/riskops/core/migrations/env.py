"""Alembic runs this file. `Migrations.upgrade` hands it a connection that is in a transaction."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
