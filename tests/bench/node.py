"""What jobeff costs a node and slurmctld, in the guest. Its CPUs may be emulated, and then only
the ratios mean anything."""

import datetime
import json
import re
import shlex
import statistics
from collections import defaultdict
from pathlib import Path

from common import cluster, duration, guest, ratio_row, row

STEPS = 40
ROUNDS = 3
IN_A_ROUND = 8
LOOP_SECONDS = 30
PLUGINS = "/usr/lib/x86_64-linux-gnu/slurm-wlm"

# Each has a node and so an agent to itself. Those that are slow to launch come first.
JOBS = (("32 steps of one task", "n1", 32, "for i in $(seq 32); do srun --overlap -n1 TASK & done; wait", 1),
        ("128 tasks", "n2", 128, "srun -O -n128 TASK", 0.3),
        ("16 tasks", "n4", 16, "srun -O -n16 TASK", 0.3),
        ("16 tasks that keep writing", "n5", 16, "srun -O -n16 TASK 100000", 0.3),
        ("16 tasks that keep taking page faults", "n7", 16, "srun -O -n16 TASK 0 2048", 0.3),
        ("one task", "n6", 1, "TASK", 1))


def reconfigure(*lines: str) -> None:
    guest(f"slurm-service configure {' '.join(lines)}; slurm-service restart")


def set_other_cpus(online: int) -> None:
    """An emulated CPU also counts the time in which it waits for the emulator's other CPUs."""
    guest(f"echo {online} | tee /sys/devices/system/cpu/cpu[1-9]*/online")


def minutes(cgroup: str) -> None:
    set_other_cpus(0)
    reconfigure("cgroup.conf:ConstrainCores=yes", "'NodeName=DEFAULT CPUs=1 RealMemory=2000'",
                "'NodeName=n2 NodeHostname=ctl Port=6822\\nNodeName=n[4-7] NodeHostname=ctl Port=[6824-6827]'",
                "'PartitionName=main Nodes=ALL Default=YES'")
    guest("slurm-service restart n4 n5 n6 n7")
    with open(Path(__file__).with_name("node_minute.py")) as script:
        results = guest("python3 - " + shlex.join(str(word) for job in JOBS for word in job[1:4]), script)
    for (what, _, _, _, most), result in zip(JOBS, json.loads(results)):
        ns, calls = result["ns"], result["calls"]
        ratio_row(f"{cgroup}: a minute with {what}, against jobacct_gather/cgroup", (ns["sampler"] + ns["agent"]) / 1e9, ns["slurm"] / 1e9, most)
        row("The samplers' part of that", duration(ns["sampler"] / 1e9))
        ours = calls["sampler"] + calls["agent"]
        row("Its system calls", str(ours), str(calls["slurm"]), f"{ours / calls['slurm']:.2f}x")
    guest("scancel --me; await '[ -z \"$(squeue -h)\" ]'; slurm-service stop n4 n5 n6 n7")
    set_other_cpus(1)


def charged_memory(cgroup: str) -> None:
    reconfigure()
    for what, launcher in (("a batch job", ""), ("one with a step of 8 tasks", "srun -O -n8")):
        without, charged = (int(guest(f"jobeff-switch {way}; job-charge '{launcher}'")) for way in ("off", "on"))
        row(f"{cgroup}: memory charged to {what}", f"{charged} KiB", f"{without} KiB", f"{charged - without:+} KiB", "256 KiB",
            charged - without < 256)


def sampler() -> None:
    for slurm, cgroup in (("24.11", "v2"), ("22.05", "v1")):
        with cluster(slurm, cgroup):
            minutes(cgroup)
            charged_memory(cgroup)


def lockstep() -> None:
    """Both ranks share the one CPU with jobeff, so all that it takes is the loop's loss. A run has a delivery, and a scan at
    every tick. The agent's clocks would run on after a job, so slurmd is restarted for each."""
    set_other_cpus(0)
    mpirun = "env -u SLURM_JOBID mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 -n 2"
    rates, losses = defaultdict(list), defaultdict(list)
    for way in ("off", "on", "on", "off") * 2:
        rate, cpu = guest(f"jobeff-switch {way}; slurm-service restart n1; "
                          f"JOBEFF_SUMMARY=off sbatch -Q --wait -w n1 -n2 -o loop.out --wrap '{mpirun} lockstep {LOOP_SECONDS}'; "
                          "await '[ -z \"$(squeue -h)\" ]'; tail -n1 loop.out").split()
        rates[way].append(float(rate))
        losses[way].append(100 * (1 - float(cpu)))
    ours, without = (f"{statistics.mean(rates[way]):.0f} ± {statistics.stdev(rates[way]):.0f}" for way in ("on", "off"))
    slowing = statistics.mean(rates["off"]) - statistics.mean(rates["on"])
    row("Rounds of MPI_Allreduce in a second", ours, without, f"{1 - slowing / statistics.mean(rates['off']):.3f}x", "within the noise",
        slowing <= statistics.stdev(rates["off"]))
    row("The CPU's time that the ranks did not get", *(f"{statistics.mean(losses[way]):.2f} ± {statistics.stdev(losses[way]):.2f}%" for way in ("on", "off")))


