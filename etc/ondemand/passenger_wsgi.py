"""An Open OnDemand app. It runs as the user, so the collector decides what they may see."""

import os
import re
import subprocess
from typing import Callable, Dict, List, Tuple
from urllib.parse import parse_qs

QUERY = "jobeff-query"  # its whole path, if it is not in /usr/bin or /usr/local/bin
PERIOD = "now-14days"
JOB_ID = re.compile(r"[0-9]+([_+][0-9]+)?")
STATUS_OF_EXIT = {0: "200 OK", 1: "404 Not Found", 2: "400 Bad Request"}

Headers = List[Tuple[str, str]]


def answer(job: str) -> Tuple[str, str, bytes]:
    """The status, type and body of that job's page, or of the list if there is no job."""
    if job and not JOB_ID.fullmatch(job):
        return STATUS_OF_EXIT[2], "text/plain", b"That is not a job id such as 123 or 123_4.\n"
    choice = [job] if job else ["--user", str(os.getuid()), "--starttime", PERIOD]
    query = subprocess.run(
        [QUERY, "--html", "--link", "?job=", *choice], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    if query.returncode == 0:
        return STATUS_OF_EXIT[0], "text/html", query.stdout
    if query.returncode == 1 and not job:
        return STATUS_OF_EXIT[0], "text/plain", b"You have run no jobs in the last two weeks.\n"
    return STATUS_OF_EXIT.get(query.returncode, "503 Service Unavailable"), "text/plain", query.stderr


def application(environ: Dict[str, str], start_response: Callable[[str, Headers], object]) -> List[bytes]:
    status, content_type, body = answer(parse_qs(environ.get("QUERY_STRING", "")).get("job", [""])[0])
    start_response(status, [("Content-Type", content_type + "; charset=utf-8"), ("Cache-Control", "no-store")])
    return [body]
