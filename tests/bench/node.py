"""What jobeff costs a node and slurmctld, in the guest. Its CPUs may be emulated, and then only
the ratios mean anything."""

import datetime
import re
import statistics
import sys
from collections import defaultdict

from common import cluster, duration, guest, ratio_row, row

TICKS = 30
STEPS = 20
JOBS = 20
PLUGINS = "/usr/lib/x86_64-linux-gnu/slurm-wlm"
EVERY_SECOND = "--jobeff-interval=1 --acctg-freq=task=1"


def reconfigure(*lines: str, plugstack: str = "optional spank_jobeff.so") -> None:
    guest(f"slurm-service configure {' '.join(lines)}; echo {plugstack} >/etc/slurm/plugstack.conf; "
          "install -m 666 /dev/null /run/stopwatch; slurm-service restart")


def start_sleepers(command: str, tasks: int) -> None:
    guest(f"{command} >/dev/null 2>&1 </dev/null & await '[ $(pgrep -cfx \"/usr/bin/sleep 999\") = {tasks} ]'; sleep 12")


def end_jobs() -> None:
    guest("scancel --me; await '[ -z \"$(squeue -h)\" ]'")


def seconds_for_a_tick(command: str, tasks: int) -> dict[str, float]:
    """Of each kind of thread, summed over the slurmstepds. The agents' whole time counts as the sampler's."""
    agents = "import sys, time; print('agents/comm:jobeff\\nagents/schedstat:%d' % sum(time.clock_gettime_ns(~int(pid) << 3 | 2) for pid in sys.argv[1:]))"
    threads = ("for pid in $(pgrep ^slurmstepd); do grep -H . /proc/$pid/task/*/{comm,schedstat}; done; "
               f'python3 -c "{agents}" $(agent-pids n1); cat /proc/uptime')
    start_sleepers(command, tasks)
    used: dict[str, float] = defaultdict(float)
    before, after = guest(f"{threads}; echo ---; sleep {TICKS}; {threads}").split("---")
    for sign, text in ((-1, before), (1, after)):
        names = dict(re.findall(r"(\S+)/comm:(.*)", text))
        for thread, ns in re.findall(r"(\S+)/schedstat:(\d+)", text):
            used[names[thread]] += sign * int(ns) / 1e9
    end_jobs()
    ticks = float(after.split()[-2]) - float(before.split()[-2])
    return {name: seconds / ticks for name, seconds in used.items()}


def sampler() -> None:
    for slurm, cgroup in (("24.11", "v2"), ("22.05", "v1")):
        with cluster(slurm, cgroup):
            reconfigure("cgroup.conf:ConstrainCores=yes", "'NodeName=DEFAULT CPUs=4 RealMemory=2000'")
            for tasks in (1, 32):
                tick = seconds_for_a_tick(f"srun -w n1 -O -n{tasks} {EVERY_SECOND} /usr/bin/sleep 999", tasks)
                ratio_row(f"{cgroup}: a tick with {tasks} task{'s' * (tasks > 1)}, against Slurm's poll", tick["jobeff"], tick["acctg"], 0.5)
            ours, bare, cold = guest("sbatch -Q --wait -o reads.out --wrap reads; cat reads.out").split()[:3]
            ratio_row(f"{cgroup}: CPU and memory alone, against bare reads", int(ours) / 1e9, int(bare) / 1e9, 2)
            row(f"{cgroup}: waking after a second for those bare reads", "", duration(int(cold) / 1e9))
            script = "for i in $(seq 32); do srun --overlap -n1 /usr/bin/sleep 999 & done; wait"
            steps = seconds_for_a_tick(f"sbatch -w n1 --mem=1900 --jobeff-interval=1 -o /dev/null --wrap '{script}'", 32)
            ratio_row(f"{cgroup}: 32 steps, against one of 32 tasks", steps["jobeff"], tick["jobeff"], 3)
            reconfigure()
            for what, launcher in (("a batch job", ""), ("one with a step of 8 tasks", "srun -O -n8")):
                without, charged = (int(guest(f"jobeff-switch {way}; job-charge '{launcher}'")) for way in ("off", "on"))
                row(f"{cgroup}: memory charged to {what}", f"{charged} KiB", f"{without} KiB", f"{charged - without:+} KiB", "256 KiB",
                    charged - without < 256)


