"""What the app puts around a page of jobeff-query's: the way to the other pages, and the choices."""

import re
from html import escape
from pathlib import Path
from typing import Dict, List
from urllib.parse import urlencode

from jobeff_query import Failure
from jobeff_views import (FILTERS, JOB_VIEWS, PERIODS, TOTALS, USUAL_PERIOD, USUAL_TOTALS, VIEWS, Choices, View,
                          period_options)

MAIN = b"\n<main>\n"  # jobeff-query escapes all text, so only its own markup has this


def asset(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def link(title: str, choices: Choices, is_current: bool) -> str:
    address = "?" + urlencode({key: value for key, value in choices.items() if value}).replace("+", "%20")
    return f'<a href="{escape(address)}"{" aria-current=page" if is_current else ""}>{title}</a>'


def menu(name: str, labels: Dict[str, str], chosen: str) -> str:
    options = (f'<option value={value}{" selected" if value == chosen else ""}>{label}</option>'
               for value, label in labels.items())
    return f'<select name={name} aria-label={name}>{"".join(options)}</select>'


def box(kind: str, name: str, label: str, choices: Choices) -> str:
    return (f'<input type={kind} name={name} value="{escape(choices.get(name, ""))}" '
            f'placeholder="{escape(label)}" aria-label="{escape(label)}">')


def choices_form(view: View, choices: Choices) -> str:
    fields = [f'<input type=hidden name=view value="{escape(choices.get("view", ""))}">']
    for key in view.choices:
        if key == "period":
            fields += [menu(key, PERIODS, choices.get(key, USUAL_PERIOD)),
                       box("date", "from", "First day", choices), box("date", "to", "Last day", choices)]
        elif key == "by":
            fields.append(menu(key, TOTALS, choices.get(key, USUAL_TOTALS)))
        else:
            fields.append(box("text", key, FILTERS[key][1], choices))
    return f'<form class=choices autocomplete=off>{"".join(fields)}<button>Show</button></form>'


def job_links(choices: Choices, page: bytes) -> str:
    """app.js leads the first link to the list from which the user came."""
    job, current = choices["job"], choices.get("view", "")
    has_several_runs = current or b"\n<section class=group" in page or page.count(b"<article>") > 1
    has_several_ids = re.search(r"[,\s]", re.sub(r"\[.*?\]", "", job))
    links = [link(title, {"view": name, "job": job}, name == current) for name, (title, _) in JOB_VIEWS.items()
             if has_several_runs and (name != "compare" or has_several_ids)]
    return f'<p class=ways><a class=back href="?">&larr; Back to the list</a>{"".join(links)}</p>'


def period_of(choices: Choices) -> Choices:
    """The tabs keep the period, unless that would lead them all to a refusal."""
    try:
        period_options(choices)
    except Failure:
        return {}
    return {key: choices[key] for key in ("period", "from", "to") if key in choices}


def navigation(choices: Choices, is_staff: bool) -> str:
    current = None if "job" in choices else choices.get("view", "")
    tabs = [link(view.title, {"view": name, **period_of(choices)}, name == current)
            for name, view in VIEWS.items() if is_staff or not view.is_for_staff]
    return (f'<style>{asset("app.css")}</style>\n<script type=module>{asset("app.js")}</script>\n'
            f'<nav><strong>Job Efficiency</strong>{"".join(tabs)}<form role=search>'
            '<input name=find placeholder="Job id" aria-label="Job id" required><button>Go</button></form></nav>')


def framed(page: bytes, choices: Choices, is_staff: bool, warnings: List[str]) -> bytes:
    above = navigation(choices, is_staff)
    view = VIEWS.get(choices.get("view", ""))
    if "job" in choices:
        above += job_links(choices, page)
    elif view:
        page = page.replace(b"</h1>", b"</h1>" + choices_form(view, choices).encode(), 1)
        page = re.sub(rb"(?<=<h1>)(Jobs|Roll-up)(?=</h1>)|(?<=<title>)(Jobs|Roll-up)(?= - )", view.title.encode(), page, count=2)
    above += "".join(f"<p class=advice>{escape(text)}</p>" for text in warnings)
    return page.replace(MAIN, b"\n" + above.encode() + MAIN, 1)


def message_page(heading: str, sentences: List[str], tries_again: bool) -> bytes:
    paragraphs = "".join(f"<p>{escape(text)}</p>" for text in sentences)
    if tries_again:
        paragraphs += "<span class=live hidden></span>"
    return ("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            '<meta name=viewport content="width=device-width, initial-scale=1">\n<link rel=icon href=data:,>\n'
            f'<style>{asset("page.css")}</style>\n<title>{escape(heading)} - jobeff</title>{MAIN.decode()}'
            f"<h1>{escape(heading)}</h1>{paragraphs}</main>\n</html>\n").encode()
