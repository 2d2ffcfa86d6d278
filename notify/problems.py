# SPDX-License-Identifier: GPL-2.0-or-later
"""What stops jobeff-notify, with its exit status."""

SOME_FAILED = 1
BAD_SETTINGS = 2
UNREACHABLE = 3


class Stop(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
