# SPDX-License-Identifier: GPL-2.0-or-later
"""Gives a job to the site's own command. No shell is involved, and the job comes only on standard input."""

import json
import os
import signal
import subprocess
import tempfile
from typing import Tuple

import words
from reader import Item
from settings import Rule

COMMAND_SECONDS = 60
SAID_CHARACTERS = 200


def run(rule: Rule, job: Item) -> Tuple[bool, str]:
    """Returns whether it succeeded, and what it said."""
    # With files, it need not read its input, and a child that it leaves behind holds nothing up.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(json.dumps(job).encode() + b"\n")
        given.seek(0)
        try:
            process = subprocess.Popen(rule.command, stdin=given, stdout=output, stderr=output, start_new_session=True,
                                       env={**os.environ, "JOBEFF_RULE": rule.name})
            status = process.wait(COMMAND_SECONDS)
        except OSError as error:
            return False, str(error.strerror)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return False, f"it did not end within {COMMAND_SECONDS} seconds"
        output.seek(0)
        said = words.printable(" ".join(output.read(4096).decode(errors="replace").split()), SAID_CHARACTERS)
    return status == 0, said if status == 0 else f"status {status}: {said}".rstrip(": ")
