"""A database is backed up and then migrated, whole or not at all, on SQLite and PostgreSQL."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from support import settings

import riskops
from riskops.core.migrations import Migrations

STEPS = ["CREATE TABLE IF NOT EXISTS notes (text TEXT)", "UPDATE notes SET text = upper(text)"]


def migrations(folder, *steps):
    folder.mkdir()
    for i, step in enumerate(steps, 1):
        earlier = f"{i - 1:04}" if i > 1 else None
        (folder / f"{i:04}_step.py").write_text(
            f"from alembic import op\nrevision, down_revision = '{i:04}', {earlier!r}\n"
            f"def upgrade():\n    op.execute({step!r})\n"
        )
    return Migrations("notes", folder, ("notes",))


def notes(file):
    with closing(sqlite3.connect(file)) as db:
        return [text for (text,) in db.execute("SELECT text FROM notes")]


@pytest.fixture
def unnumbered(tmp_path):
    with closing(sqlite3.connect(tmp_path / "notes.db")) as db:
        db.executescript("CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')")
    return tmp_path / "notes.db"


def test_a_file_is_backed_up_and_migrated_once(unnumbered, tmp_path):
    both = migrations(tmp_path / "with space %", *STEPS)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: both.upgrade_file(unnumbered, settings()), range(3)))
    (backup,) = both.backups(settings())
    assert (notes(unnumbered), notes(backup)) == (["KEPT"], ["kept"])
    assert backup.stat().st_mode & 0o077 == 0
    with pytest.raises(riskops.RiskopsError, match=r"revision 0002.*Upgrade riskops"):
        migrations(tmp_path / "older", STEPS[0]).upgrade_file(unnumbered, settings())


def test_a_new_file_needs_no_backup(tmp_path):
    both = migrations(tmp_path / "both", *STEPS)
    both.upgrade_file(tmp_path / "new.db", settings())
    assert notes(tmp_path / "new.db") == both.backups(settings()) == []


def test_a_failed_revision_changes_nothing(unnumbered, tmp_path):
    with pytest.raises(sqlite3.Error):
        migrations(tmp_path / "bad", *STEPS, "NOT SQL").upgrade_file(unnumbered, settings())
    assert notes(unnumbered) == ["kept"]
    migrations(tmp_path / "good", *STEPS).upgrade_file(unnumbered, settings())
    assert notes(unnumbered) == ["KEPT"]


def test_a_server_keeps_a_copy_of_the_tables(postgres, tmp_path):
    engine = sa.create_engine(postgres.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE notes AS SELECT 'kept' AS text")
        migrations(tmp_path / "both", *STEPS).upgrade(connection, settings())
        (copy,) = (t for t in sa.inspect(connection).get_table_names() if t.startswith("notes_"))
        found = [connection.scalar(sa.text(f"TABLE {table}")) for table in ("notes", copy)]
    assert found == ["KEPT", "kept"]
