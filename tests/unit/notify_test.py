"""jobeff-notify on a store's file, with a sendmail that keeps its mails. Prints TAP.

    notify_test.py BUILD_FOLDER
"""

import contextlib
import email
import email.policy
import io
import os
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "notify"))

import digests
import main
import memory

BUILD = Path(sys.argv[1]).resolve()
DAY = 86400
ENDED = "rules: {done: {jobs: ended, where: NCPUS>0}}"


def make_store():
    """Four one-hour jobs that have just ended: of u20001 to u20004."""
    subprocess.run([BUILD / "tests/bench/fill", "db", "4", "1", "2", "0", "3600", "1"], check=True)
    Path("sendmail").write_text('#!/bin/sh\n[ ! -e "broken.$3" ] || { echo no route; exit 75; }\ncat >"$(mktemp "mail.$3.XXXXXX")"\n')
    Path("sendmail").chmod(0o755)


def notify(settings, *words):
    here = os.getcwd()
    Path("yaml").write_text("".join(f"{'  ' if i else ''}{line}\n" for i, line in enumerate(
        ["notify:", "from: help@example.org", f"sendmail: {here}/sendmail", f"state: {here}/state/sent", *settings.split("\n")])))
    return notify_with_file(*words)


def notify_with_file(*words):
    sys.argv = ["jobeff-notify", "--config", "yaml", "--db", "db", *words]
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = main.main(str(BUILD / "jobeff-query"), "none")
        sys.stdout.flush()
        return status, output.buffer.getvalue().decode()


def recipients():
    return sorted(path.name[len("mail."):].rpartition(".")[0] for path in Path().glob("mail.*"))


def mail_to(recipient):
    path, = Path().glob(f"mail.{recipient}.*")
    return email.message_from_bytes(path.read_bytes(), policy=email.policy.default)


def test_without_send_it_only_prints():
    status, text = notify(ENDED)
    assert status == 0 and text.count("Subject: Done: job 500000") == 4 and "Would be mailed (4)" in text
    assert recipients() == [] and not Path("state").exists()


def test_the_cap_defers_and_nobody_is_mailed_twice():
    settings = f"{ENDED}\nmax_mails: 3\ndomain: example.org"
    assert "max_mails is 3 (1)" in notify(settings, "--send")[1] and len(recipients()) == 3
    assert "Would be mailed (1)" in notify(settings)[1]
    notify(settings, "--send")
    assert notify(settings, "--send") == (0, "")
    assert recipients() == [f"u2000{n}@example.org" for n in (1, 2, 3, 4)]


def test_a_mail_that_failed_is_tried_again():
    Path("broken.u20002").touch()
    status, text = notify(f"{ENDED}\nstaff: staff", "--send")
    assert status == 1 and "no mail to u20002" in text and "status 75: no route" in text
    assert "Failed (1)" in mail_to("staff").get_content()
    Path("broken.u20002").unlink()
    assert notify(ENDED, "--send")[0] == 0
    assert recipients() == ["staff", "u20001", "u20002", "u20003", "u20004"]


def test_commands_skip_the_exempt_but_not_those_who_opted_out():
    rule = """rules: {end: {jobs: ended, where: NCPUS>0, command: [/bin/sh, -c, 'cat >>given']}}"""
    settings = f"{rule}\nexempt: u20001\nopted_out: [u20002]\nmax_commands: 2"
    assert "max_commands is 2 (1)" in notify(settings, "--send")[1]
    notify(settings, "--send")
    notify(settings, "--send")
    assert recipients() == ["u20003", "u20004"]
    given = Path("given").read_text()
    assert given.count("\n") == 3 and '"u20002"' in given and '"u20001"' not in given


def test_a_command_waits_for_the_owners_mail():
    Path("broken.u20002").touch()
    notify("rules: {end: {jobs: ended, where: User=u20002, command: /bin/sh -c 'touch given'}}", "--send")
    assert not Path("given").exists()


def test_a_command_gets_no_task_that_no_mail_has_named():
    with contextlib.closing(sqlite3.connect("db", isolation_level=None)) as db:
        db.execute("UPDATE jobs SET uid = 1, user = 'ann', array_job_id = 9, array_task_id = run")
    for last in (1, 2):
        notify(f"rules: {{end: {{jobs: ended, where: array_task_id<={last}, command: /bin/true}}}}", "--send")
    assert recipients() == ["ann", "ann"]


def test_the_cap_does_not_hold_up_one_who_opted_out():
    assert "opted out (1)" in notify(f"{ENDED}\nmax_mails: 0\nopted_out: u20002", "--send")[1]


