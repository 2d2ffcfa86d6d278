#!/usr/bin/env bats
# jobeff-mail as Slurm's MailProg, with Debian's mail and RHEL 9's s-nail, and a mail server that delivers to /var/mail.

load helpers
load portals

setup_file() {
    one_at_a_time
    "$CLUSTER" run root 'rm -rf /var/mail/*'
    reconfigure MailProg=/usr/bin/jobeff-mail PreemptType=preempt/partition_prio PreemptMode=CANCEL \
        'slurm.conf:PartitionName=low Nodes=n2 PriorityTier=0' 'slurm.conf:PartitionName=high Nodes=n2 PriorityTier=1'
}

teardown_file() {
    as root 'ln -sf /etc/alternatives/mail /usr/bin/mail'
    reconfigure
}

# mail_about SUBJECT_REGEX: waits for that mail to alice, and prints it.
mail_about() {
    await "grep -qaE '^Subject: $1' /var/mail/alice 2>/dev/null"
    guest "LC_ALL=C awk '/^From / { if (wanted) exit; mail = \"\" } { mail = mail \$0 \"\\n\" }
        /^Subject: $1/ { wanted = 1 } END { printf \"%s\", mail }' /var/mail/alice"
}

body_of() {
    sed '1,/^$/d' <<<"$1"
}

@test "the mail about a job's end has its whole report, and that about its start nothing" {
    submit -w n1 --mail-type=BEGIN,END <<<'work spin 1'
    mail=$(mail_about "Slurm Job_id=$JOB .* Began")
    assert_matches "$mail" '^Subject: '
    assert_silent body_of "$mail"
    mail=$(mail_about "Slurm Job_id=$JOB .* Ended")
    text=$(guest "jobeff-query $JOB")
    assert_equal "$(body_of "$mail")" "$text"
}

@test "the mail waits for a node whose readings come late" {
    submit -N2 --mail-type=END --jobeff-interval=1 <<<'work await stop'
    await "jobeff-query $JOB >/dev/null 2>&1"
    as root 'slurmd=$(cat /run/slurmd-n2.pid); trap "kill -CONT $slurmd" EXIT; kill -STOP $slurmd; touch stop
        await "pgrep -x sleep -P \$(pgrep -d, jobeff-mail)" >/dev/null 2>&1'
    mail=$(mail_about "Slurm Job_id=$JOB .* Ended")
    await_job
    text=$(guest "jobeff-query $JOB")
    assert_equal "$(body_of "$mail")" "$text"
}

@test "a failed job's name adds no header and no command to its mail" {
    submit -w n1 --mail-type=FAIL -J "$ODD_NAME"$'\nBcc: bob\n\n~!touch /tmp/owned' <<<'exit 3'
    mail=$(mail_about "Slurm Job_id=$JOB ")
    assert_matches "$(body_of "$mail" | tr '\n' ' ')" "^Job $JOB \(=1\+1\|a.x0A.* failed \(exit code 3\)"
    assert_lacks $'^Bcc|\e' '^Subject: ' echo "$mail"
    as root '[ ! -s /var/mail/bob ] && [ ! -e /tmp/owned ]'
}

@test "an array's mail has its roll-up, and a task's its report" {
    submit -w n1 --array=1-3 --mail-type=END <<<'true'
    assert_matches "$(mail_about "Slurm Array Summary Job_id=${JOB}_")" "^Array $JOB .* 3 tasks: 3 COMPLETED"
    submit -w n1 --array=1-2 --mail-type=END,ARRAY_TASKS <<<'true'
    assert_matches "$(mail_about "Slurm Array Task Job_id=${JOB}_2 ")" "^Job ${JOB}_2 .*finished"
}

@test "a preempted job's mail has its report" {
    submit -p low -c16 --mail-type=FAIL <<<'work mark started await stop'
    await '[ -e started ]'
    guest 'sbatch -p high -o /dev/null --wrap true'
    assert_matches "$(mail_about "Slurm Job_id=$JOB .*PREEMPTED")" "^Job $JOB .*was preempted"
}

# decoded USER: the subject and the body of that user's one mail about JOB, as a mail reader shows them.
decoded() {
    as root "await \"grep -qa '^Job $JOB ' /var/mail/$1 2>/dev/null\""
    as root "cat /var/mail/$1" | python3 -c 'import email, email.policy, re, sys
mails = (email.message_from_bytes(b"From " + text, policy=email.policy.default) for text in re.split(rb"(?m)^From ", sys.stdin.buffer.read()))
[mail] = [mail for mail in mails if f"Job_id={sys.argv[1]} " in mail.get("Subject", "")]
sys.stdout.buffer.write((mail["Subject"] + "\n" + mail.get_content()).encode())' "$JOB"
}

@test "with either mail program, a name that is not ASCII reaches each of several recipients" {
    for program in s-nail bsd-mailx; do
        as root "ln -sf $program /usr/bin/mail"
        submit -w n1 --mail-type=END --mail-user="alice,-bbob,$TEST_DIR/file,bob Jr <carol>" -J $'größe字\xe9' <<<'true'
        for user in alice carol; do
            mail=$(decoded $user)
            assert_matches "$mail" "^Slurm Job_id=$JOB Name=größe字 Ended"
            assert_matches "$mail" "^Job $JOB \(größe字.+\) finished"
        done
        as root '[ ! -s /var/mail/bob ] && [ ! -e file ]'
    done
}
