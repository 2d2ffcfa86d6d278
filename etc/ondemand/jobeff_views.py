"""The app's views: which question each puts to jobeff-query, and which choices it offers."""

import re
from typing import Dict, List, NamedTuple, Tuple

from jobeff_query import Failure

Choices = Dict[str, str]  # the query string of an address

PERIODS = {"1d": "Last day", "7d": "Last week", "14d": "Last two weeks", "30d": "Last 30 days",
           "90d": "Last 90 days", "365d": "Last year", "dates": "Between dates"}
TOTALS = {key: "By " + key for key in ("user", "account", "group", "partition", "qos", "name", "node", "program",
                                       "module", "day", "week", "month")}
USUAL_PERIOD, USUAL_TOTALS = "14d", "user"

# The choices that become an option as they are typed, and their labels.
FILTERS = {"user": ("--user", "User"), "account": ("--accounts", "Account"),
           "partition": ("--partition", "Partition"), "where": ("--where", "Such as CPUEff<20%")}


class View(NamedTuple):
    title: str
    options: List[str]
    choices: Tuple[str, ...]
    if_empty: str
    is_for_staff: bool = False


VIEWS = {
    "": View("My jobs", ["--list", "--me"], ("period",), "You have run no jobs in this period."),
    "rollup": View("By name", ["--rollup", "--me"], ("period",), "You have run no jobs in this period."),
    "running": View("Running now", ["--list", "--state=RUNNING", "--sort=-Idle"],
                    tuple(FILTERS), "No such job is running.", True),
    "all": View("All jobs", ["--list"], ("period", *FILTERS), "No such job ran in this period.", True),
    "totals": View("Totals", [], ("by", "period", "user", "account", "partition"), "No such job ran in this period.", True),
    "nodes": View("Sick nodes", ["--sick-nodes"], ("period", "partition"), "No job ran in this period.", True),
}

# What can be shown of the jobs that an address names.
JOB_VIEWS = {"": ("Report", "--report"), "list": ("List", "--list"), "compare": ("Side by side", "--compare")}


def refusal(sentence: str) -> Failure:
    return Failure("400 Bad Request", "That cannot be shown", [sentence])


def one_of(choices: Choices, key: str, allowed: Dict[str, str], usual: str) -> str:
    value = choices.get(key, usual)
    if value not in allowed:
        raise refusal(f'"{value}" is not one of {", ".join(allowed)}.')
    return value


def period_options(choices: Choices) -> List[str]:
    period = one_of(choices, "period", PERIODS, USUAL_PERIOD)
    if period != "dates":
        return ["--starttime=" + period]
    first, last = choices.get("from", ""), choices.get("to", "")
    if not all(re.fullmatch(r"\d{4}-\d\d-\d\d", date) for date in (first, last or first)):
        raise refusal("Give the first day of the period, as in 2026-03-01.")
    if last and last < first:
        raise refusal("The period's first day must not be after its last.")
    return ["--starttime=" + first] + ([f"--endtime={last}T23:59:59"] if last else [])


def options_of(choices: Choices) -> List[str]:
    """What the user typed is always the value of an option, or follows "--"."""
    name = choices.get("view", "")
    if not (name in JOB_VIEWS if "job" in choices else name in VIEWS):
        raise Failure("404 Not Found", "There is no such page", [f'This app has no view "{name}".'])
    if "job" in choices:
        return [JOB_VIEWS[name][1], "--", choices["job"]]
    view = VIEWS[name]
    options = view.options + [f"{option}={choices[key]}" for key, (option, _) in FILTERS.items()
                              if key in view.choices and key in choices]
    if view.is_for_staff and not ("user" in view.choices and "user" in choices):
        options.append("--allusers")
    if "by" in view.choices:
        options.append("--totals=" + one_of(choices, "by", TOTALS, USUAL_TOTALS))
    return options + (period_options(choices) if "period" in view.choices else [])
