"""Accounts. MLflow holds the passwords; the ledger holds the roles."""

import re

import sqlalchemy as sa

from riskops.core.errors import RefusedError, RiskopsError
from riskops.registry.database import RegistryDatabase, database_url
from riskops.registry.mlflow.tables import USERS
from riskops.registry.state import User
from riskops.registry.storage import Storage

ADMIN = "admin"
MIN_PASSWORD_LENGTH = 12
WRONG_PASSWORD = (
    "The registry did not accept the user name and password. "
    "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD to your account's."
)


def accounts_database(storage: Storage) -> RegistryDatabase:
    uri = storage.settings.accounts_uri
    return RegistryDatabase(database_url(uri)) if uri else storage.database


def local_user(storage: Storage) -> User:
    """Who is using the store without a server."""
    from werkzeug.security import check_password_hash

    if not (offered := storage.settings.credentials) or not storage.state().roles:
        return User(storage.settings.asserted_user, signed_in=False)
    query = sa.select(USERS.c.password_hash).where(USERS.c.username == offered[0])
    with accounts_database(storage).transaction() as connection:
        stored = connection.scalar(query)
    if not (stored and check_password_hash(stored, offered[1])):
        raise RefusedError(WRONG_PASSWORD)
    return User(offered[0], signed_in=True)


def check_account(name: str, password: str | None) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.@-]{0,63}", name):
        raise RiskopsError(
            "A user name holds up to 64 small letters, digits, `.`, `_`, `-` and `@`, and starts "
            "with a letter or digit."
        )
    # Clients disagree on how to send anything but ASCII in a sign-in header.
    if password is not None and not re.fullmatch(rf"[ -~]{{{MIN_PASSWORD_LENGTH},200}}", password):
        raise RiskopsError(f"A password holds {MIN_PASSWORD_LENGTH} to 200 ASCII characters.")


def set_password(storage: Storage, name: str, password: str | None) -> None:
    """None deletes the account."""
    from riskops.registry.mlflow.users import write_password

    lock = storage.settings.private_folder() / "accounts.lock"
    write_password(accounts_database(storage).uri, lock, name, password)
