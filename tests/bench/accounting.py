"""jobeff-query through the collector, against seff and sacct on slurmdbd with MariaDB, in the guest."""

import statistics
import sys

import store
from common import cluster, duration, guest, row, scratch_dir

JOBS = 10000
# On 22.05, since the slurmdbd of 24.11 dies with the MariaDB library of its own Debian suite.
PACKAGES = "slurmdbd slurm-wlm-mysql-plugin mariadb-server libslurm-perl libslurmdb-perl"
COLUMNS = "JobID,JobName,User,State,Elapsed,NCPUS,TotalCPU,ReqMem,MaxRSS"

START_ACCOUNTING = """
install -d -o mysql /run/mysqld
setsid mariadbd --user=mysql --innodb-buffer-pool-size=512M >/var/log/mariadb.log 2>&1 </dev/null &
await 'mariadb -e "" 2>/dev/null'
mariadb -e "CREATE USER slurm@localhost IDENTIFIED BY 'bench'; GRANT ALL ON slurm_acct_db.* TO slurm@localhost"
slurm-service stop
slurm-service configure AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=ctl
printf '%s\\n' DbdHost=ctl SlurmUser=slurm StorageType=accounting_storage/mysql StorageUser=slurm StoragePass=bench \\
    LogFile=/var/log/slurm/slurmdbd.log PidFile=/run/slurmctld/slurmdbd.pid MessageTimeout=300 |
    install -o slurm -m 600 /dev/stdin /etc/slurm/slurmdbd.conf
slurmdbd </dev/null >/dev/null 2>&1
await 'ss -Hltn | grep -q :6819'
install -o slurm -m 600 history.db /var/lib/jobeff/jobeff.db
rm -f /var/lib/jobeff/jobeff.db-*
sed -i '1i FirstJobId=20000' /etc/slurm/slurm.conf
slurm-service start
install /usr/src/slurm/contribs/seff/seff /usr/local/bin/seff
"""


def sql(statement: str) -> str:
    return guest(f"mariadb -N slurm_acct_db <<'END'\n{statement}\nEND")


def copy_job(job: int) -> None:
    """Gives slurmdbd as many jobs as the store has, each with a batch step and one from srun."""
    index = sql(f"SELECT job_db_inx FROM test_job_table WHERE id_job = {job}").strip()
    for table in ("test_job_table", "test_step_table"):
        shifts = {"job_db_inx": "1000 + seq", "id_job": "seq"}
        columns = [shifts.get(line.split()[0], f"`{line.split()[0]}`") for line in sql(f"SHOW COLUMNS FROM {table}").splitlines()]
        sql(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table}, seq_1_to_{JOBS} WHERE job_db_inx = {index}")


def compare(what: str, ours: str, theirs: str, runs: int) -> None:
    moments = guest(f"for i in $(seq {runs + 1}); do echo $EPOCHREALTIME; {ours} >ours; echo $EPOCHREALTIME; {theirs} >theirs; done; echo $EPOCHREALTIME").split()
    times = [float(b) - float(a) for a, b in zip(moments, moments[1:])][2:]
    fast, slow = statistics.median(times[0::2]), statistics.median(times[1::2])
    row(what, duration(fast), duration(slow), f"{slow / fast:.1f}x faster", "5x faster", slow >= 5 * fast)


def run() -> None:
    with scratch_dir() as work, cluster("22.05", "v1", PACKAGES):
        store.make_history(f"{work}/db", JOBS)
        with open(f"{work}/db", "rb") as history:
            guest("cat >history.db", stdin=history)
        guest(START_ACCOUNTING)
        job = int(guest("sbatch --parsable --wait -n2 -o /dev/null --wrap 'srun work hold 50 spin 3'"))
        guest(f"await-job {job} 1; await 'seff {job} | grep -q COMPLETED'")
        print(guest(f"seff {job} 2>/dev/null; jobeff-query --seff {job}"), file=sys.stderr)
        copy_job(job)
        compare("One job, against seff", f"jobeff-query {job}", f"seff {job} 2>/dev/null", 15)
        compare("10,000 jobs, against sacct", f"jobeff-query -a -S now-7days -o {COLUMNS},CPUEff,MemEff",
                f"sacct -a -S now-7days -o {COLUMNS}", 3)
        lines = guest("grep -c COMPLETED ours theirs").split()
        assert lines == [f"ours:{JOBS + 1}", f"theirs:{3 * (JOBS + 1)}"], lines
