"""The reader's memory, and its time through a collector. store.py runs this in a network namespace."""

import contextlib
import sys
from pathlib import Path

from collector import number_in, prepare_site, start_collector
from common import FIRST_JOB, QUERY, duration, median_seconds, row, scratch_dir, shell
from store import FULLEST_SECONDS, fill, peak_mib

MOST_MIB = 100
SMALL_JOBS = 500


def memory_row(what: str, large: str, small: str) -> None:
    many, few = (peak_mib(f"prlimit --as={4 << 30} {QUERY} {words}") for words in (large, small))
    row(what, f"{many:.0f} MiB", f"{few:.0f} MiB", f"{many / few:.1f}x", f"{MOST_MIB} MiB", many < MOST_MIB)


def system_calls(command: str) -> int:
    return int(shell(f"strace -qq {command} 2>&1 >/dev/null | wc -l"))


@contextlib.contextmanager
def collector_on(store: str):
    with scratch_dir() as work, contextlib.ExitStack() as stack:
        prepare_site(work, stack, Path(store))
        yield start_collector(stack)


def measure(large: str, small: str) -> None:
    with collector_on(large) as pid:
        for words in ("--json --series", "--html", "--csv --series", "--plot"):
            memory_row(f"Memory of {words} for 1,000 nodes, against 100, with --db", *(f"--db {path} {words} {FIRST_JOB}" for path in (large, small)))
            mib = peak_mib(f"prlimit --as={4 << 30} {QUERY} {words} {FIRST_JOB}")
            row("The same through the collector", f"{mib:.0f} MiB", target=f"{MOST_MIB} MiB", is_met=mib < MOST_MIB)
        row("The collector's peak meanwhile", f"{number_in(pid, 'status', 'VmHWM') / 1024:.0f} MiB")
    fill(f"{large}-list", SMALL_JOBS, 1, 4, FULLEST_SECONDS)
    with collector_on(f"{large}-list"):
        memory_row(f"Memory of --json --series for {SMALL_JOBS} jobs, against one", "--json --series -a -S now-1days", f"--json --series {FIRST_JOB}")
        commands = f"{QUERY} {FIRST_JOB}", f"{QUERY} --version"
        times = median_seconds(*commands, runs=201)
        row("One job's report through the collector, against --version",
            *(f"{duration(seconds)}, {system_calls(command)} system calls" for seconds, command in zip(times, commands)), f"{times[0] / times[1]:.1f}x")


if __name__ == "__main__":
    measure(*sys.argv[1:])
