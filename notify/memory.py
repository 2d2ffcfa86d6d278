# SPDX-License-Identifier: GPL-2.0-or-later
"""What has been done already, so that nothing is done twice."""

import fcntl
import os
import sqlite3
import sys
from typing import BinaryIO, List, NamedTuple, Optional, Set
from urllib.parse import quote

from problems import BAD_SETTINGS, SOME_FAILED, Stop

KEPT_SECONDS = 400 * 86400

TABLES = """
CREATE TABLE IF NOT EXISTS done (
  user TEXT NOT NULL, rule TEXT NOT NULL,
  thing TEXT NOT NULL, -- a job or an array that was mailed about, a job given to a command, or a digest
  time REAL NOT NULL,
  PRIMARY KEY (user, rule, thing)
);
CREATE TABLE IF NOT EXISTS round ( -- the latest round of digests
  due REAL NOT NULL, since REAL NOT NULL, until REAL NOT NULL, is_done INTEGER NOT NULL
);"""


class Deed(NamedTuple):
    user: str
    rule: str
    thing: str


class Round(NamedTuple):
    due: float
    since: float
    until: float
    is_done: bool


class Memory:
    """Without `writes` it works on a copy, and touches no file."""

    def __init__(self, path: str, writes: bool, now: float) -> None:
        self.now = now
        self.lock: Optional[BinaryIO] = None
        try:
            self.db = self.open_locked(path) if writes else self.open_copy(path)
            self.db.execute("DELETE FROM done WHERE time < ?", (now - KEPT_SECONDS,))
            self.db.commit()
        except BlockingIOError:
            raise Stop(SOME_FAILED, "another jobeff-notify is still running") from None
        except (OSError, sqlite3.Error) as error:
            raise Stop(BAD_SETTINGS, f"cannot keep track in {path}: {getattr(error, 'strerror', error)}; "
                       "run this as the file's owner, or set 'state' under 'notify'") from None

    def open_locked(self, path: str) -> sqlite3.Connection:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        self.lock = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "rb")
        fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        db = sqlite3.connect(path)
        db.executescript(TABLES)
        return db

    @staticmethod
    def open_copy(path: str) -> sqlite3.Connection:
        db = sqlite3.connect(":memory:", uri=True)
        db.executescript(TABLES)
        try:
            with open(path, "rb") as file:
                if not file.read(1):
                    return db
        except FileNotFoundError:
            return db
        except PermissionError:
            print(f"jobeff-notify: you may not read {path}, so this also shows what has been sent", file=sys.stderr)
            return db
        db.execute("ATTACH ? AS kept", (f"file:{quote(path)}?mode=ro",))
        db.executescript("INSERT INTO main.done SELECT * FROM kept.done; INSERT INTO main.round SELECT * FROM kept.round;"
                         "DETACH kept")
        return db

    def close(self) -> None:
        self.db.close()
        if self.lock:
            self.lock.close()

    def things(self, user: str, rule: str) -> Set[str]:
        return {thing for thing, in self.db.execute("SELECT thing FROM done WHERE user = ? AND rule = ?", (user, rule))}

    def seconds_since(self, user: str, rule: str) -> float:
        last, = self.db.execute("SELECT max(time) FROM done WHERE user = ? AND rule = ?", (user, rule)).fetchone()
        return float("inf") if last is None else self.now - float(last)

    def add(self, deeds: List[Deed]) -> None:
        with self.db:
            self.db.executemany("INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?)", [(*deed, self.now) for deed in deeds])

    def take_back(self, deeds: List[Deed]) -> None:
        with self.db:
            self.db.executemany("DELETE FROM done WHERE user = ? AND rule = ? AND thing = ?", deeds)

    def last_round(self) -> Optional[Round]:
        row = self.db.execute("SELECT * FROM round").fetchone()
        return Round(*row) if row else None

    def set_round(self, latest: Round) -> None:
        with self.db:
            self.db.execute("DELETE FROM round")
            self.db.execute("INSERT INTO round VALUES (?, ?, ?, ?)", latest)
