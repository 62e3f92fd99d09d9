"""A real PostgreSQL server for tests."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from riskops.core.processes import free_port


def postgres_program(name):
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    program = shutil.which(name, path=os.pathsep.join(folders))
    assert program, "Install PostgreSQL to run this test."
    return program


@contextmanager
def postgres_server():
    """Yields the URI of the database `postgres`, on loopback."""
    control = postgres_program("pg_ctl")
    user, port = "nobody" if os.getuid() == 0 else None, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            command = [control, "--silent", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        pg_ctl("initdb", "-o", "--no-sync --auth=trust --username=test --encoding=UTF8 --locale=C")
        pg_ctl("start", "-l", f"{folder}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://test@127.0.0.1:{port}/postgres"
        finally:
            pg_ctl("stop", "--mode=immediate")
