#!/usr/bin/env bats
# Slurm runs a scrontab entry by requeueing one job, again and again.

load helpers

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

# bats test_tags=long
@test "each run of a scrontab entry is advised as a job of its own, and its removal is no job" {
    reconfigure ScronParameters=enable
    guest "printf '%s\n' '#SCRON -J nightly --mem=1000M -t 1-0 -o $TEST_DIR/job.out --open-mode=append' \
        '* * * * * $(guest 'command -v work') hold 20 sleep 22' >entry && scrontab entry"
    JOB=$(guest 'squeue -h -n nightly -o %A')
    await_job 1
    await_job 2
    guest 'scrontab -r'
    # Records are stored in order, so that of the removal is in once a later job's is.
    entry=$JOB
    run_job -o /dev/null <<<'true'
    JOB=$entry load_job
    assert_json '(.jobs | length) == 2 and all(.jobs[]; .state == "COMPLETED" and .attempt == 1
        and .all_attempts.count == 1 and any(.advice[]; .text | test("^Memory peaked")))'
    assert_lacks attempt '^Job ' guest 'cat job.out'
    assert_matches "$(guest "jobeff-query --rollup $entry")" '2 jobs: 2 COMPLETED'
}
