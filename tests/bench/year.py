"""The questions of support staff, on a simulated year of a large cluster. All is native, in a network
namespace that has only loopback."""

import calendar
import contextlib
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from collector import prepare_site, start_collector
from common import QUERY, duration, median_seconds, row, scratch_dir
from store import fill, peak_mib

RUNNING = 40000
NODES = 1000
ADVISED = 5000
DAY = 86400
KEYS = "user account group partition qos name node program module day week month account,month".split()

# Each of a to e is a number from 0 to 999. Of the jobs, 70% take under 10 minutes, 25% up to 4 hours, and 5% up
# to 3 days. One in 20 has several nodes.
DRAWN = """
WITH RECURSIVE up (n) AS (SELECT :first UNION ALL SELECT n + 1 FROM up LIMIT :count),
dice AS (SELECT n, abs(random() % 1000) AS a, abs(random() % 1000) AS b, abs(random() % 1000) AS c,
    abs(random() % 1000) AS d, abs(random() % 1000) AS e FROM up LIMIT -1)
SELECT *, :since + (n - :first) * :span / :count AS ended, 20000 + a * a / 2000 AS owner,
    20 + b * CASE WHEN c < 700 THEN 6 WHEN c < 950 THEN 144 ELSE 2592 END / 10 AS length,
    CASE WHEN d < 950 THEN 1 ELSE 2 + d % 7 END AS width, 1 << (d % 6) AS cores, e % 10 = 0 AS gpus,
    (1 + e) / 1000.0 AS busy FROM dice LIMIT -1"""

JOB = {
    "run": "n", "job_id": "n", "uid": "owner", "user": "'u' || owner", "gid": "owner % 60",
    "group": "'g' || (owner % 60)", "account": "'project' || (owner % 40)", "partition": "'p' || (d % 6)",
    "qos": "'q' || (a % 3)", "name": "'job_' || owner || '_' || (c / 50)", "program": "'program' || ((owner + c / 50) % 200)",
    "modules": "'site/1:gcc/13:openmpi/5:zlib/1.3:hdf5/1.14:fftw/3.3:ucx/1.16:hwloc/2:app' || ((owner + c / 50) % 200)",
    "state": "CASE b % 25 WHEN 0 THEN 'FAILED' WHEN 1 THEN 'TIMEOUT' WHEN 2 THEN 'OUT_OF_MEMORY' ELSE 'COMPLETED' END",
    "submit_time": "ended - length - 60", "start_time": "ended - length", "end_time": "ended",
    "last_reading_time": "ended", "elapsed_seconds": "length", "time_limit_seconds": "3 * length",
    "node_list": f"'node' || ((a * 7 + e) % {NODES})", "nodes_held": "width", "cpus": "width * cores",
    "cpu_allocated_seconds": "width * cores * length", "cpu_measured_seconds": "width * cores * length",
    "cpu_seconds": "width * cores * length * busy", "cpu_unused_seconds": "width * cores * length * (1 - busy)",
    "cpu_efficiency": "busy", "gpu_count": "width * gpus", "gpu_allocated_seconds": "width * gpus * length",
    "gpu_measured_seconds": "width * gpus * length", "gpu_unused_seconds": "nullif(width * gpus * length / 2, 0)",
    "memory_allocated_bytes": "width * cores * 4e9", "memory_unused_byte_seconds": "width * cores * length * 2e9",
}
RUNNING_JOB = JOB | {
    "state": "'RUNNING'", "user": "NULL", "group": "NULL", "submit_time": "NULL", "end_time": "NULL", "complete": "0",
    "recent_cpu_cores": "busy * cores", "recent_memory_bytes": "cores * 2e9", "idle_seconds": "length * (e < 20)",
    "recent_expiry_time": f"ended + {DAY}",
}
NODE = {name: f"jobs.{name} / nodes_held" for name in (
    "cpus", "cpu_allocated_seconds", "cpu_measured_seconds", "cpu_seconds", "cpu_unused_seconds", "gpu_allocated_seconds",
    "gpu_measured_seconds", "gpu_unused_seconds", "memory_allocated_bytes", "memory_unused_byte_seconds")
} | {"run": "jobs.run", "name": f"'node' || ((substr(node_list, 5) + place) % {NODES})", "cpu_taken_seconds": "0"}


def copy_seed(db: sqlite3.Connection, table: str, changed: dict[str, str], source: str, **values: int) -> None:
    """Each row is the seed's, with those columns changed."""
    columns = [changed.get(name, f'template."{name}"') for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]
    db.execute(f"INSERT INTO main.{table} SELECT {', '.join(columns)} FROM {source} CROSS JOIN seed.{table} AS template", values)