def mpi() -> None:
    with cluster("24.11+programs", "v2"):
        lockstep()


def time_steps(node: str) -> dict[str, list[float]]:
    """In one job, steps with the plugin and without take turns."""
    step = f"jobeff-switch $way; start=$EPOCHREALTIME; srun -N1 -n1 -w {node} true; echo $way $start $EPOCHREALTIME"
    script = f"#!/bin/bash\nfor i in $(seq {STEPS}); do for way in off on; do {step}; done; done"
    times = defaultdict(list)
    for line in guest(f"echo {shlex.quote(script)} | JOBEFF_SUMMARY=off sbatch -Q --wait -N2 -o steps.out; cat steps.out").splitlines():
        way, start, end = line.split()
        times[way].append(float(end) - float(start))
    return times


def run_jobs(variables: str = "") -> list[float]:
    """From slurmctld's allocation to its note of the end, which leaves out the epilog."""
    log = guest(f": >/var/log/slurm/slurmctld.log; {variables} sbatch -Q --array=1-{IN_A_ROUND} -w n1 --exclusive --wrap true; "
                f"until [ $(grep -c '_job_complete:.*done' /var/log/slurm/slurmctld.log) = {IN_A_ROUND} ]; do sleep 3; done; "
                "await '[ -z \"$(squeue -h)\" ]'; cat /var/log/slurm/slurmctld.log")
    moments = defaultdict(list)
    for stamp, job in re.findall(r"\[(\S+)\] .*(?:Allocate|Started|_job_complete:) JobId=(\S+) (?:NodeList|in|done)", log):
        moments[job].append(datetime.datetime.fromisoformat(stamp))
    return [(end - start).total_seconds() for start, end in moments.values()]


def time_jobs() -> dict[str, list[float]]:
    times = defaultdict(list)
    for _ in range(ROUNDS):
        reconfigure("JobCompType=jobcomp/none")
        guest("jobeff-switch off")
        times["off"] += run_jobs()
        reconfigure()
        times["on"] += run_jobs()
        times["no summary"] += run_jobs("JOBEFF_SUMMARY=off")
        guest(": >/etc/jobeff.yaml")
        times["no collector"] += run_jobs("JOBEFF_SUMMARY=off")
    return times


def launches() -> None:
    for what, node in (("An empty step", "n1"), ("An empty step on another node", "n2")):
        times = time_steps(node)
        ratio_row(f"{what}, against one without jobeff", statistics.median(times["on"]), statistics.median(times["off"]), 1.05)
    jobs = {way: statistics.median(taken) for way, taken in time_jobs().items()}
    ratio_row("An empty job, against one without jobeff", jobs["on"], jobs["off"], 1.08)
    for what, way in (("The same without its summary", "no summary"), ("And without a collector", "no collector")):
        row(what, duration(jobs[way]), duration(jobs["off"]), f"{jobs[way] / jobs['off']:.2f}x")


def record() -> None:
    guest(f"cp /opt/cluster/jobcomp_stopwatch.so {PLUGINS}; install -m 666 /dev/null /run/stopwatch")
    reconfigure("JobCompType=jobcomp/stopwatch", "JobCompLoc=/var/log/slurm/jobs.txt")
    for _ in range(ROUNDS):
        run_jobs()
    times = defaultdict(list)
    for line in guest("cat /run/stopwatch").splitlines():
        times[line.split()[0]].append(int(line.split()[1]) / 1e9)
    ratio_row("A record under slurmctld's lock, against filetxt", statistics.median(times["jobeff"]), statistics.median(times["filetxt"]), 2)


def hooks() -> None:
    with cluster("24.11", "v2"):
        launches()
        record()
