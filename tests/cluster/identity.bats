#!/usr/bin/env bats
# Arrays, heterogeneous jobs, and jobs that never start.

load helpers

@test "an array is found whole, by task, and by a task's raw id" {
    submit --array=3-4 -o /dev/null <<<'true'
    await_job 2
    assert_json '[.jobs[].array_task_id] | sort == [3, 4]'
    raw=$(jq '.jobs[] | select(.array_task_id == 3).job_id' <<<"$JSON")
    for id in "${JOB}_3" "$raw"; do
        JSON=$(guest "jobeff-query --json $id")
        assert_json "[.jobs[] | [.array_job_id, .array_task_id, .job_id]] == [[$JOB, 3, $raw]]"
    done
}

@test "a heterogeneous job is found whole, and by component" {
    submit -c1 : -c2 <<<'srun true : work tally cpu spin 2'
    await_job 2
    assert_json '[.jobs[] | [.het_job_offset, .cpus]] | sort == [[0, 1], [1, 2]]'
    assert_file_matches job.out "^Job $JOB\+0 .*finished"
    assert_file_matches job.out ' of 1 core, '
    JOB=$JOB+1 load_job
    assert_json '.jobs | length == 1'
    assert_cpu_time 0.3
}

# bats test_tags=core
@test "a heterogeneous step inside an ordinary job is counted" {
    run_job -N2 <<<'srun -n1 work tally cpu spin 2 : -n1 work tally cpu spin 2'
    assert_job '.cpu_seconds > 4'
    assert_cpu_time 1.5
}

# bats test_tags=core
@test "a job that is cancelled while pending never started" {
    for array in '' --array=1-5; do
        submit --begin=now+1hour $array <<<'true'
        guest "scancel $JOB"
        await_job
        assert_job '[.state, .cancelled_by, .start_time, .elapsed_seconds, .cpu_efficiency, .memory_efficiency, .nodes]
            == ["CANCELLED", "alice", null, null, null, null, []]'
        text=$(guest "jobeff-query $JOB")
        assert_matches "$text" 'was cancelled by alice and never started\.$'
        assert_lacks % '^State' echo "$text"
    done
}

# bats test_tags=core
@test "no time limit is shown as unlimited, and a default as the partition's" {
    run_job <<<'true'
    assert_job '.time_limit_seconds == null and .time_unlimited'
    assert_matches "$(guest "jobeff-query $JOB")" 'Time limit +unlimited *$'
    assert_lacks Limit '^CPU Efficiency' guest 'cat job.out'
    run_job -p short <<<'true'
    assert_job '.time_limit_seconds == 1200 and .partition == "short"'
}
