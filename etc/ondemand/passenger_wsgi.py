"""An Open OnDemand app, which serves the pages of jobeff-query. It needs only Python 3.6."""

import re
import time
from typing import Callable, Dict, List, Tuple
from urllib.parse import parse_qsl, quote, unquote

from jobeff_frame import framed, message_page
from jobeff_query import BAD_USAGE, FOUND, Failure, ask
from jobeff_views import VIEWS, Choices, options_of, refusal

ACCESS_SECONDS = 60


class Access:
    """Whether the user may see other people's jobs. It only chooses the tabs, and guards nothing."""

    is_staff = False
    known_until = 0.0

    @classmethod
    def update(cls) -> None:
        if time.monotonic() >= cls.known_until:
            cls.is_staff = ask(["--access"]).output.strip() in (b"accounts", b"all")
            cls.known_until = time.monotonic() + ACCESS_SECONDS


def choices_in(query_string: str) -> Choices:
    """A "+" stands for a space, except in a job's id such as 123+1."""
    choices = dict(parse_qsl(query_string))
    for typed in re.findall(r"(?:^|&)job=([^&]*)", query_string):
        choices["job"] = unquote(re.sub(r"(?<![0-9])\+|\+(?![0-9])", " ", typed))
    return {key: value.strip() for key, value in choices.items() if value.strip()}


def page_for(choices: Choices) -> Tuple[bytes, List[str]]:
    """The page, and the warnings that came with it."""
    if any("\0" in value for value in choices.values()):
        raise refusal("The address has a character that no choice can have.")
    Access.update()
    answer = ask(["--html", "--link=?job=", *options_of(choices)])
    if answer.status == BAD_USAGE:
        raise Failure("400 Bad Request", "That cannot be shown", answer.complaints)
    if answer.status == FOUND or ("job" in choices and answer.output):
        return answer.output, answer.complaints
    if "job" in choices:
        raise Failure("404 Not Found", "There is no such job", answer.complaints)
    view = VIEWS[choices.get("view", "")]
    # The other complaints only tell of options.
    reasons = [text for text in answer.complaints if text.startswith(("There is no", "You are not"))]
    return message_page(view.title, reasons or [view.if_empty], False), []


def application(environ: Dict[str, str], start_response: Callable[[str, List[Tuple[str, str]]], object]) -> List[bytes]:
    choices = choices_in(environ.get("QUERY_STRING", ""))
    headers = [("Content-Type", "text/html; charset=utf-8"), ("Cache-Control", "no-store")]
    if environ.get("QUERY_STRING") == "ping":
        start_response("204 No Content", headers)
        return []
    # A form sends a space as "+", so its box has another name than the address that it leads to.
    if "find" in choices:
        start_response("303 See Other", headers + [("Location", "?job=" + quote(choices["find"], safe=","))])
        return []
    try:
        status, (page, warnings) = "200 OK", page_for(choices)
    except Failure as failure:
        status, warnings = failure.status, []
        # The collector may come back, and a job that is pending may start.
        tries_again = status.startswith("503") or (status.startswith("404") and "job" in choices)
        page = message_page(failure.heading, failure.sentences, tries_again)
    start_response(status, headers)
    return [framed(page, choices, Access.is_staff, warnings)]