def test_a_digest_offers_no_line_for_a_name_that_ran_out_of_memory():
    group = {"lowers": ["memory"], "notes": {"too_much_memory": 1}}
    assert digests.helps(group, "memory") and not digests.helps(group, "time")
    assert not digests.helps({**group, "notes": {"out_of_memory": 1}}, "memory")


def test_a_name_stays_text_and_an_array_is_one_thing():
    with contextlib.closing(sqlite3.connect("db", isolation_level=None)) as db:
        db.execute("UPDATE jobs SET uid = 1, user = 'ann', array_job_id = 9, array_task_id = run, name = ?",
                   ("é\nBcc: x\n.\n\x1b[2J\u202e",))
    notify("rules: {done: {jobs: ended, where: array_task_id<3}}", "--send")
    notify(ENDED, "--send")
    mail = mail_to("ann")
    assert mail["Bcc"] is None and mail["Subject"] == "Done: 2 jobs on cluster"
    assert "  Job 9_1 (é\\nBcc: x\\n.\\n\\x1b[2J\\u202e), 01:00:00 on node00000\n" in mail.get_content()
    assert "reply and say so" in mail.get_content()


def test_a_digest_goes_once_and_its_round_outlasts_the_cap():
    settings = "max_mails: 2\nrules: {limits: {digest: time, where: TimeEff<50%, having: UnusedLimitHrs>1}}"
    # A period leaves out its last second, in which these jobs ended.
    with contextlib.closing(sqlite3.connect("db", isolation_level=None)) as db:
        db.execute("UPDATE jobs SET end_time = end_time - 1")
    for expected in (2, 4, 4):
        notify(settings, "--send")
        assert len(recipients()) == expected
    assert "1 job left 3 hours of time limit unused." in mail_to("u20001").get_content()


def test_digests_keep_their_weekday_and_leave_no_gap():
    first = digests.round_due(None, 7 * DAY, 100 * DAY)._replace(is_done=True)
    assert (first.since, first.until) == (93 * DAY, 100 * DAY)
    assert digests.round_due(first, 7 * DAY, 106 * DAY) is None
    assert digests.round_due(first, 7 * DAY, 107 * DAY - 5) == (107 * DAY, 100 * DAY, 107 * DAY - 5, False)
    assert digests.round_due(first, 7 * DAY, 130 * DAY).due == 128 * DAY


def test_two_runs_do_not_send_at_once():
    held = memory.Memory(os.path.abspath("state/sent"), True, 0)
    assert notify(ENDED, "--send") == (1, "jobeff-notify: another jobeff-notify is still running\n")
    held.close()


def test_a_mistake_is_named_and_nothing_is_sent():
    for settings, complaint in (
        (f"{ENDED}\nexmept: [a]", "yaml:6: unknown key 'exmept'; the nearest is 'exempt'"),
        (f"{ENDED}\nexempt: [a]\nexempt: [b]", "'exempt' is set twice"),
        (f"{ENDED}\nmax_mails: many", "it takes a number"),
        (f"{ENDED}\nstaff: -oQ", "is no mail address"),
        (f"{ENDED}\n\tx: y", "is not valid YAML"),
        ("rules: {done: {jobs: ended, where: NCPUS>0}, idle: {where: Idle>60}}", "rule idle: jobeff-query: '60' is no value of Idle"),
        ("rules:", "'rules' is empty"),
        ("rules: {idle: {where: Idle>1h, pause: 1h, command: /bin/true}}", "does not go with 'command'"),
        ("rules: {idle: {say: hello}}", "needs 'where'"),
        ("rules: {idle: {where: Idle>1h, command: scancel}}", "absolute path"),
        ("rules: {idle: {where: Idle>1h, digest: cores, command: /bin/true}}", "not for a rule with 'digest'"),
    ):
        status, text = notify(settings, "--send")
        assert status == 2 and complaint in text and recipients() == [], text


def test_the_usual_rules_are_valid_and_need_a_sender():
    Path("yaml").write_bytes("\ufeffcollector: ctl\r\n".encode())
    status, text = notify_with_file()
    assert status == 0 and text.startswith("There is nothing new.")
    assert "--send needs 'from'" in notify_with_file("--send")[1]


tests = [(name, test) for name, test in globals().items() if name.startswith("test_")]
failures = 0
print(f"1..{len(tests)}")
for number, (name, test) in enumerate(tests, 1):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_store()
        try:
            test()
            print(f"ok {number} - {name}")
        except Exception:
            failures += 1
            print(f"not ok {number} - {name}", *(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
sys.exit(failures > 0)
