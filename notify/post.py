# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends mail, or prints it. It also knows who has opted out."""

import enum
import os
import pwd
import subprocess
from email.message import EmailMessage
from email.policy import default
from email.utils import formatdate
from typing import List

from letters import OPT_OUT_FILE
from settings import Settings

HOME_SECONDS = 5
SENDMAIL_SECONDS = 60

# So that a long line of options is not encoded, and can be copied from any mail reader.
POLICY = default.clone(max_line_length=998)


class Wish(enum.Enum):
    NO_MAIL = 0
    MAIL = 1
    CANNOT_TELL = 2  # this host does not see their home
    HOME_HANGS = 3


def wish_of(user: str) -> Wish:
    """It looks as that user, since root may not see into a home on a network file system."""
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        return Wish.CANNOT_TELL

    def become_user() -> None:
        if os.getuid() == 0:
            os.setgroups([])
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)

    look = subprocess.Popen(["/bin/sh", "-c", '[ -e "$1/$2" ] && exit 0; [ -x "$1" ] && exit 1; exit 2', "sh",
                             account.pw_dir, OPT_OUT_FILE], preexec_fn=become_user, env={"LC_ALL": "C"}, cwd="/",
                            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        return Wish(look.wait(HOME_SECONDS))
    except (subprocess.TimeoutExpired, ValueError):
        look.kill()
        return Wish.HOME_HANGS


def send(settings: Settings, recipients: List[str], subject: str, body: str) -> str:
    """Returns what went wrong, or nothing."""
    message = EmailMessage(POLICY)
    message["From"] = settings.sender
    message["To"] = ", ".join(recipients)
    message["Subject"] = subject
    message["Date"] = formatdate(localtime=True)
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(body)
    try:
        done = subprocess.run([settings.sendmail, "-oi", "--", *recipients], input=message.as_bytes(),
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=SENDMAIL_SECONDS)
    except OSError as error:
        return f"{settings.sendmail}: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"{settings.sendmail} did not end within {SENDMAIL_SECONDS} seconds"
    said = " ".join(done.stdout.decode(errors="replace").split())
    return f"{settings.sendmail} ended with status {done.returncode}: {said}".rstrip(": ") if done.returncode else ""


def show(recipients: List[str], subject: str, body: str) -> None:
    print(f"To: {', '.join(recipients)}\nSubject: {subject}\n\n{body}\n{'=' * 72}\n")
