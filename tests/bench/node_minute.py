"""Runs in the guest, with arguments NODE TASKS SCRIPT for each job. Prints, as JSON, what each job's node spent in
the job's second minute, and how many system calls it made in the third. Counting slows them, so the two are apart."""

import ctypes
import json
import os
import struct
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MINUTE = 60
CPU_CLOCK_OF_PROCESS = 2
PERF_EVENT_OPEN = 298  # on x86-64
TRACING = Path("/sys/kernel/tracing")

# It has the address space of a real program, and runs every second. Its arguments are the bytes that it then writes, and grows by.
TASK = """open NULL, "+<", "/dev/null"; sysread NULL, $room, 64 << 20; $bytes = "x" x $ARGV[0]; $0 = "task of $ENV{SLURM_JOB_ID}";
syswrite(NULL, $bytes), $grown .= "x" x $ARGV[1] while sleep 1"""


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def step_threads(job: str, name: str) -> list[Path]:
    return [thread for pid in output("pgrep", "-f", rf"^slurmstepd: \[{job}\.").split()
            for thread in Path("/proc", pid, "task").iterdir() if (thread / "comm").read_text().strip() == name]


def nanoseconds_used(threads: dict[str, list[Path]], agents: list[str]) -> Counter[str]:
    """A process's clock also has its threads that have ended."""
    used = {name: sum(int((thread / "schedstat").read_text().split()[0]) for thread in some) for name, some in threads.items()}
    used["agent"] = sum(time.clock_gettime_ns(~int(pid) << 3 | CPU_CLOCK_OF_PROCESS) for pid in agents)
    return Counter(used)


def open_counter(thread: Path) -> int:
    """Of the system calls of that thread, and of those that it starts. The numbers are in perf_event_open(2)."""
    tracepoint, size, inherit = 2, 64, 2
    event = int((TRACING / "events/raw_syscalls/sys_enter/id").read_text())
    attributes = struct.pack("IIQ24xQ16x", tracepoint, size, event, inherit)
    counter = ctypes.CDLL(None).syscall(PERF_EVENT_OPEN, attributes, int(thread.name), -1, -1, 0)
    if counter < 0:
        sys.exit(f"cannot count the calls of {thread}")
    return counter


def count_calls(threads: dict[str, list[Path]], agents: list[str]) -> dict[str, int]:
    threads = {**threads, "agent": [thread for pid in agents for thread in Path("/proc", pid, "task").iterdir()]}
    counters = {name: [open_counter(thread) for thread in some] for name, some in threads.items()}
    time.sleep(MINUTE)
    return {name: sum(struct.unpack("Q", os.read(counter, 8))[0] for counter in some) for name, some in counters.items()}


def submit(node: str, tasks: str, script: str) -> tuple[str, str, float]:
    job = output("sbatch", "--parsable", "-w", node, "--mem=0", "-o/dev/null", "--wrap", script.replace("TASK", "perl task.pl")).strip()
    while int(output("pgrep", "-cfx", f"task of {job}")) < int(tasks):
        time.sleep(2)
    return node, job, time.monotonic()


def watch(started: tuple[str, str, float]) -> dict[str, dict[str, int]]:
    node, job, start = started
    threads = {"sampler": step_threads(job, "jobeff"), "slurm": step_threads(job, "acctg")}
    agents = output("agent-pids", node).split()
    time.sleep(max(start + MINUTE - time.monotonic(), 0))
    before = nanoseconds_used(threads, agents)
    time.sleep(MINUTE)
    used = nanoseconds_used(threads, agents) - before
    time.sleep(max(last_start + 2 * MINUTE + 2 - time.monotonic(), 0))
    return {"ns": used, "calls": count_calls(threads, agents)}


if not TRACING.is_mount():
    subprocess.run(["mount", "-t", "tracefs", "none", TRACING], check=True)
Path("task.pl").write_text(TASK)
jobs = [submit(*sys.argv[i:i + 3]) for i in range(1, len(sys.argv), 3)]
last_start = jobs[-1][2]
with ThreadPoolExecutor(len(jobs)) as pool:
    print(json.dumps(list(pool.map(watch, jobs))))
