"""One real collector on one CPU, under the load of load.c, with real MUNGE. All is native, in a
network namespace that has only loopback."""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from common import CACHE, NATIVE, QUERY, TOOLS, duration, row, scratch_dir, shell

STORE = NATIVE / "var/lib/jobeff/jobeff.db"
COLLECTOR = NATIVE / "libexec/jobeff/jobeff-collector"
MUNGE_OPT_SOCKET = 8


def wait_for(condition) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the collector's benchmark did not start")
        time.sleep(0.05)


def start_munged(stack: contextlib.ExitStack, work: str, name: str, niceness: int) -> str:
    """Returns a slurm.conf that names its socket."""
    files = [f"--{kind}-file={work}/{name}.{kind}" for kind in ("pid", "log", "seed")]
    munged = stack.enter_context(subprocess.Popen(
        ["nice", f"-{niceness}", CACHE / "servers/usr/sbin/munged", "--foreground", "--force", f"--key-file={work}/key",
         f"--socket={work}/{name}", *files], stderr=subprocess.DEVNULL))
    stack.callback(munged.terminate)
    wait_for(Path(work, name).exists)
    Path(work, f"{name}.conf").write_text(f"SlurmUser=root\nAuthInfo=socket={work}/{name}\nSlurmctldLogFile={NATIVE}/log\n")
    return f"{work}/{name}.conf"


def time_munge(socket: str, times: list[float], stop: threading.Event) -> None:
    """Encodes and decodes an empty credential, as each of slurmctld's calls needs."""
    munge, libc = ctypes.CDLL("libmunge.so.2"), ctypes.CDLL(None)
    munge.munge_ctx_create.restype = ctypes.c_void_p
    context, credential = ctypes.c_void_p(munge.munge_ctx_create()), ctypes.c_void_p()
    while not stop.wait(0.02):
        munge.munge_ctx_set(context, MUNGE_OPT_SOCKET, socket.encode())
        start = time.perf_counter()
        assert munge.munge_encode(ctypes.byref(credential), context, None, 0) == 0
        assert munge.munge_decode(credential, context, None, None, None, None) == 0
        times.append(time.perf_counter() - start)
        libc.free(credential)


def time_queries(times: list[float], stop: threading.Event) -> None:
    while not stop.wait(1):
        start = time.perf_counter()
        status = subprocess.run([QUERY, "1"], stdout=subprocess.DEVNULL).returncode
        times.append(time.perf_counter() - start if status == 0 else float("inf"))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def number_in(pid: int, file: str, key: str) -> int:
    return int(shell(f"awk '/^{key}:/ {{ print $2 }}' /proc/{pid}/{file}"))


def watch(work: str, pid: int, phase) -> dict:
    stop, munge_times, query_times = threading.Event(), [], []
    probes = [threading.Thread(target=time_munge, args=(f"{work}/controller", munge_times, stop)),
              threading.Thread(target=time_queries, args=(query_times, stop))]
    start, cpu = time.monotonic(), cpu_seconds(pid)
    written, calls = number_in(pid, "io", "write_bytes"), number_in(pid, "io", "syscw")
    for probe in probes:
        probe.start()
    try:
        seen = phase() or {}
    finally:
        stop.set()
    seconds = time.monotonic() - start
    for probe in probes:
        probe.join()
    return {**seen, "seconds": seconds, "cpu": (cpu_seconds(pid) - cpu) / seconds, "slowest_query": max(query_times),
            "written": (number_in(pid, "io", "write_bytes") - written) / seconds,
            "write_calls": (number_in(pid, "io", "syscw") - calls) / seconds,
            "munge": statistics.median(munge_times), "munge_99": statistics.quantiles(munge_times, n=100)[-1]}


def report_steady(idle: dict, steady: dict) -> None:
    """The ages of running jobs' figures are those of their deliveries only if the list has all that was delivered."""
    start = time.perf_counter()
    listed = shell(f"{QUERY} -a -s R --csv -n -o TotalCPU --sort -Idle").split()
    seconds = time.perf_counter() - start
    is_fresh = abs(sum(map(float, listed)) - steady["running_cpu_seconds"]) < len(listed) / 100
    keeps_up = steady["seconds"] < 122 and steady["failures"] == 0
    row("Collector at 10,000 nodes: share of one CPU", f"{steady['cpu']:.0%}", target="50%", is_met=keeps_up and steady["cpu"] <= 0.5)
    row("The age of running jobs' figures, at most", duration(steady["delivery_ms"] / 1000) if is_fresh else "the list lags",
        target="30 s", is_met=is_fresh and steady["delivery_ms"] <= 30000)
    row("The list of all running jobs by idle time", duration(seconds))
    row("Its longest delivery", duration(steady["longest_wait_ms"] / 1000))
    row("Its writes to disk", f"{steady['written'] / 2**20:.1f} MiB/s", target="4 MiB/s", is_met=steady["written"] <= 4 * 2**20)
    row("Those for each report, and their system calls",
        f"{steady['written'] * steady['seconds'] / steady['reports'] / 1024:.1f} KiB, {steady['write_calls'] * steady['seconds'] / steady['reports']:.1f}")
    row("The journal's growth", f"{steady['journal'] / steady['seconds'] / 2**20:.1f} MiB/s")
    for what, key in (("median", "munge"), ("99th percentile", "munge_99")):
        row(f"MUNGE's latency at 10,000 nodes, against none: {what}", duration(steady[key]), duration(idle[key]), f"{steady[key] / idle[key]:.2f}x")


