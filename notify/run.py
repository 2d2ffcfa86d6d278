# SPDX-License-Identifier: GPL-2.0-or-later
"""One run: finds what is new, sends it within the caps, and tells the staff."""

import sys
from typing import Dict, List

import commands
import job_notices
import post
import words
from digests import Digests, round_due
from job_notices import Match
from letters import Letter, body_of
from memory import Deed, Memory
from post import Wish
from reader import Item, Reader
from settings import ADDRESS, Settings

LINES_OF_A_HEADING = 200
HANGS_MAX = 5  # then the server of the homes is taken to be down


class Run:
    def __init__(self, settings: Settings, reader: Reader, memory: Memory, sends: bool) -> None:
        self.settings, self.reader, self.memory, self.sends = settings, reader, memory, sends
        self.news: Dict[str, List[str]] = {}  # for the staff, by heading
        self.exempted: List[str] = []
        self.failures: List[str] = []
        self.mails = self.commands = self.hangs = 0

    def note(self, heading: str, line: str) -> None:
        self.news.setdefault(heading, []).append(line)

    def mail(self, recipients: List[str], subject: str, body: str) -> str:
        if self.sends:
            return post.send(self.settings, recipients, subject, body)
        post.show(recipients, subject, body)
        return ""

    def deliver(self, letter: Letter) -> bool:
        """Returns whether the letter is dealt with. If not, a later run writes it anew."""
        settings, user = self.settings, letter.user
        line = f"{words.printable(user)}: " + "; ".join(f"{part.rule.name} {part.gist}" for part in letter.parts)
        deeds = [deed for part in letter.parts for deed in part.deeds]
        if user in settings.exempt:
            self.exempted.append(line)
            return True
        wish = Wish.NO_MAIL if user in settings.opted_out else post.wish_of(user) if self.hangs < HANGS_MAX else Wish.HOME_HANGS
        if wish == Wish.HOME_HANGS:
            self.hangs += 1
            self.failures.append(f"no mail to {user} yet: their home, which may hold an opt-out, does not answer")
            return False
        if wish == Wish.NO_MAIL or user.isdigit() or not ADDRESS.fullmatch(user):
            self.memory.add(deeds)
            self.note("Not mailed, as they have opted out" if wish == Wish.NO_MAIL else "Not mailed, for lack of an address", line)
            return True
        if self.mails >= settings.max_mails:
            self.note(f"Waiting for a later run, as max_mails is {settings.max_mails}", line)
            return False
        body = body_of(letter, settings, can_opt_out=wish == Wish.MAIL)
        self.mails += 1
        # In this order, a crash can lose a mail but never repeat one.
        self.memory.add(deeds)
        error = self.mail([f"{user}@{settings.domain}" if settings.domain and "@" not in user else user], letter.subject, body)
        if error:
            self.memory.take_back(deeds)
            self.failures.append(f"no mail to {user}: {error}")
        else:
            self.note("Mailed" if self.sends else "Would be mailed", line)
        return not error

    def give_to_command(self, match: Match, job: Item, deed: Deed) -> None:
        rule, line = match.rule, f"{words.printable(match.user)}: {match.rule.name} {job['job']}"
        if self.commands >= self.settings.max_commands:
            self.note(f"Waiting for a later run, as max_commands is {self.settings.max_commands}", line)
            return
        # The mails took time, in which the job may have gone back to work.
        for current in self.reader.job_now(rule, job):
            self.commands += 1
            if not self.sends:
                self.note(f"Would be given to {rule.command[0]}", line)
                return
            self.memory.add([deed])
            has_succeeded, said = commands.run(rule, current)
            if has_succeeded:
                self.note(f"Given to {rule.command[0]}", f"{line}: {said}" if said else line)
            else:
                self.memory.take_back([deed])
                self.failures.append(f"{rule.command[0]} failed for job {job['job']}: {said}")

    def run_commands(self, match: Match) -> None:
        """A job whose mail has not gone yet waits for that."""
        done = self.memory.things(match.user, match.rule.name)
        for job in match.jobs:
            deed = Deed(match.user, match.rule.name, f"command {job['job_id']} {job['attempt']}")
            is_told = not match.rule.mails or job_notices.mail_deed(match, job).thing in done
            if is_told and deed.thing not in done:
                self.give_to_command(match, job, deed)

    def summary(self) -> str:
        parts = {**self.news, "Failed": self.failures, "Left alone, as they are exempt": self.exempted}
        lines: List[str] = []
        for heading, entries in parts.items():
            if entries:
                lines += ["", f"{heading} ({len(entries)}):", *(f"  {entry}" for entry in entries[:LINES_OF_A_HEADING])]
            if len(entries) > LINES_OF_A_HEADING:
                lines.append(f"  and {len(entries) - LINES_OF_A_HEADING} more")
        return "\n".join(lines[1:]) + "\n" if lines else "There is nothing new.\n"

    def tell_staff(self) -> None:
        """With no news, a run from cron is silent."""
        if not self.sends:
            print(f"{self.summary()}\nNothing was sent or run, and nothing is remembered. --send does that.")
        elif self.news:
            subject = f"jobeff-notify: {words.count(len(self.news.get('Mailed', [])), 'mail')} to users"
            error = self.mail(self.settings.staff, subject, self.summary()) if self.settings.staff else ""
            if error or not self.settings.staff:
                print(self.summary(), end="")
            if error:
                self.failures.append(f"no mail to the staff: {error}")
        for failure in self.failures:
            print(f"jobeff-notify: {failure}", file=sys.stderr)

    def work(self) -> None:
        """Every rule is asked before the first mail goes, so that a mistake in one stops them all."""
        rules = self.settings.rules
        matches = [match for rule in rules if rule.jobs for match in job_notices.matches_of(rule, self.reader.jobs(rule))]
        digest_rules = [rule for rule in rules if rule.digest]
        latest = round_due(self.memory.last_round(), self.settings.digest_seconds, self.memory.now) if digest_rules else None
        digests = Digests(self.reader, latest).letters(digest_rules, self.memory) if latest else []
        try:
            for letter in job_notices.letters_of(matches, self.memory):
                self.deliver(letter)
            for match in matches:
                # Without a name, the owner may be one who is exempt.
                if match.rule.command and match.user not in self.settings.exempt and not match.user.isdigit():
                    self.run_commands(match)
            if latest:
                self.memory.set_round(latest)
                self.memory.set_round(latest._replace(is_done=all([self.deliver(letter) for letter in digests])))
        finally:
            self.tell_staff()
