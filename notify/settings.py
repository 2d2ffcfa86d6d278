# SPDX-License-Identifier: GPL-2.0-or-later
"""The part of jobeff.yaml under "notify:". Any mistake there stops the run, as it could lose an exemption."""

import difflib
import os
import re
import shlex
from typing import Dict, FrozenSet, Iterable, List, NamedTuple, Optional

import yaml

from problems import BAD_SETTINGS, Stop

USUAL_RULES = os.path.join(os.path.dirname(os.path.realpath(__file__)), "rules.yaml")
ADDRESS = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+$-]*(@[A-Za-z0-9][A-Za-z0-9.-]*)?")
SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
RESOURCES = ("cores", "gpus", "memory", "time")


class Rule(NamedTuple):
    name: str
    title: str
    say: str
    where: str
    jobs: str  # "running" or "ended"; empty for a digest
    digest: str  # one of RESOURCES, or empty
    having: str
    pause_seconds: float
    mails: bool
    command: List[str]


class Settings(NamedTuple):
    sender: str
    domain: str
    staff: List[str]
    exempt: FrozenSet[str]
    opted_out: FrozenSet[str]
    max_mails: int
    max_commands: int
    digest_seconds: float
    sendmail: str
    state: str
    help_url: str
    rules: List[Rule]


def mistake(node: yaml.Node, complaint: str) -> Stop:
    return Stop(BAD_SETTINGS, f"{node.start_mark.name}:{node.start_mark.line + 1}: {complaint}")


class Section:
    """The keys of a mapping. Values stay text, so a user named "no" is no boolean."""

    def __init__(self, name: str, node: Optional[yaml.Node], known: Optional[Iterable[str]]) -> None:
        self.nodes: Dict[str, yaml.Node] = {}
        if node is None or node.value == "":
            return
        if not isinstance(node, yaml.MappingNode):
            raise mistake(node, f"'{name}' takes lines of 'key: value' below it")
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise mistake(key, f"a key of '{name}' must be a word")
            if known is not None and key.value not in known:
                nearest, = difflib.get_close_matches(key.value, list(known), 1, 0)
                raise mistake(key, f"unknown key {key.value!r}; the nearest is '{nearest}'")
            if key.value in self.nodes:
                raise mistake(key, f"{key.value!r} is set twice")
            self.nodes[key.value] = value

    def text(self, key: str, default: str = "", pattern: str = ".*", form: str = "text") -> str:
        node = self.nodes.get(key)
        if node is None:
            return default
        if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
            raise mistake(node, f"'{key}' needs one value: {form}")
        if not re.fullmatch(pattern, node.value.strip(), re.DOTALL):
            raise mistake(node, f"'{key}' cannot be {node.value!r}; it takes {form}")
        return str(node.value).strip()

    def words(self, key: str, splits: bool = True) -> List[str]:
        node = self.nodes.get(key)
        if node is None:
            return []
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise mistake(node, f"'{key}' takes a list, such as [a, b]")
        return [word for item in items for word in (item.value.replace(",", " ").split() if splits else [item.value])]

    def count(self, key: str, default: int) -> int:
        return int(self.text(key, str(default), "[0-9]+", "a number"))

    def seconds(self, key: str, default: str) -> float:
        text = self.text(key, default, r"[0-9]+(\.[0-9]+)? ?[smhdw]", "a time with its unit, such as 30m, 6h or 7d")
        return float(text[:-1]) * SECONDS_IN[text[-1]]

    def path(self, key: str, default: str) -> str:
        return self.text(key, default, "/.*[^/]", "the absolute path of a file")


def read_command(section: Section) -> List[str]:
    node = section.nodes.get("command")
    if node is None:
        return []
    try:
        words = shlex.split(node.value) if isinstance(node, yaml.ScalarNode) else section.words("command", splits=False)
    except ValueError as error:
        raise mistake(node, f"'command' cannot be split into words: {error}") from None
    if not words or not os.path.isabs(words[0]) or not os.path.isfile(words[0]) or not os.access(words[0], os.X_OK):
        raise mistake(node, "'command' must begin with the absolute path of a program that can be run")
    return words


