"""Runs jobeff-query. The app runs as the user, so the collector decides what they may see."""

import os
import re
import shutil
import signal
import subprocess
from typing import List, NamedTuple

PROGRAM = "jobeff-query"  # its whole path, if it is not in /usr/bin or /usr/local/bin
SECONDS = 45  # Apache gives up on OnDemand after 60

FOUND, NO_SUCH_JOB, BAD_USAGE = 0, 1, 2


class Failure(Exception):
    """Why there is no page, as an HTTP status, a heading and some sentences."""

    def __init__(self, status: str, heading: str, sentences: List[str]) -> None:
        super().__init__(heading)
        self.status, self.heading, self.sentences = status, heading, sentences


class Answer(NamedTuple):
    status: int
    output: bytes
    complaints: List[str]


def sentences_of(stderr: bytes) -> List[str]:
    """Without the program's name, and the advice that takes a command line."""
    lines = stderr.decode(errors="replace").splitlines()
    texts = [re.sub(r"^\S*jobeff\S*: |; -M chooses others$|\.$", "", line) for line in lines if not line.startswith("Try '")]
    return [text[0].upper() + text[1:] + "." for text in texts if text]


def unavailable(*sentences: str, status: str = "503 Service Unavailable") -> Failure:
    return Failure(status, "The figures cannot be had just now", [*sentences, "If this goes on, tell your support staff."])


def ask(arguments: List[str]) -> Answer:
    """The status is FOUND, NO_SUCH_JOB or BAD_USAGE. Anything else raises a Failure."""
    program = shutil.which(PROGRAM, path=os.environ.get("PATH", "/usr/bin") + ":/usr/bin:/usr/local/bin")
    if not program:
        raise unavailable(f"The program {PROGRAM} is not installed on this web server.")
    try:
        # In the C locale, Python 3.6 would refuse to encode an argument that is not ASCII.
        done = subprocess.run([word.encode() for word in (program, *arguments)], timeout=SECONDS,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except subprocess.TimeoutExpired:
        raise unavailable(f"No answer came within {SECONDS} seconds. If you chose a long period, try a shorter one.",
                          status="504 Gateway Timeout") from None
    except OSError as error:
        raise unavailable(f"The program {program} cannot be started: {error.strerror}.") from None
    if done.returncode < 0:
        names = {number.value: number.name for number in signal.Signals}
        raise unavailable(f"The program {PROGRAM} was ended by {names.get(-done.returncode, 'a signal')}.")
    if done.returncode > BAD_USAGE:
        raise unavailable(*sentences_of(done.stderr) or [f"The program {PROGRAM} failed with status {done.returncode}."])
    return Answer(done.returncode, done.stdout, sentences_of(done.stderr))
