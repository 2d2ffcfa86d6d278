# SPDX-License-Identifier: GPL-2.0-or-later
"""A letter is all that one user is to be told in one mail."""

from typing import Callable, List, NamedTuple

import words
from memory import Deed
from settings import Rule, Settings

OPT_OUT_FILE = ".jobeff-no-mail"


class Part(NamedTuple):
    rule: Rule
    deeds: List[Deed]
    gist: str  # for the staff
    lines: Callable[[], List[str]]  # these may take more questions, which a letter that waits need not ask


class Letter(NamedTuple):
    user: str
    subject: str
    opening: str
    parts: List[Part]


def body_of(letter: Letter, settings: Settings, can_opt_out: bool) -> str:
    lines = [f"Hello {letter.user},", "", *words.paragraphs(letter.opening)]
    for part in letter.parts:
        lines += ["", part.rule.title, "-" * len(part.rule.title), *part.lines()]
    lines += ["", "-- "]
    if settings.help_url:
        lines.append(f"Help: {settings.help_url}")
    lines += words.paragraphs("jobeff-notify wrote this. To get no more, " + (
        f"run this on the cluster:\n  touch ~/{OPT_OUT_FILE}" if can_opt_out else "reply and say so."))
    return "\n".join(lines) + "\n"