def report_rest(steady: dict, flat_out: dict, catching_up: dict, peak_mib: float, seconds_stored: float) -> None:
    ended = int(shell(f"sqlite3 {STORE} 'SELECT count(*) FROM jobs WHERE complete'"))
    is_whole = (ended, seconds_stored) == (catching_up["jobs_ended"], catching_up["seconds_read"])
    most, usual = (phase["reports"] / phase["seconds"] for phase in (flat_out, steady))
    row("Its peak memory, in any phase", f"{peak_mib:.0f} MiB", target="200 MiB", is_met=peak_mib < 200)
    row("The most that it holds", f"{most:,.0f} reports/s", f"{usual:,.0f}/s at 10,000 nodes", f"{most / usual:.1f}x")
    row("Catching up after a kill and 10 minutes, and killed again", duration(catching_up["seconds"]),
        result="nothing lost" if is_whole else f"stored {ended} and {seconds_stored} of {catching_up}",
        target="600 s", is_met=is_whole and catching_up["seconds"] < 600)
    row("The slowest query meanwhile", duration(catching_up["slowest_query"]), target="answered", is_met=catching_up["slowest_query"] < 30)


def journal_bytes() -> int:
    return sum(file.stat().st_size for file in STORE.parent.glob("*-running.*"))


def kill_collector(pid: int) -> float:
    """Its parent goes first, or it would start another. Returns its peak memory in MiB."""
    peak_mib = number_in(pid, "status", "VmHWM") / 1024
    for victim in (number_in(pid, "status", "PPid"), pid):
        os.kill(victim, signal.SIGKILL)
    wait_for(lambda: not shell("ss -Hltn"))
    return peak_mib


def prepare_site(work: str, stack: contextlib.ExitStack, store: Path) -> None:
    shell(f"ip link set lo up; umask 077; head -c 128 /dev/urandom >{work}/key; mkdir -p {NATIVE}/etc")
    (NATIVE / "etc/jobeff.yaml").write_text(f"collector: 127.0.0.1\nstore: {store}\n")
    os.environ["SLURM_CONF"] = start_munged(stack, work, "controller", 0)


def start_collector(stack: contextlib.ExitStack, *launcher: str) -> int:
    """Returns its process id. It ends when its pipe closes."""
    stack.enter_context(subprocess.Popen([*launcher, COLLECTOR], stdin=subprocess.PIPE))
    wait_for(lambda: shell("ss -Hltn"))
    return int(shell(f"pgrep -nf ^{COLLECTOR}"))


def measure(work: str, stack: contextlib.ExitStack) -> None:
    shutil.rmtree(STORE.parent, ignore_errors=True)
    STORE.parent.mkdir(parents=True)
    stack.callback(shutil.rmtree, STORE.parent)
    own_cpu, *other_cpus = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, other_cpus)
    prepare_site(work, stack, STORE)
    load = stack.enter_context(subprocess.Popen([TOOLS / "load", STORE, start_munged(stack, work, "nodes", 10)],
                                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
    stack.callback(load.terminate)
    load.stdout.readline()

    def next_phase() -> dict:
        load.stdin.write(b"\n")
        return json.loads(load.stdout.readline())

    pid = start_collector(stack, "taskset", "-c", str(own_cpu))
    idle = watch(work, pid, lambda: time.sleep(5))
    next_phase()
    journal = journal_bytes()
    steady = watch(work, pid, next_phase)
    report_steady(idle, steady | {"journal": journal_bytes() - journal})
    flat_out = watch(work, pid, next_phase)
    peak_mib = kill_collector(pid)
    next_phase()
    pid = start_collector(stack, "taskset", "-c", str(own_cpu))
    catching_up = watch(work, pid, next_phase)
    wait_for(lambda: not any((STORE.parent / "spool").iterdir()))
    peak_mib = max(peak_mib, kill_collector(pid))
    report_rest(steady, flat_out, catching_up, peak_mib, next_phase()["seconds_stored"])


def run() -> None:
    subprocess.run(["unshare", "--net", sys.executable, "-B", __file__], check=True)


if __name__ == "__main__":
    with scratch_dir() as folder, contextlib.ExitStack() as resources:
        measure(folder, resources)
