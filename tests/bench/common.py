"""Running things, timing them, and printing the table's rows."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CACHE = Path(os.environ["CACHE_DIR"])
NATIVE = CACHE / "native"
QUERY = NATIVE / "bin/jobeff-query"
TOOLS = NATIVE / "build/tests/bench"
CLUSTER = Path(os.environ["CLUSTER_DIR"]) / "cluster"
FIRST_JOB = 5000001


def shell(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def scratch_dir():
    return tempfile.TemporaryDirectory(dir=CACHE)


def median_seconds(*commands: str, runs: int = 15) -> list[float]:
    """The commands take turns, after a first round that fills the caches."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs + 1):
        for command, taken in zip(commands, times):
            start = time.perf_counter()
            subprocess.run(f"exec {command}", shell=True, check=True, stdout=subprocess.DEVNULL)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


@contextlib.contextmanager
def cluster(slurm: str, cgroup: str):
    os.environ["JOBEFF_CLUSTER"] = "bench"
    try:
        subprocess.run([CLUSTER, "up", slurm, cgroup], check=True, stdin=subprocess.DEVNULL)
        yield
    finally:
        subprocess.run([CLUSTER, "down"], check=True)


def guest(command: str, stdin=subprocess.DEVNULL) -> str:
    return subprocess.run([CLUSTER, "run", "root", f"set -e; cd /var/tmp; {command}"], check=True, stdin=stdin,
                          stdout=subprocess.PIPE, text=True).stdout


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def row(what: str, ours: str, baseline: str = "", result: str = "", target: str = "", is_met: bool = True) -> None:
    print(f"| {what} | {ours} | {baseline} | {result} | {target}{'' if is_met else ': **missed**'} |", flush=True)


def ratio_row(what: str, ours: float, baseline: float, most: float) -> None:
    row(what, duration(ours), duration(baseline), f"{ours / baseline:.2f}x", f"{most}x", ours / baseline <= most)