def read_rule(name: str, node: yaml.Node) -> Rule:
    section = Section(name, node, "title say where jobs digest having pause mail command".split())
    digest = section.text("digest", "", "|".join(RESOURCES), "cores, gpus, memory or time")
    for key in ("jobs", "pause", "mail", "command") if digest else ("having",):
        if key in section.nodes:
            raise mistake(section.nodes[key], f"'{key}' is {'not' if digest else 'only'} for a rule with 'digest'")
    if "pause" in section.nodes and "command" in section.nodes:
        raise mistake(section.nodes["pause"], "'pause' does not go with 'command', which waits for each job's mail")
    if "where" not in section.nodes:
        raise mistake(node, f"the rule {name!r} needs 'where', with a condition such as Idle>1h")
    return Rule(
        name=name,
        title=" ".join(section.text("title", name.replace("_", " ").capitalize()).split()),
        say=section.text("say"),
        where=section.text("where", form="a condition such as Idle>1h"),
        jobs="" if digest else section.text("jobs", "running", "running|ended", "running or ended"),
        digest=digest,
        having=section.text("having", form="a condition such as UnusedCoreHrs>100"),
        pause_seconds=section.seconds("pause", "0s"),
        mails=section.text("mail", "on", "(?i)on|off|yes|no|true|false", "on or off").lower() in ("on", "yes", "true"),
        command=read_command(section),
    )


def read_top(path: str) -> Section:
    """Its other keys are not this program's to judge, and may be set twice."""
    top = Section(path, None, None)
    try:
        with open(path, "rb") as file:
            documents = [document for document in yaml.compose_all(file, yaml.BaseLoader)  # type: ignore[no-untyped-call]
                         if document.value]
    except OSError as error:
        raise Stop(BAD_SETTINGS, f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise Stop(BAD_SETTINGS, f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    for document in documents:
        if not isinstance(document, yaml.MappingNode):
            raise mistake(document, "expected 'key: value', with a plain space after the colon")
        for key, value in document.value:
            if key.value == "notify" and "notify" in top.nodes:
                raise mistake(key, "'notify' is set twice")
            top.nodes[str(key.value)] = value
    return top


def load(path: str) -> Settings:
    top = read_top(path)
    section = Section("notify", top.nodes.get("notify"), "from domain staff exempt opted_out max_mails max_commands "
                      "digest_every sendmail state rules".split())
    rules = section.nodes.get("rules") or Section("notify", read_top(USUAL_RULES).nodes["notify"], None).nodes["rules"]
    if not rules.value:
        raise mistake(rules, f"'rules' is empty; take it out to get those of {USUAL_RULES}")
    for address in section.words("staff"):
        if not ADDRESS.fullmatch(address):
            raise mistake(section.nodes["staff"], f"{address!r} is no mail address")
    if section.seconds("digest_every", "7d") <= 0:
        raise mistake(section.nodes["digest_every"], "'digest_every' cannot be 0")
    return Settings(
        sender=section.text("from", "", rf"{ADDRESS.pattern}|[^<>@,\r\n]*<{ADDRESS.pattern}>", "a mail address"),
        domain=section.text("domain", "", "@?[A-Za-z0-9][A-Za-z0-9.-]*", "a domain such as example.org").lstrip("@"),
        staff=section.words("staff"),
        exempt=frozenset(section.words("exempt")),
        opted_out=frozenset(section.words("opted_out")),
        max_mails=section.count("max_mails", 50),
        max_commands=section.count("max_commands", 10),
        digest_seconds=section.seconds("digest_every", "7d"),
        sendmail=section.path("sendmail", "/usr/sbin/sendmail"),
        state=section.path("state", "/var/lib/jobeff-notify/sent.db"),
        help_url=top.text("help_url"),
        rules=[read_rule(name, node) for name, node in Section("rules", rules, None).nodes.items()],
    )
