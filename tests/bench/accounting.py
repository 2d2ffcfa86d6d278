"""jobeff-query through the collector, against seff and sacct on slurmdbd with MariaDB, in the guest."""

import statistics
import sys

import store
from common import cluster, duration, guest, row, scratch_dir, shell

JOBS = 10000
SEFF_PACKAGES = "libslurm-perl,libslurmdb-perl"
COLUMNS = "JobID,JobName,User,State,Elapsed,NCPUS,TotalCPU,ReqMem,MaxRSS"

START_ACCOUNTING = """
start-accounting
sed -i '1i FirstJobId=20000' /etc/slurm/slurm.conf
slurm-service stop
install -o slurm -m 600 history.db /var/lib/jobeff/jobeff.db
rm -f /var/lib/jobeff/jobeff.db-*
slurm-service start
install /usr/src/slurm/contribs/seff/seff /usr/local/bin/seff
"""


def install_perl_modules(work: str) -> None:
    """Those that seff needs, which no test does."""
    shell(f"mmdebstrap --quiet --variant=extract --include={SEFF_PACKAGES} trixie {work}/perl")
    shell(f"cd {work}/perl && tar -cf ../perl.tar usr/lib/*/perl/*.*.*/Slurm* usr/lib/*/perl/*.*.*/auto/Slurm*")
    with open(f"{work}/perl.tar", "rb") as modules:
        guest("tar -C / --keep-directory-symlink -xf -", stdin=modules)


def sql(statement: str) -> str:
    return guest(f"mariadb -N slurm_acct_db <<'END'\n{statement}\nEND")


def copy_job(job: int) -> None:
    """Gives slurmdbd as many jobs as the store has, each with a batch step and one from srun."""
    index = sql(f"SELECT job_db_inx FROM test_job_table WHERE id_job = {job}").strip()
    for table in ("test_job_table", "test_step_table"):
        shifts = {"job_db_inx": "1000 + seq", "id_job": "seq"}
        columns = [shifts.get(line.split()[0], f"`{line.split()[0]}`") for line in sql(f"SHOW COLUMNS FROM {table}").splitlines()]
        sql(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table}, seq_1_to_{JOBS} WHERE job_db_inx = {index}")


def compare(what: str, ours: str, theirs: str, runs: int, target: int = 0) -> None:
    moments = guest(f"for i in $(seq {runs + 1}); do echo $EPOCHREALTIME; {ours} >ours; echo $EPOCHREALTIME; {theirs} >theirs; done; echo $EPOCHREALTIME").split()
    times = [float(b) - float(a) for a, b in zip(moments, moments[1:])][2:]
    fast, slow = statistics.median(times[0::2]), statistics.median(times[1::2])
    row(what, duration(fast), duration(slow), f"{slow / fast:.1f}x faster", f"{target}x faster" if target else "", slow >= target * fast)


def run() -> None:
    with scratch_dir() as work, cluster("24.11+site", "v2"):
        install_perl_modules(work)
        store.make_history(f"{work}/db", JOBS)
        with open(f"{work}/db", "rb") as history:
            guest("cat >history.db", stdin=history)
        guest(START_ACCOUNTING)
        job = int(guest("sbatch --parsable --wait -n2 -o /dev/null --wrap 'srun work hold 50 spin 3'"))
        guest(f"await-job {job} 1; await 'seff {job} | grep -q COMPLETED'")
        print(guest(f"seff {job} 2>/dev/null; jobeff-query --seff {job}"), file=sys.stderr)
        copy_job(job)
        one_job = f"jobeff-query {job}", f"seff {job} 2>/dev/null"
        compare("One job, against seff, at fixed addresses", *one_job, 15)
        guest("sysctl -q kernel.randomize_va_space=2")
        compare("The same with random addresses", *one_job, 15, 8)
        compare("A program that does nothing, against seff", "/bin/true", one_job[1], 15)
        ours, theirs = (int(guest(f"strace -f -qq -o calls {command} >/dev/null; wc -l <calls")) for command in one_job)
        row("The system calls for one job, against seff", f"{ours:,}", f"{theirs:,}", f"{theirs / ours:.1f}x fewer")
        compare("10,000 jobs, against sacct", f"jobeff-query -a -S now-7days -o {COLUMNS},CPUEff,MemEff",
                f"sacct -a -S now-7days -o {COLUMNS}", 3, 5)
        lines = guest("grep -c COMPLETED ours theirs").split()
        assert lines == [f"ours:{JOBS + 1}", f"theirs:{3 * (JOBS + 1)}"], lines
