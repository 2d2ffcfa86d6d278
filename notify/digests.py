# SPDX-License-Identifier: GPL-2.0-or-later
"""A user's digest: what a period's jobs left unused, and the requests that would fit them."""

import time
from functools import partial
from typing import Dict, List, NamedTuple, Optional

import words
from letters import Letter, Part
from memory import Deed, Memory, Round
from reader import Item, Reader
from settings import Rule

GROUPS_LISTED = 3

# A weekly timer may fire a little early, or by an hour when the clocks change.
EARLY_SECONDS_MAX = 7200


class Resource(NamedTuple):
    field: str  # of the totals
    unit: str
    options: str  # the starts of those of sbatch that ask for it


RESOURCES = {
    "cores": Resource("unused_core_hours", "core-hours", "--cpus- --ntasks --nodes --mincpus --exclusive"),
    "gpus": Resource("unused_gpu_hours", "GPU-hours", "--gres --gpus"),
    "memory": Resource("unused_memory_gib_hours", "GiB-hours of memory", "--mem"),
    "time": Resource("unused_time_limit_hours", "hours of time limit", "--time"),
}


def round_due(last: Optional[Round], every: float, now: float) -> Optional[Round]:
    """A round stays open until all its letters have gone, which a cap on mails may spread over several runs."""
    early = min(EARLY_SECONDS_MAX, every / 10)
    if last is None:
        return Round(now, now - every, now, False)
    passed = (now + early - last.due) // every
    if passed >= 1:
        return Round(last.due + passed * every, max(last.until, now - every - 2 * early), now, False)
    return None if last.is_done else last


def helps(group: Item, resource: Resource) -> bool:
    """Where the jobs' requests differed, the old options are not named."""
    return any(change["old"] != change["new"] and (change["old"] or change["new"]).startswith(tuple(resource.options.split()))
               for change in group["request"])


def group_lines(matching: Item, whole: Optional[Item], resource: Resource) -> List[str]:
    """The request is that for all jobs of the name, since those that wasted nothing may need more."""
    name = words.printable(matching["name"])
    lines = [f"  {name if matching['kind'] == 'Name' else matching['kind'] + ' ' + name}: {words.count(matching['count'], 'job')}"]
    if not whole or not helps(whole, resource):
        hint = f" To see why: jobeff-query {matching['worst'][0]['job']}" if matching["worst"] else ""
        return lines + words.paragraphs(f"No smaller request is known to be safe.{hint}", "    ")
    lines += [f"    For the same program and input, this fits {'it' if whole['count'] == 1 else 'all ' + str(whole['count']) + ' of that name'}:",
              "      #SBATCH " + " ".join(words.printable(change["new"], 200) for change in whole["request"] if change["new"])]
    for change in whole["request"]:
        if change["old"] and change["old"].partition("=")[0] != (change["new"] or "").partition("=")[0]:
            lines.append(f"    Take {words.printable(change['old'], 200)} out of the script.")
    return lines + [line for caution in whole["cautions"] for line in words.paragraphs(caution, "    ")]


class Digests:
    def __init__(self, reader: Reader, latest: Round) -> None:
        self.reader = reader
        self.period = (latest.since, latest.until)
        self.thing = f"digest {latest.until:.0f}"
        self.user = ""
        self.groups: List[Item] = []

    def lines_of(self, rule: Rule, user: str, total: Item) -> List[str]:
        resource = RESOURCES[rule.digest]
        if user != self.user:
            self.user, self.groups = user, self.reader.groups(rule, self.period, user, only_matching=False)
        whole = {(group["kind"], group["name"]): group for group in self.groups}
        matching = self.reader.groups(rule, self.period, user, only_matching=True)
        matching.sort(key=lambda group: -float(group["count"] * (group["elapsed_seconds"]["median"] or 0)))
        lines = words.paragraphs(f"{words.count(total['runs'], 'job')} left {words.number(total[resource.field])} "
                                 f"{resource.unit} unused. {rule.say}")
        for group in matching[:GROUPS_LISTED]:
            lines += ["", *group_lines(group, whole.get((group["kind"], group["name"])), resource)]
        if len(matching) > GROUPS_LISTED:
            lines += ["", f"  For {words.count(len(matching) - GROUPS_LISTED, 'more name')}: jobeff-query --rollup -S {self.day(0)}"]
        return lines

    def day(self, edge: int) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self.period[edge]))

    def letters(self, rules: List[Rule], memory: Memory) -> List[Letter]:
        parts: Dict[str, List[Part]] = {}
        for rule in rules:
            resource = RESOURCES[rule.digest]
            for total in self.reader.totals(rule, self.period, resource.field):
                user, unused = str(total["user"]), total[resource.field]
                if unused and self.thing not in memory.things(user, rule.name):
                    parts.setdefault(user, []).append(Part(
                        rule, [Deed(user, rule.name, self.thing)], f"{words.number(unused)} {resource.unit}",
                        partial(self.lines_of, rule, user, total)))
        span = f"from {self.day(0)} to {self.day(1)}"
        return [Letter(user, f"What your jobs left unused {span}",
                       f"Some of your jobs {span} held more than they used. Smaller requests start sooner, "
                       "and leave room for others.", own) for user, own in parts.items()]
