# SPDX-License-Identifier: GPL-2.0-or-later
"""Asks jobeff-query, which is all that jobeff-notify knows of jobs."""

import json
import os
import subprocess
import sys
import time
from typing import Any, Dict, List, Set, Tuple

from problems import BAD_SETTINGS, UNREACHABLE, Stop
from settings import Rule

Item = Dict[str, Any]
Period = Tuple[float, float]

JOB_COLUMNS = ("JobID,JobIDRaw,array_job_id,Attempt,Cluster,User,UID,JobName,State,Elapsed,NodeList,NCPUS,CPUEff,"
               "CoresNow,GPUs,GPUsNow,Idle,GPUIdle")

# The collector itself gives up after five minutes.
PATIENCE_SECONDS = 330


def conditions_of(rule: Rule) -> List[str]:
    """CoresNow is known only from fresh readings of all of a job's nodes, so no rule acts without them."""
    chosen = ["-s", "RUNNING", "--where", "CoresNow>=0"] if rule.jobs == "running" else ["--where", "End>1d"]
    return [*chosen, "--where", rule.where]


def ended_and(rule: Rule) -> List[str]:
    """A digest leaves out running jobs, whose needs are not known yet."""
    return ["--where", "End!=-", "--where", rule.where]


def period_words(period: Period) -> List[str]:
    since, until = (time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(edge)) for edge in period)
    return ["-S", since, "-E", until]


class Reader:
    def __init__(self, program: str, options: List[str]) -> None:
        self.command = [program, *options, "--json"]
        self.warnings: Set[str] = set()

    def ask(self, key: str, rule: Rule, words: List[str]) -> List[Item]:
        # One run serves one cluster, whatever the caller's shell has chosen.
        environment = {name: value for name, value in os.environ.items() if name != "SLURM_CLUSTERS"}
        try:
            done = subprocess.run([word.encode(errors="surrogateescape") for word in self.command + words],
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                  env=environment, timeout=PATIENCE_SECONDS)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise Stop(UNREACHABLE, f"cannot ask jobeff-query: {error}") from None
        said = [line for line in done.stderr.decode(errors="replace").splitlines() if not line.startswith("Try '")]
        if done.returncode == 1:
            return []
        if done.returncode != 0:
            raise Stop(BAD_SETTINGS if done.returncode == 2 else UNREACHABLE,
                       f"rule {rule.name}: {said[-1] if said else f'jobeff-query ended with status {done.returncode}'}")
        for warning in set(said) - self.warnings:
            print(warning, file=sys.stderr)
        self.warnings.update(said)
        items: List[Item] = json.loads(done.stdout.decode())[key]
        return items

    def jobs(self, rule: Rule) -> List[Item]:
        return self.ask("jobs", rule, ["-a", "-o", JOB_COLUMNS, "--sort", "-GPUs,-NCPUS,JobID", *conditions_of(rule)])

    def job_now(self, rule: Rule, job: Item) -> List[Item]:
        """All of its JSON, or nothing if the rule no longer applies to it."""
        same = f"JobIDRaw={job['job_id']},UID={job['uid']}"
        return self.ask("jobs", rule, [str(job["job_id"]), "--where", same, *conditions_of(rule)])[:1]

    def totals(self, rule: Rule, period: Period, columns: str) -> List[Item]:
        having = ["--having", rule.having] if rule.having else []
        return self.ask("totals", rule, ["--totals", "user", "-a", "-o", f"User,Runs,{columns}", "--sort", columns,
                                         *period_words(period), *ended_and(rule), *having])

    def groups(self, rule: Rule, period: Period, user: str, only_matching: bool) -> List[Item]:
        chosen = ended_and(rule) if only_matching else []
        return self.ask("groups", rule, ["--rollup", f"--user={user}", *period_words(period), *chosen])
