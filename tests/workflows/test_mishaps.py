"""A full disk, or two commands at once, loses nothing that was stored."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import patients, run, write_spec

import riskops


def run_without_room(room, *arguments):
    """No file can grow past `room` bytes, which fails a write much as a full disk does."""
    script = f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
from riskops.cli import main
main()"""
    command = [sys.executable, "-B", "-c", script, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "Error: " in result.stderr
    assert "Traceback" not in result.stderr, result.stderr


@pytest.mark.slow
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    spec, out = write_spec(tmp_path, "", patients()), tmp_path / "risks.csv"
    riskops.train(spec)
    out.write_text("yesterday's risks")
    run_without_room(40_000, "predict", "test/1", tmp_path / "rows.csv", "--out", out)
    for room in (100, 70_000):
        run_without_room(room, "train", spec)
    monkeypatch.setenv("RISKOPS_USER", "reviewer")
    run_without_room(100, "approve", "test/1")
    assert out.read_text() == "yesterday's risks"
    assert not list(tmp_path.glob(".*"))
    assert riskops.models().version.tolist() == [1]
    assert not riskops.audit().faults
    assert riskops.approve("test/1").number == 1


def test_two_trainings_at_once_in_a_new_store(tmp_path):
    spec = write_spec(tmp_path, "", patients(400))
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(run, ["train"] * 2, [spec] * 2))
    assert [result.returncode for result in results] == [0, 0], [r.stderr for r in results]
    assert sorted(riskops.models().version) == [1, 2]
    assert not riskops.audit().faults
