# SPDX-License-Identifier: GPL-2.0-or-later
"""A user's digest: what a period's jobs left unused, and the requests that would fit them."""

import time
from functools import partial
from typing import Dict, List, NamedTuple, Optional, Set, Tuple

import words
from letters import Letter, Part
from memory import Deed, Memory, Round
from reader import Item, Reader
from settings import Rule

GROUPS_LISTED = 3

# A weekly timer may fire a little early, or by an hour when the clocks change.
EARLY_SECONDS_MAX = 7200


# A job with one of these needed more than it had, and how much more is unknown.
SHORTAGES = ("out_of_memory", "thrashing", "time_limit_reached")


class Resource(NamedTuple):
    field: str  # of the totals
    unit: str


RESOURCES = {
    "cores": Resource("unused_core_hours", "core-hours"),
    "gpus": Resource("unused_gpu_hours", "GPU-hours"),
    "memory": Resource("unused_memory_gib_hours", "GiB-hours of memory"),
    "time": Resource("unused_time_limit_hours", "hours of time limit"),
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


def key_of(group: Item) -> Tuple[str, str]:
    return group["kind"], group["name"]


def helps(whole: Optional[Item], resource: str) -> bool:
    return whole is not None and resource in whole["lowers"] and not any(rule in whole["notes"] for rule in SHORTAGES)


def request_lines(whole: Item) -> List[str]:
    """The request is that for all jobs of the name, since those that wasted nothing may need more."""
    lines = [line for doubt in whole["doubts"] for line in words.paragraphs(doubt, "    ")]
    lines += ["    For the same program and input:",
              "      #SBATCH " + " ".join(words.printable(change["new"], 200) for change in whole["request"] if change["new"])]
    changed = [change for change in whole["request"] if change["old"] and change["old"] != change["new"]]
    if changed:
        lines += words.paragraphs("in place of " + " ".join(words.printable(change["old"], 200) for change in changed), "    ")
    return lines + [line for caution in whole["cautions"] for line in words.paragraphs(caution, "    ")]


class Digests:
    def __init__(self, reader: Reader, latest: Round) -> None:
        self.reader = reader
        self.period = (latest.since, latest.until)
        self.thing = f"digest {latest.until:.0f}"
        # Of the letter that is being written: all of its user's groups, and those that it has a line for.
        self.user = ""
        self.groups: Dict[Tuple[str, str], Item] = {}
        self.mended: Set[Tuple[str, str]] = set()

    def group_lines(self, matching: Item, resource: str) -> List[str]:
        whole, name = self.groups.get(key_of(matching)), words.printable(matching["name"])
        share = f"{matching['count']} of " if whole and whole["count"] != matching["count"] else ""
        heading = (f"  {name if matching['kind'] == 'Name' else matching['kind'] + ' ' + name}: "
                   f"{share}{words.count((whole or matching)['count'], 'job')}")
        if not whole or not helps(whole, resource):
            return [heading, "    No smaller request is known to be safe.",
                    *(f"    To see why: jobeff-query {worst['job']}" for worst in matching["worst"][:1])]
        if key_of(whole) in self.mended:
            return [f"{heading}; its line above mends this too"]
        self.mended.add(key_of(whole))
        return [heading, *request_lines(whole)]

    def lines_of(self, rule: Rule, user: str, total: Item) -> List[str]:
        resource = RESOURCES[rule.digest]
        if user != self.user:
            self.user, self.mended = user, set()
            self.groups = {key_of(group): group for group in self.reader.groups(rule, self.period, user, only_matching=False)}
        matching = self.reader.groups(rule, self.period, user, only_matching=True)
        matching.sort(key=lambda group: (not helps(self.groups.get(key_of(group)), rule.digest),
                                         -float(group["count"] * (group["elapsed_seconds"]["median"] or 0))))
        lines = words.paragraphs(f"{words.count(total['runs'], 'job')} left {words.number(total[resource.field])} "
                                 f"{resource.unit} unused. {rule.say}")
        last = len(self.mended) + GROUPS_LISTED
        while matching and len(self.mended) < last:
            group = matching.pop(0)
            lines += ["", *self.group_lines(group, rule.digest)]
            if not helps(self.groups.get(key_of(group)), rule.digest):
                break
        if matching:
            lines += ["", f"  For {words.count(len(matching), 'more name')}: jobeff-query --rollup -S {self.day(0)}"]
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
