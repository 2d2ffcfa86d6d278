# SPDX-License-Identifier: GPL-2.0-or-later
"""Notices about single jobs: those that run now, or have just ended."""

from functools import partial
from typing import Dict, List, NamedTuple

import words
from letters import Letter, Part
from memory import Deed, Memory
from reader import Item
from settings import Rule

JOBS_LISTED = 15
IDLE_SECONDS_MIN = 20


class Match(NamedTuple):
    rule: Rule
    user: str
    jobs: List[Item]


def matches_of(rule: Rule, jobs: List[Item]) -> List[Match]:
    by_user: Dict[str, List[Item]] = {}
    for job in jobs:
        by_user.setdefault(str(job["user"]), []).append(job)
    return [Match(rule, user, own) for user, own in by_user.items()]


def mail_deed(match: Match, job: Item) -> Deed:
    """An array is one thing, however many of its tasks go wrong. But a command gets no task unannounced."""
    thing = job["job"] if match.rule.command else job["array_job_id"] or job["job_id"]
    return Deed(match.user, match.rule.name, f"job {thing}")


def figures_of(job: Item) -> str:
    if job["recent_cpu_cores"] is None:
        efficiency = "not measured" if job["cpu_efficiency"] is None else f"{job['cpu_efficiency']:.0%}"
        return f"{job['state']}, CPU efficiency {efficiency}"
    figures = f"{round(job['recent_cpu_cores'], 1):g} of {words.count(job['cpus'], 'core')}"
    if job["recent_gpus_busy"] is not None:
        figures += f" and {round(job['recent_gpus_busy'], 1):g} of {words.count(job['gpu_count'], 'GPU')}"
    for field, subject in (("idle_seconds", "idle"), ("gpu_idle_seconds", "a GPU idle")):
        if (job[field] or 0) >= IDLE_SECONDS_MIN:
            return f"{figures} busy now; {subject} for {words.duration(job[field])}"
    return f"{figures} busy now"


def lines_of(rule: Rule, jobs: List[Item]) -> List[str]:
    lines = [*words.paragraphs(rule.say), ""] if rule.say else []
    for job in jobs[:JOBS_LISTED]:
        name = f" ({words.printable(job['name'])})" if job["name"] else ""
        place = f", {words.duration(job['elapsed_seconds'])} on {words.printable(job['node_list'])}" if job["node_list"] else ""
        lines += [f"  Job {job['job']}{name}{place}", f"    {figures_of(job)}"]
    if len(jobs) > JOBS_LISTED:
        lines.append(f"  and {words.count(len(jobs) - JOBS_LISTED, 'more job')}")
    if not rule.command and any(job["array_job_id"] for job in jobs):
        lines.append("  No further mail will come about this for other tasks of an array.")
    which = jobs[0]["job"] if len(jobs) == 1 else "JOB"
    lines += ["", f"For the details:  jobeff-query {which}"]
    return lines + ([f"To end the job:   scancel {which}"] if rule.jobs == "running" else [])


def new_jobs(match: Match, memory: Memory) -> List[Item]:
    rule = match.rule
    if not rule.mails or memory.seconds_since(match.user, rule.name) < rule.pause_seconds:
        return []
    told = memory.things(match.user, rule.name)
    return [job for job in match.jobs if mail_deed(match, job).thing not in told]


def letters_of(matches: List[Match], memory: Memory) -> List[Letter]:
    parts: Dict[str, List[Part]] = {}
    jobs_of: Dict[str, Dict[str, Item]] = {}
    for match in matches:
        jobs = new_jobs(match, memory)
        if not jobs:
            continue
        gist = " ".join(job["job"] for job in jobs[:3]) + (f" and {len(jobs) - 3} more" if len(jobs) > 3 else "")
        parts.setdefault(match.user, []).append(
            Part(match.rule, [mail_deed(match, job) for job in jobs], gist, partial(lines_of, match.rule, jobs)))
        jobs_of.setdefault(match.user, {}).update((job["job"], job) for job in jobs)

    letters = []
    for user, jobs_by_id in jobs_of.items():
        first = next(iter(jobs_by_id.values()))
        which = f"job {first['job']}" if len(jobs_by_id) == 1 else f"{len(jobs_by_id)} jobs"
        which += f" on {words.printable(first['cluster'])}" if first["cluster"] else ""
        titles = "; ".join(part.rule.title for part in parts[user])
        letters.append(Letter(user, f"{titles}: {which}", f"This is about your {which}.", parts[user]))
    return letters
