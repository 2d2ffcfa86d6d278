"""The store's size, and the reader's speed on large stores and large jobs. All is native."""

import sqlite3
import subprocess
import sys
from pathlib import Path

from common import FIRST_JOB, QUERY, TOOLS, duration, median_seconds, ratio_row, row, scratch_dir, shell

SEED_JOBS = 1000
OF_ANOTHER_RELEASE = "UPDATE upgrades SET derivation = 0"
SECONDS_BETWEEN_SEEDS = 8640  # 10,000 jobs a day
FULLEST_SECONDS = 7170 * 256  # 21 days: the series of the node and of its cores are then both full

# The columns of --totals user, without cutting runs at the edges of the period.
IS_OOM = "(state = 'OUT_OF_MEMORY' OR ifnull(oom_kills, 0) > 0 OR first_oom_time NOT NULL)"
BARE_TOTALS = f"""SELECT max(user), count(*), sum(cpu_allocated_seconds) / 3600,
    1 - sum(cpu_measured_seconds) / sum(cpu_allocated_seconds), sum(cpu_seconds) / sum(cpu_measured_seconds),
    sum(cpu_unused_seconds) / 3600 AS unused, sum(gpu_allocated_seconds) / 3600,
    1 - sum(gpu_measured_seconds) / sum(gpu_allocated_seconds), sum(gpu_unused_seconds) / 3600,
    sum(gpu_measured_seconds * gpu_sm_activity) / sum(CASE WHEN gpu_sm_activity NOT NULL THEN gpu_measured_seconds END),
    sum(elapsed_seconds * memory_allocated_bytes) / 3600, sum(memory_unused_byte_seconds) / 3600,
    sum(cpu_waiting_seconds) / 3600,
    count(CASE WHEN state IN ('FAILED', 'NODE_FAIL', 'BOOT_FAIL') AND NOT {IS_OOM} THEN 1 END),
    count(CASE WHEN state = 'TIMEOUT' AND NOT {IS_OOM} THEN 1 END), count(CASE WHEN {IS_OOM} THEN 1 END),
    total(CASE WHEN state IN ('FAILED', 'NODE_FAIL', 'BOOT_FAIL', 'TIMEOUT') OR {IS_OOM} THEN cpu_allocated_seconds END) / 3600
    FROM jobs WHERE end_time >= 1000000000 GROUP BY uid ORDER BY unused DESC"""


def fill(path: str, jobs: int, nodes: int, cpus: int, seconds: int, steps: int = 1) -> None:
    shell(f"{TOOLS}/fill {path} {jobs} {nodes} {cpus} 0 {seconds} {steps}")


def with_job_id(message: bytes, field: int, job_id: int) -> bytes:
    """Of two values of one field, protobuf takes the last. This spells the number in five bytes."""
    return message + bytes((field << 3, job_id & 127 | 128, job_id >> 7 & 127 | 128, job_id >> 14 & 127 | 128,
                            job_id >> 21 & 127 | 128, job_id >> 28))


def make_history(path: str, jobs: int, for_upgrade: bool = False) -> None:
    """Jobs 1 and up, oldest first: copies of a few, in the tables that lists and reports read.

    For an upgrade, the rows must follow from the messages. So the times stay as they are, and the nodes and
    steps are copied too. The store then lacks two columns, as if an older release had written it.
    """
    fill(f"{path}.seed", SEED_JOBS, 1, 1, 20)
    fill(path, 0, 1, 1, 20)
    db = sqlite3.connect(path, isolation_level=None)
    db.create_function("with_job_id", 3, with_job_id)
    if for_upgrade:
        db.executescript(f"ALTER TABLE jobs DROP gpu_count; ALTER TABLE nodes DROP step_count; {OF_ANOTHER_RELEASE}")
    db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000;"
                     f"ATTACH '{path}.seed' AS seed; BEGIN")
    copies = jobs // SEED_JOBS
    job_id = f"job_id - {FIRST_JOB - 1} + :copy * {SEED_JOBS}"
    for table in ("jobs", "records", "reports", "starts") + (("nodes", "steps_data") if for_upgrade else ()):
        age = 0 if for_upgrade else f"(({copies - 1} - :copy) * {SECONDS_BETWEEN_SEEDS})"
        changed = {"run": f"run + :copy * {SEED_JOBS}", "job_id": job_id, "report": f"report + :copy * {2 * SEED_JOBS}"}
        if for_upgrade:
            changed["message"] = f"with_job_id(message, {1 if table == 'records' else 3}, {job_id})"
        columns = [f'"{name}" - {age}' if name.endswith("time") else changed.get(name, f'"{name}"')
                   for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]
        db.executemany(f"INSERT INTO main.{table} SELECT {', '.join(columns)} FROM seed.{table}",
                       ({"copy": copy} for copy in range(copies)))
    db.commit()
    db.executescript("DETACH seed; PRAGMA journal_mode = WAL")
    db.close()