def add_series(db: sqlite3.Connection, since: int, until: int) -> None:
    """Totals read the series only of runs that pass a midnight, so only those of the month get one."""
    db.execute(f"""INSERT INTO reports (run, node, job_id, uid, ledger, revision, start_ms, message)
        SELECT run, nodes.name, job_id, uid, random(), 1, 0, x'' FROM jobs JOIN nodes USING (run)
        WHERE end_time >= {since} AND start_time < {until} AND start_time / {DAY} != end_time / {DAY}""")
    db.execute("""INSERT INTO samples_data (report, time, seconds, cpu_cores, cpu_user_cores, memory_bytes, cache_bytes,
            virtual_bytes, memory_average_bytes, node_free_bytes, read_bytes_per_second, written_bytes_per_second)
        SELECT report, start_time + place * step, step, 9000, 9000, 1e10, 1e10, 1e10, 1e10, 1e10, 1e7, 1e7
        FROM (SELECT report, start_time, elapsed_seconds, max(10, CAST(elapsed_seconds / 540 AS INTEGER)) AS step
            FROM reports CROSS JOIN jobs USING (run)) CROSS JOIN places ON place < elapsed_seconds / step""")


def make_year(path: str, jobs: int, month: tuple[int, int]) -> None:
    """The rows that lists and totals read, without the messages behind them. The year ends now."""
    now = int(time.time())
    fill(f"{path}.seed", 1, 1, 1, 20)
    fill(path, 0, 1, 1, 20)
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(f"""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;
        ATTACH '{path}.seed' AS seed; BEGIN; CREATE TEMP TABLE places (place INTEGER PRIMARY KEY);
        WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT 720) INSERT INTO places SELECT n FROM up""")
    copy_seed(db, "jobs", JOB, f"({DRAWN})", first=1, count=jobs, since=now - 365 * DAY, span=365 * DAY)
    copy_seed(db, "jobs", RUNNING_JOB, f"({DRAWN})", first=jobs + 1, count=RUNNING, since=now, span=0)
    copy_seed(db, "nodes", NODE, "jobs CROSS JOIN places ON place < nodes_held")
    db.execute(f"INSERT INTO long_runs SELECT run, start_time, end_time FROM jobs WHERE end_time - start_time > {DAY}")
    add_series(db, *month)
    db.commit()
    db.executescript("DETACH seed; PRAGMA journal_mode = WAL")
    db.close()


def first_whole_month() -> tuple[int, int]:
    today = time.gmtime()
    starts = [divmod(12 * (today.tm_year - 1) + today.tm_mon + later, 12) for later in (0, 1)]
    since, until = (calendar.timegm((year, month + 1, 1, 0, 0, 0)) for year, month in starts)
    return since, until


def measure(work: str, stack: contextlib.ExitStack) -> None:
    """Times are through the collector. Memory is that of --db, where the store and the reader are one process."""
    month = first_whole_month()
    period = "-S {} -E {}".format(*(time.strftime("%F", time.gmtime(edge)) for edge in month))
    query = f"env TZ=UTC {QUERY}"
    make_year(f"{work}/small", 10**6, month)
    make_year(f"{work}/large", 10**7, month)
    prepare_site(work, stack, Path(work, "large"))
    start_collector(stack)
    for what, words in ([(f"{RUNNING:,} running jobs by idle time", "-a -s R --sort -Idle"),
                         ("The first 20 of those", "-a -s R --sort -Idle --limit 20")]
                        + [(f"A month's totals by {key}", f"--totals {key} {period}") for key in KEYS]
                        + [("A month's report", f"--totals account --html {period}"),
                           ("A month's sick nodes", f"--sick-nodes {period}")]):
        seconds, = median_seconds(f"{query} {words}", runs=1 if period in words else 9)
        large, small = (peak_mib(f"{query} --db {work}/{size} {words}") for size in ("large", "small"))
        row(f"{what}, in 10 million; its memory against 1 million", f"{duration(seconds)}, {large:.0f} MiB", f"{small:.0f} MiB")
    fill(f"{work}/whole", ADVISED, 1, 16, 600)
    seconds, = median_seconds(f"{query} --db {work}/whole --totals user --where Advice!=idle", runs=3)
    row("Jobs of 16 cores whose advice is worked out", f"{ADVISED / seconds:,.0f} a second")


def run() -> None:
    subprocess.run(["unshare", "--net", sys.executable, "-B", __file__], check=True)


if __name__ == "__main__":
    with scratch_dir() as folder, contextlib.ExitStack() as resources:
        measure(folder, resources)
