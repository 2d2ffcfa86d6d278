#!/usr/bin/env bats
# The life of the .deb under systemd and Slurm's own units, on a configless cluster with a dynamic node.
# The tests are its stages, in order. What an admin types is taken from docs/install.md.
# bats file_tags=systemd

load helpers

setup_file() {
    one_at_a_time
    "$CLUSTER" package deb | "$CLUSTER" run root 'mkdir -p packages; tar -C packages --no-overwrite-dir -xmf -'
    await_node
}

await_node() {
    "$CLUSTER" run root "await 'sinfo -h -o %t | grep -qx idle'"
}

# follow HEADING: runs that section's commands as root.
follow() {
    local commands
    commands=$(sed -n "/^#* $1\$/,/^#/ s/^    //p" "$BATS_TEST_DIRNAME/../../docs/install.md")
    [ -n "$commands" ]
    as root "set -e; cd ~/packages; ${commands//HOST/ctl}"
}

assert_job_is_measured() {
    run_job -c2 --mem=900M <<<'srun work tally cpu hold 30 spin 1'
    assert_cpu_time 2
    assert_memory_peak 30
    assert_blocks job.out 1
    assert_file_matches job.out '^Details: jobeff-query '
}

# As a login host that has no file of Slurm's or of jobeff's.
from_bare_host() {
    as root "as-login-host sh -c 'mount -t tmpfs none /etc/slurm; mount -t tmpfs none /run/slurm; SLURM_CONF_SERVER=ctl $1'"
}

@test "installed and enabled with no file but those that Slurm hands out, it measures a job" {
    follow Install
    as root 'rm /etc/jobeff.yaml'
    follow 'On a configless cluster'
    await_node
    as root "await 'jobeff-query --check >checked' || { cat checked; false; }"
    assert_job_is_measured
    assert_matches "$(as root 'nsenter -m -t $(systemctl show -P MainPID slurmd) jobeff-query --check')" '^ok +/run/slurm/conf/plugstack.conf loads'
    assert_matches "$(from_bare_host "jobeff-query $JOB")" "^Job $JOB .*finished"
    assert_matches "$(from_bare_host 'jobeff-query --check')" '^ok +the collector on ctl answers'
}

@test "advice on a dynamic node, whose size slurm.conf does not tell, is accepted" {
    run_job -c4 --mem=1500M -t 1-0 <<<'work spin 21'
    assert_job 'any(.changes[]; .new == "--cpus-per-task=1") and any(.changes[]; .new == "--mem=100M")'
    guest "sbatch --test-only $(jq -r '[.jobs[0].changes[].new] | join(" ")' <<<"$JSON") --wrap true"
}

@test "a job runs through a reload and a restart of both units, and an upgrade" {
    submit <<<'work mark started tally cpu spin 1 await upgraded; srun work tally cpu spin 1'
    await '[ -e started ]'
    # A slurmd that is stopped in mid-reconfigure misses the signal.
    as root 'old=$(systemctl show -P MainPID slurmd); scontrol reconfigure && await "[ ! -e /proc/$old ] && systemctl -q is-active slurmd"'
    as root 'systemctl restart slurmd slurmctld && cd ~/packages && rm jobeff_*.deb && mv later.deb jobeff_later.deb'
    follow Upgrade
    as root "await 'jobeff-query --check >/dev/null'; touch upgraded"
    await_job
    assert_job '.state == "COMPLETED" and .nodes[0].step_count == 2'
    assert_cpu_time 2
    assert_blocks job.out 1
    as root "await '[ \$(pgrep -cx jobeff-agent) = 2 ] && [ \$(pgrep -cf ^/usr/libexec/jobeff/jobeff-collector) = 2 ]'"
    assert_silent as root 'systemctl list-units --failed --no-legend "slurm*"'
}

@test "after a reboot, history is there, a job that it cut off is incomplete, and new jobs are measured" {
    run_job <<<'true'
    before=$JOB
    submit --no-requeue --jobeff-interval=1 <<<'work spin 3 mark spun await never'
    await "[ -e spun ] && jobeff-query $JOB >/dev/null 2>&1"
    "$CLUSTER" reboot
    as root "await 'scancel $JOB; scontrol update NodeName=ctl State=RESUME; sinfo -h -o %t | grep -qx idle' 2>/dev/null"
    await "jobeff-query -n -o State $JOB | grep -qE 'NODE_FAIL|CANCELLED'"
    load_job
    assert_job '.cpu_seconds > 0 and .complete == false'
    guest "jobeff-query $before"
    assert_job_is_measured
    as root "await 'jobeff-query --check >checked' || { cat checked; false; }"
}

@test "removed, it leaves Slurm running, no process, and the store" {
    follow Remove
    await_node
    guest 'srun true'
    as root "await '! pgrep ^jobeff' && [ ! -e /usr/bin/jobeff-query ]"
    assert_equal "$(as root "sqlite3 /var/lib/jobeff/jobeff.db 'PRAGMA integrity_check; SELECT count(*) > 4 FROM jobs'" | xargs)" 'ok 1'
}