def take_times() -> dict[str, list[float]]:
    times = defaultdict(list)
    for line in guest("cat /run/stopwatch; : >/run/stopwatch").splitlines():
        times[line.split()[0]].append(int(line.split()[1]) / 1e9)
    return times


def seconds_in_hooks() -> float:
    """For one step or job: the median of each hook, times how often it is called for one."""
    times = take_times()
    count = len(times["slurm_spank_task_init"])
    in_turn = {name: [sum(taken[len(taken) * i // count:len(taken) * (i + 1) // count]) for i in range(count)] for name, taken in times.items()}
    medians = {name: statistics.median(sums) for name, sums in in_turn.items()}
    print({name.removeprefix("slurm_spank_"): duration(seconds) for name, seconds in medians.items()}, file=sys.stderr)
    return sum(seconds for name, seconds in medians.items() if name != "loading")


def time_steps(node: str) -> float:
    script = (f"srun -N1 -n1 -w {node} true; : >/run/stopwatch; for i in $(seq {STEPS}); do date +%s.%N; srun -N1 -n1 -w {node} true; done; "
              "cp /run/stopwatch times")
    starts = guest(f"JOBEFF_SUMMARY=off sbatch -Q --wait -N2 -o steps.out --wrap '{script}'; "
                   "await '[ -z \"$(squeue -h)\" ]'; cp times /run/stopwatch; cat steps.out").split()
    return statistics.median(float(b) - float(a) for a, b in zip(starts, starts[1:]))


def time_jobs() -> float:
    """From slurmctld's allocation to its note of the end, which leaves out the epilog."""
    guest(f": >/var/log/slurm/slurmctld.log; sbatch -Q --array=1-{JOBS} -w n1 --exclusive --wrap true; sleep 5; await '[ -z \"$(squeue -h)\" ]'")
    moments = defaultdict(list)
    for stamp, job in re.findall(r"\[(\S+)\] .*(?:Allocate|Started|_job_complete:) JobId=(\S+) (?:NodeList|in|done)", guest("cat /var/log/slurm/slurmctld.log")):
        moments[job].append(datetime.datetime.fromisoformat(stamp))
    return statistics.median((end - start).total_seconds() for start, end in moments.values())


def hooks() -> None:
    cases = (("an empty step", 0.05, lambda: time_steps("n1")), ("an empty step on another node", 0.05, lambda: time_steps("n2")),
             ("an empty job, with the epilog", 0.15, time_jobs))
    with cluster("24.11", "v2"):
        guest(f"cp /opt/cluster/*_stopwatch.so {PLUGINS}")
        reconfigure("JobCompType=jobcomp/none", plugstack="")
        without = [measure() for _, _, measure in cases]
        reconfigure(plugstack="required spank_stopwatch.so")
        for (what, most, measure), baseline in zip(cases, without):
            take_times()
            whole = measure()
            ours = seconds_in_hooks()
            row(f"Hooks for {what}", duration(ours), duration(baseline), f"{ours / baseline:.1%}", f"{most:.0%}", ours / baseline <= most)
            row("The whole time of that", duration(whole), duration(baseline), f"{whole / baseline:.2f}x")
        reconfigure("JobCompType=jobcomp/none", plugstack="required spank_stopwatch.so")
        guest(": >/etc/jobeff.yaml")
        time_jobs()
        ours = seconds_in_hooks()
        row("Those hooks where there is no collector", duration(ours), duration(without[-1]), f"{ours / without[-1]:.1%}")
        reconfigure("JobCompType=jobcomp/stopwatch", "JobCompLoc=/var/log/slurm/jobs.txt")
        time_jobs()
        time_jobs()
        times = take_times()
        ratio_row("A record under slurmctld's lock, against filetxt", statistics.median(times["jobeff"]), statistics.median(times["filetxt"]), 2)
