#!/usr/bin/env bats
# Upgrades under running jobs: from the last release, and to one with one more metric.
# bats file_tags=long

load helpers
load faults

RELEASE=2b7fb75
NODE_FILES='./usr/lib/*/slurm-wlm/spank_jobeff.so ./usr/libexec/jobeff/jobeff-agent ./usr/libexec/jobeff/jobeff-summary'
CONTROLLER_FILES='./usr/lib/*/slurm-wlm/jobcomp_jobeff.so ./usr/libexec/jobeff/jobeff-collector'
LOGIN_FILES=./usr/bin/jobeff-query

# That release needs Slurm's source for its records, which is not to be had for 26.05.
has_release() {
    "$CLUSTER" run root '[ -d /usr/src/slurm ]'
}

setup_file() {
    one_at_a_time
    "$CLUSTER" run root "cd / && tar -cf /var/tmp/this.tar $NODE_FILES $CONTROLLER_FILES $LOGIN_FILES"
    has_release || return 0
    git -C "$BATS_TEST_DIRNAME/../.." archive $RELEASE | "$CLUSTER" package given | "$CLUSTER" run root 'cat >/var/tmp/released.tar'
}

teardown_file() {
    "$CLUSTER" run root "slurm-service stop; rm -f $STORE*; tar -C / -xf /var/tmp/this.tar"
    reconfigure
}

# install BUILD FILES
install() {
    guest "set -f; tar -C / --wildcards -xf /var/tmp/$1.tar $2"
}

start_with_release() {
    has_release || skip 'the last release cannot be built for this Slurm'
    guest "slurm-service stop; await '! pgrep -x jobeff-agent'; rm -rf $STORE* /usr/libexec/jobeff/jobeff-{agent,summary} /run/nodes/*/*"
    install released "${NODE_FILES%% *} $CONTROLLER_FILES $LOGIN_FILES"
    reconfigure
}

# Both nodes have a step from before the upgrade, and get one after it. On n1 the old one is the
# batch step. On n2 it ends while the new one runs.
submit_overlapping() {
    JOB_USER=alice submit -N2 -n2 -c2 --mem=200 --jobeff-interval=1 <<'END'
srun -Q -N1 -n1 -w n2 --overlap work tally cpu spin 2 mark started await joined spin 2 mark old-ends &
work tally cpu spin 1 await upgraded
srun -Q -N2 -n2 --overlap work tally cpu spin 2 mark joined await old-ends spin 3
wait
END
    await '[ -e started ]'
}

assert_counted_once() {
    guest 'touch upgraded'
    await_job
    assert_job '.state == "COMPLETED" and [.nodes[].step_count] == [2, 2]'
    # The two sruns take about as long as a share that was counted twice would.
    assert_job ".cpu_seconds - $(tally) - ([.nodes[].processes[] | select(.name == \"srun\").cpu_seconds] | add) | between(-0.4; 1.8)"
    assert_blocks job.out 1
}

# Jobs end while the collector is stopped, so that the spools of nodes and controller have files.
fill_spools() {
    MEND="kill -CONT $SERVICE"
    guest "job-stream start && kill -STOP $SERVICE && job-stream pass 3 && job-stream stop &&
        ls /var/spool/nodes/n1/*.request /var/lib/jobeff/spool/*.request"
}

assert_history_is_whole() {
    guest 'job-stream check'
    await "jobeff-query --check >/dev/null"
    assert_equal "$(guest "sqlite3 $STORE 'SELECT count(*) > 3, sum(lost IS NULL) FROM steps'")" '1|0'
}

@test "nodes and login hosts are upgraded before the controller" {
    start_with_release
    submit_overlapping
    fill_spools
    install this "$NODE_FILES $LOGIN_FILES"
    guest "slurm-service restart n1 n2; $MEND"
    assert_counted_once
    assert_matches "$(guest "jobeff-query --list $JOB")" "^$JOB .*COMPLETED"
    assert_matches "$(guest 'jobeff-query --totals user')" '^alice '
    # That collector would answer as if there were no condition.
    run -3 guest "jobeff-query --where 'NCPUS>99' 2>&1"
    assert_matches "$output" 'the collector is of an earlier release'
    install this "$CONTROLLER_FILES"
    guest 'slurm-service restart controller'
    assert_history_is_whole
}

@test "the controller is upgraded before the nodes and login hosts" {
    start_with_release
    submit_overlapping
    overlapping=$JOB
    fill_spools
    install this "$CONTROLLER_FILES"
    guest 'slurm-service restart controller'
    JOB_USER=alice run_job -N2 -o old.out <<<'srun work hold 50'
    assert_memory_peak 100
    assert_matches "$(guest "jobeff-query --list $JOB")" "^$JOB .*COMPLETED"

    install this "$NODE_FILES $LOGIN_FILES"
    guest 'slurm-service restart n1 n2'
    JOB=$overlapping
    assert_counted_once
    assert_history_is_whole
}

@test "a release with one more metric takes over while steps overlap" {
    "$CLUSTER" package next | guest 'cat >/var/tmp/next.tar'
    submit_overlapping
    install next "$NODE_FILES $CONTROLLER_FILES $LOGIN_FILES"
    guest 'slurm-service restart'
    assert_counted_once
    assert_job 'has("again_seconds") and .again_seconds == null'
    JOB_USER=alice run_job <<<'work spin 2'
    assert_equal "$(guest "sqlite3 $STORE 'SELECT again_seconds BETWEEN 2 AND 3, (SELECT max(again_cores) > 0
        FROM samples WHERE samples.run = jobs.run) FROM jobs WHERE job_id = $JOB'")" '1|1'
}
