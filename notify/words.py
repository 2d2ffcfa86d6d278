# SPDX-License-Identifier: GPL-2.0-or-later
"""Figures and users' text, as a mail shows them."""

import textwrap
from typing import List

COLUMNS = 72
NAME_CHARACTERS = 40


def printable(text: object, most: int = NAME_CHARACTERS) -> str:
    """One line, in which nothing can pass for a header, a command or a change of direction."""
    whole = "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in str(text))
    return whole if len(whole) <= most else whole[:most - 3] + "..."


def paragraphs(text: str, indent: str = "") -> List[str]:
    return [line for part in text.splitlines()
            for line in textwrap.wrap(part, COLUMNS, initial_indent=indent, subsequent_indent=indent,
                                      break_long_words=False, break_on_hyphens=False) or [""]]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 0.1 else f"{value:.3f}".rstrip("0").rstrip(".")


def count(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    days, minutes = divmod(minutes, 1440)
    return f"{f'{days}-' if days else ''}{minutes // 60:02}:{minutes % 60:02}:{rest:02}"
