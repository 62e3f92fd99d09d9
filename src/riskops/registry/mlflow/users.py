"""Passwords, in the store of MLflow's sign-in."""

from pathlib import Path

from filelock import FileLock
from mlflow.server.auth.sqlalchemy_store import SqlAlchemyStore


def write_password(uri: str, lock: Path, name: str, password: str | None) -> None:
    """None deletes the account."""
    store = SqlAlchemyStore()
    with FileLock(lock):
        store.init_db(uri)
    try:
        if not store.has_user(name):
            if password:
                store.create_user(name, password)
        elif password:
            store.update_user(name, password)
        else:
            store.delete_user(name)
    finally:
        store.engine.dispose()
