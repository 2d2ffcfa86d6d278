"""The store's size, and the reader's speed on large stores and large jobs. All is native."""

import sqlite3

from common import FIRST_JOB, QUERY, TOOLS, duration, median_seconds, ratio_row, row, scratch_dir, shell

SEED_JOBS = 1000
SECONDS_BETWEEN_SEEDS = 8640  # 10,000 jobs a day
FULLEST_SECONDS = 7170 * 256  # 21 days: the series of the node and of its cores are then both full

BARE_TOTALS = """SELECT max(user), count(*), sum(cpu_allocated_seconds) / 3600,
    1 - sum(cpu_measured_seconds) / sum(cpu_allocated_seconds), sum(cpu_seconds) / sum(cpu_measured_seconds),
    sum(cpu_unused_seconds) / 3600 AS unused, sum(gpu_allocated_seconds) / 3600,
    1 - sum(gpu_measured_seconds) / sum(gpu_allocated_seconds), sum(gpu_unused_seconds) / 3600,
    sum(elapsed_seconds * memory_allocated_bytes) / 3600, sum(memory_unused_byte_seconds) / 3600
    FROM jobs WHERE end_time >= 1000000000 GROUP BY uid ORDER BY unused DESC"""


def fill(path: str, jobs: int, nodes: int, cpus: int, seconds: int, steps: int = 1) -> None:
    shell(f"{TOOLS}/fill {path} {jobs} {nodes} {cpus} 0 {seconds} {steps}")


def make_history(path: str, jobs: int) -> None:
    """Jobs 1 and up, oldest first: copies of a few, in the tables that lists and reports read."""
    fill(f"{path}.seed", SEED_JOBS, 1, 1, 20)
    fill(path, 0, 1, 1, 20)
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000;"
                     f"ATTACH '{path}.seed' AS seed; BEGIN")
    copies = jobs // SEED_JOBS
    for table in ("jobs", "records", "reports"):
        age = f"(({copies - 1} - :copy) * {SECONDS_BETWEEN_SEEDS})"
        shifts = {"run": f"+ :copy * {SEED_JOBS}", "job_id": f"- {FIRST_JOB - 1} + :copy * {SEED_JOBS}", "report": "* NULL"}
        columns = [f'"{name}" ' + (f"- {age}" if name.endswith("_time") else shifts.get(name, ""))
                   for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]
        db.executemany(f"INSERT INTO main.{table} SELECT {', '.join(columns)} FROM seed.{table}",
                       ({"copy": copy} for copy in range(copies)))
    db.commit()
    db.executescript("DETACH seed; PRAGMA journal_mode = WAL")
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
                  *median_seconds(f"{totals} {middle}", f"sqlite3 -readonly {middle} '{BARE_TOTALS}'", runs=3), 1.2)
        many, few = peak_mib(f"{totals} {middle}"), peak_mib(f"{totals} {small}")
        row("Their memory, against 100,000 jobs", f"{many:.1f} MiB", f"{few:.1f} MiB", f"{many / few:.2f}x", "constant", many < 1.2 * few)
        make_history(huge, 10**7)
        for what, words in (("One job", "77777"), ("One user's last week", "-u 20007 -S now-7days")):
            ratio_row(f"{what} in 10 million jobs, against 100,000",
                      *median_seconds(f"{QUERY} --db {huge} {words}", f"{QUERY} --db {small} {words}", runs=51), 1.5)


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
            ("A one-hour job on 16 cores", 200, 16, 3600, 1, None),
        ):
            path = f"{work}/{jobs}-{steps}"
            fill(path, jobs, 1, cpus, seconds, steps)
            kib = (size_of(path) - empty) / jobs / 1024
            row(what, f"{kib:.3g} KiB", target=f"{most_kib} KiB" if most_kib else "", is_met=kib <= (most_kib or kib))
        size = size_of(path, "name = 'samples_data'") / int(shell(f"sqlite3 {path} 'SELECT count(*) FROM samples'"))
        row("A sample row, with its share of its page", f"{size:.0f} B", target="120 B", is_met=size <= 120)


def large() -> None:
    with scratch_dir() as work:
        for nodes in (100, 1000):
            fill(f"{work}/{nodes}", 1, nodes, 64, 7170)
        for what, option in (("report", ""), ("page", "--html")):
            many, few = median_seconds(*(f"{QUERY} --db {work}/{nodes} {option} {FIRST_JOB}" for nodes in (1000, 100)), runs=5)
            row(f"The {what} of 1,000 nodes, against 100", duration(many), duration(few), f"{many / few:.1f}x", "10x", many <= 10 * few)
        many, few = (len(shell(f"{QUERY} --db {work}/{nodes} --html {FIRST_JOB}")) / 1e6 for nodes in (1000, 100))
        row("That page's size", f"{many:.1f} MB", f"{few:.1f} MB", f"{many / few:.1f}x", "10x", many <= 10 * few)
