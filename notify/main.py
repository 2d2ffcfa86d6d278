# SPDX-License-Identifier: GPL-2.0-or-later
"""jobeff-notify: tells users of their idle jobs and of what they left unused."""

import argparse
import io
import pwd
import sqlite3
import sys
import time

from problems import BAD_SETTINGS, SOME_FAILED, Stop


def notify(arguments: argparse.Namespace, query_program: str, usual_settings: str) -> int:
    # Only the host that sends notices needs PyYAML, so the package does not depend on it.
    try:
        import settings
    except ImportError as error:
        raise Stop(BAD_SETTINGS, f"{error}; install python3-yaml, or python3-pyyaml") from None
    from memory import Memory
    from reader import Reader
    from run import Run

    chosen = settings.load(arguments.config or usual_settings)
    if arguments.send and not chosen.sender:
        raise Stop(BAD_SETTINGS, "--send needs 'from' under 'notify' in the settings: the address that users can reply to")
    for user in sorted(chosen.exempt | chosen.opted_out):
        try:
            pwd.getpwnam(user)
        except KeyError:
            print(f"jobeff-notify: 'exempt' or 'opted_out' has {user!r}, which is no user's name here", file=sys.stderr)
    options = [f"--{name}={value}" for name, value in (("config", arguments.config), ("db", arguments.db)) if value]
    run = Run(chosen, Reader(query_program, options), Memory(chosen.state, arguments.send, time.time()), arguments.send)
    try:
        run.work()
    except sqlite3.Error as error:
        raise Stop(SOME_FAILED, f"cannot keep track in {chosen.state}: {error}") from None
    finally:
        run.memory.close()
    return SOME_FAILED if run.failures else 0


def main(query_program: str, usual_settings: str) -> int:
    parser = argparse.ArgumentParser(
        prog="jobeff-notify", allow_abbrev=False, epilog="More: man jobeff-notify",
        description="Tells users of their idle jobs and of what they left unused. Without --send, it only prints that.")
    parser.add_argument("--send", action="store_true", help="send the mails, run the commands, and remember that")
    parser.add_argument("--config", metavar="FILE", help=f"the settings, instead of {usual_settings}")
    parser.add_argument("--db", metavar="FILE", help="read a store's file instead of asking the collector")
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer, sys.stdout.encoding, "backslashreplace", line_buffering=True)
    try:
        return notify(parser.parse_args(), query_program, usual_settings)
    except Stop as stop:
        print(f"jobeff-notify: {stop}", file=sys.stderr)
        return stop.status
    except BrokenPipeError:
        return SOME_FAILED