def add_running_jobs(path: str, seed: str) -> None:
    """The seed's jobs once more, as if they had not ended."""
    db = sqlite3.connect(path)
    db.execute(f"ATTACH '{seed}' AS seed")
    for table in ("jobs", "nodes", "reports"):
        changed = {"run": "run + 1e8", "report": "report + 1e8", "job_id": "job_id + 1e8", "state": "'RUNNING'", "end_time": "NULL",
                   "message": "with_job_id(message, 3, job_id + 100000000)"}
        db.create_function("with_job_id", 3, with_job_id)
        columns = [changed.get(name, f'"{name}"') for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]
        db.execute(f"INSERT INTO main.{table} SELECT {', '.join(columns)} FROM seed.{table}"
                   + (" WHERE length(message) > 100" if table == "reports" else ""))
    db.commit()
    db.close()


def peak_mib(command: str) -> float:
    return int(shell(f"/usr/bin/time -f %M {command} 2>&1 >/dev/null")) / 1024


def queries() -> None:
    with scratch_dir() as work:
        small, middle, huge = (f"{work}/{jobs}.db" for jobs in (10**5, 10**6, 10**7))
        make_history(small, 10**5)
        make_history(middle, 10**6)
        totals = f"{QUERY} --totals user -S 2001-09-10 --db"
        ratio_row("Totals by user over 1 million jobs, against bare SQL",
                  *median_seconds(f"{totals} {middle}", f'sqlite3 -readonly {middle} "{BARE_TOTALS}"', runs=3), 1.2)
        many, few = peak_mib(f"{totals} {middle}"), peak_mib(f"{totals} {small}")
        row("Their memory, against 100,000 jobs", f"{many:.1f} MiB", f"{few:.1f} MiB", f"{many / few:.2f}x", "constant", many < 1.2 * few)
        make_history(huge, 10**7)
        for what, words in (("One job", "77777"), ("One user's last week", "-u 20007 -S now-7days")):
            ratio_row(f"{what} in 10 million jobs, against 100,000",
                      *median_seconds(f"{QUERY} --db {huge} {words}", f"{QUERY} --db {small} {words}", runs=51), 1.5)
        fill(f"{work}/none.db", 0, 1, 1, 20)
        for path in (huge, f"{work}/none.db"):
            add_running_jobs(path, f"{small}.seed")
        ratio_row(f"--prometheus -a for {SEED_JOBS:,} running jobs beside 10 million that have ended, against none",
                  *median_seconds(*(f"{QUERY} --db {path} --prometheus -a" for path in (huge, f"{work}/none.db"))), 1.5)


def extremes() -> None:
    with scratch_dir() as work:
        def write(name: str, words: str) -> list[float]:
            return [float(line) for line in shell(f"{TOOLS}/writes {work}/{name} {words}").split()]

        running, between, suspended = (write(state, state)[0] for state in ("running", "between", "suspended"))
        for what, seconds in (("between steps", between), ("suspended", suspended)):
            ratio_row(f"A delivery for a job of 4,000 nodes that is {what}, against one that runs", seconds, running, 2)
        ratio_row("One more run of a scrontab id after 10,000, against an ordinary job", *write("many", "scrontab 10000"), 1.5)
        for kind in ("scrontab", "requeued"):
            for runs in (2880, 720):
                write(f"{kind}{runs}", f"{kind} {runs}")
            ratio_row(f"--rollup over 2,880 runs of one id ({kind}), against 720",
                      *median_seconds(*(f"{QUERY} --db {work}/{kind}{runs} --rollup 1" for runs in (2880, 720))), 5)


