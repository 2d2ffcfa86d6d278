#!/usr/bin/env bats
# jobeff-notify with real jobs, and a mail server that delivers to /var/mail.

load helpers
load portals

setup_file() {
    one_at_a_time
    reconfigure
}

setup() {
    TEST_DIR=/var/tmp/test-$SRANDOM
    "$CLUSTER" run root "mkdir -m 777 $TEST_DIR; rm -rf /var/mail/* /var/lib/jobeff-notify /home/*/.jobeff-no-mail"
}

teardown() {
    as root 'touch stop; sed -i "/^notify:/,\$d" /etc/jobeff.yaml'
}

teardown_file() {
    reconfigure
}

# with_rules <YAML: what stands under "notify:", beside the sender and the staff.
with_rules() {
    { printf '%s\n' notify: '  from: Cluster Help <root@localhost>' '  staff: carol' && sed 's/^/  /'; } |
        as root 'sed -i "/^notify:/,\$d" /etc/jobeff.yaml; cat >>/etc/jobeff.yaml'
}

# mails_of USER COUNT: waits until there are that many, and prints them.
mails_of() {
    as root "await '[ \$(grep -c \"^From \" /var/mail/$1 2>/dev/null) = $2 ]' 2>/dev/null; cat /var/mail/$1"
}

await_idle() {
    as root "await '[ \$(jobeff-query -n -s R --where Idle\\>=5s 2>/dev/null | wc -l) = $1 ]'"
}

@test "idle jobs are printed, then mailed once within the cap, and only then given to the site's command" {
    guest 'printf "%s\n" "#!/bin/sh" "cat >>$PWD/given; echo noted by \$JOBEFF_RULE" >note; chmod +x note'
    with_rules <<END
max_mails: 1
rules:
  idle: {where: Idle>=5s, command: $TEST_DIR/note}
END
    submit -N2 -c2 -J "$ODD_NAME"$'\nBcc: root\n\n.\n$(touch owned)' --jobeff-interval=1 <<<'work await stop'
    odd=$JOB
    JOB_USER=bob submit -a 1-2 -o /dev/null --jobeff-interval=1 <<<'work await stop'
    await_idle 3

    printed=$(as root jobeff-notify)
    assert_matches "$printed" '^To: alice$'
    assert_matches "$printed" '^Nothing was sent or run'
    as root '[ ! -e given ] && [ ! -e /var/lib/jobeff-notify ]'

    assert_silent as root 'jobeff-notify --send'
    mail=$(mails_of alice 1)
    assert_matches "$mail" "^Subject: Idle: job $odd on test$"
    assert_lacks $'^Bcc|\e' "^  Job $odd \(=1\+1\|a.n\"b\", %s <script>.x1b" echo "$mail"
    assert_matches "$mail" "^To end the job: +scancel $odd$"
    summary=$(mails_of carol 1)
    assert_matches "$summary" '^Waiting for a later run, as max_mails is 1 \(1\):$'
    assert_matches "$summary" "^  alice: idle $odd: noted by idle$"
    JSON=$(as root 'cat given' | jq -s .)
    assert_json "length == 1 and .[0].job_id == $odd and (.[0].name | endswith(\"\$(touch owned)\")) and .[0].nodes[0].cpus == 2"

    as root 'jobeff-notify --send; jobeff-notify --send'
    assert_matches "$(mails_of bob 1)" '^Subject: Idle: 2 jobs on test$'
    mails_of carol 2 >/dev/null
    mails_of alice 1 >/dev/null
    assert_equal "$(as root 'wc -l <given; squeue -h -t R -r -o %Z | grep -cx $PWD; ls owned /var/mail/root 2>/dev/null' | xargs)" '3 3'
}

# bats test_tags=long
@test "a user who opted out gets no mail, and one who is exempt is not given to the command either" {
    guest 'printf "%s\n" "#!/bin/sh" "scancel \$(python3 -c \"import json, sys; print(json.load(sys.stdin)[sys.argv[1]])\" job_id)" >end; chmod +x end
        chmod 700 ~; touch ~/.jobeff-no-mail'
    with_rules <<END
exempt: [bob]
rules:
  idle: {where: Idle>=5s, command: $TEST_DIR/end}
END
    JOB_USER=bob submit -o /dev/null --jobeff-interval=1 <<<'work await stop'
    submit --jobeff-interval=1 <<<'work await stop'
    await_idle 2
    as root 'jobeff-notify --send'
    summary=$(mails_of carol 1)
    assert_matches "$(grep -A1 'opted out' <<<"$summary")" '^  alice: '
    assert_matches "$(grep -A1 'exempt' <<<"$summary")" '^  bob: '
    await_job
    assert_job '.state == "CANCELLED"'
    assert_equal "$(as root 'squeue -h -t R -o %u; ls /var/mail' | xargs)" 'bob carol'
}

# bats test_tags=long
@test "a job whose readings have gone stale is not idle" {
    with_rules <<<'rules: {idle: {where: Idle>=5s}, lazy: {where: CPUEff<50%}}'
    submit -w n1 --jobeff-interval=1 <<<'sleep 400 & until [ -e stop ]; do sleep 2; done'
    await_idle 1
    assert_matches "$(as root jobeff-notify)" "alice: idle $JOB; lazy $JOB"
    printed=$(as root "agents=\$(agent-pids n1); trap 'kill -CONT \$agents' EXIT; kill -STOP \$agents
        until jobeff-query --where Idle=- $JOB >/dev/null 2>&1; do sleep 2; done; jobeff-notify")
    assert_matches "$printed" '^There is nothing new\.$'
}

# bats test_tags=long
@test "the digest has a line that Slurm takes, with which the job wastes less" {
    with_rules <<END
rules:
  unused_cores: {digest: cores, where: "Name=digested,CPUEff<50%"}
  unused_memory: {digest: memory, where: "Name=digested,MemEff<30%"}
  long_time_limits: {digest: time, where: "Name=digested,TimeEff<20%", having: UnusedLimitHrs>20}
  unmet: {digest: cores, where: Name=digested, having: UnusedCoreHrs>1000}
END
    run_job -J digested -c8 --mem=1500M -t 1-0 <<<'work hold 100 spin 21'
    # An end in the second of the sending would count in the next digest.
    await "((EPOCHSECONDS > $(date -d "$(jq -r '.jobs[0].end_time' <<<"$JSON")" +%s)))"
    as root 'jobeff-notify --send; jobeff-notify --send'
    mail=$(mails_of alice 1)
    assert_matches "$mail" '^1 job left 0\.0[0-9]+ core-hours unused\.$'
    assert_lacks Unmet '^1 job left 24 hours of time limit unused\.$' echo "$mail"
    assert_matches "$mail" '^    in place of --cpus-per-task=8 --mem=1500M --time=1-00:00:00$'
    assert_equal "$(grep -c '^  digested: 1 job; its line above mends this too$' <<<"$mail")" 2
    line=$(sed -n 's/^ *\(#SBATCH.*\)/\1/p' <<<"$mail")
    assert_matches "${line//$'\n'/;}" '^#SBATCH --cpus-per-task=1 --mem=1[2-9]0M --time=00:10:00$'
    run_job <<<"$line"$'\nwork hold 100 spin 21'
    assert_job '.state == "COMPLETED" and .cpu_efficiency > 0.8 and .changes == []'
    mails_of carol 1 >/dev/null
}