def size_of(path: str, condition: str = "1") -> int:
    return int(shell(f"sqlite3 {path} \"SELECT sum(pgsize) FROM dbstat WHERE {condition}\""))


def sizes() -> None:
    with scratch_dir() as work:
        fill(f"{work}/empty", 0, 1, 1, 1)
        empty = size_of(f"{work}/empty")
        for what, jobs, cpus, seconds, steps, most_kib in (
            ("A 64-core node of a long job with one step", 16, 64, FULLEST_SECONDS, 1, 200),
            ("The same with 1,000 steps", 16, 64, FULLEST_SECONDS, 1000, 200),
            ("A one-minute job on one core", 2000, 1, 60, 1, 4),
            ("A one-hour job on 16 cores", 200, 16, 3600, 1, 25),
        ):
            path = f"{work}/{jobs}-{steps}"
            fill(path, jobs, 1, cpus, seconds, steps)
            kib = (size_of(path) - empty) / jobs / 1024
            row(what, f"{kib:.3g} KiB", target=f"{most_kib} KiB", is_met=kib <= most_kib)
        size = size_of(path, "name = 'samples_data'") / int(shell(f"sqlite3 {path} 'SELECT count(*) FROM samples'"))
        row("A sample row, with its share of its page", f"{size:.0f} B", target="120 B", is_met=size <= 120)


def large() -> None:
    with scratch_dir() as work:
        for nodes in (100, 1000):
            fill(f"{work}/{nodes}", 1, nodes, 64, FULLEST_SECONDS)
        for what, option in (("report", ""), ("page", "--html")):
            many, few = median_seconds(*(f"{QUERY} --db {work}/{nodes} {option} {FIRST_JOB}" for nodes in (1000, 100)), runs=5)
            row(f"The {what} of 1,000 nodes, against 100", duration(many), duration(few), f"{many / few:.1f}x", "10x", many <= 10 * few)
        many, few = (len(shell(f"{QUERY} --db {work}/{nodes} --html {FIRST_JOB}")) / 1e6 for nodes in (1000, 100))
        row("That page's size", f"{many:.1f} MB", f"{few:.1f} MB", f"{many / few:.1f}x", "10x", many <= 10 * few)
        reader = Path(__file__).with_name("reader.py")
        subprocess.run(["unshare", "--net", sys.executable, "-B", reader, f"{work}/1000", f"{work}/100"], check=True)


def measure_upgrade(what: str, path: str, runs: int, most_seconds: int) -> None:
    shell(f"sync {path}")
    opening, longest, seconds, done, log_bytes = map(float, shell(f"{TOOLS}/upgrade {path} {most_seconds}").split())
    row(f"{what}: opening, and the longest turn", f"{duration(opening)}, {duration(longest)}")
    row("Its runs a second, and its largest log", f"{runs * done / seconds:.3g}, {log_bytes / 2**20:.0f} MiB")


def upgrade() -> None:
    with scratch_dir() as work:
        for what, jobs, nodes, cpus, seconds in (("1,000 one-hour jobs on 16 cores", 1000, 1, 16, 3600),
                                                 ("A two-hour job on 1,000 nodes", 1, 1000, 64, 7170)):
            fill(f"{work}/{nodes}", jobs, nodes, cpus, seconds)
            shell(f"sqlite3 {work}/{nodes} '{OF_ANOTHER_RELEASE}'")
            measure_upgrade(f"{what}, of which no row changes", f"{work}/{nodes}", jobs, 600)
        make_history(f"{work}/huge", 10**7, for_upgrade=True)
        measure_upgrade("10 million short jobs that gain two columns", f"{work}/huge", 10**7, 60)
        shell(f"sqlite3 {work}/huge '{OF_ANOTHER_RELEASE}'")
        measure_upgrade("The same once more, so that no row changes", f"{work}/huge", 10**7, 20)
