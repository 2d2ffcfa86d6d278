#!/usr/bin/env bats
# Percentages depend on getting whole CPUs, so these tests have the guest to themselves.

load helpers

setup_file() {
    one_at_a_time
}

# bats test_tags=core
@test "a node where no step ran is idle, and is named" {
    run_job -N2 <<<'work tally cpu spin 8'
    assert_job '.complete and .cpus == 2 and (.cpu_efficiency | between(0.4; 0.55))'
    assert_job '.cpu_efficiency * .cpu_allocated_seconds - .cpu_seconds | near(0; 0.001)'
    assert_job '.nodes[1] | .name == "n2" and .cpu_seconds == 0 and .steps == 0'
    assert_matches "$(guest "jobeff-query $JOB")" '^Idle: no step ran on n2\.$'
    assert_file_matches job.out '^These figures cover 1 of 2 nodes: no step reported from n2\.$'
}

# bats test_tags=core
@test "a requeued job has two attempts, and their total" {
    submit --open-mode=append <<'END'
[ -e busy ] && exec sleep 4
work spin 8 mark busy spin 600
END
    await '[ -e busy ]'
    as root "scontrol requeue $JOB"
    await "scontrol show job $JOB | grep -q 'StartTime=.*Restarts=1\|JobState=PENDING'"
    await_job
    as root "scontrol update JobId=$JOB StartTime=now"
    await_job 2
    assert_json '[.jobs[] | [.attempt, .state]] == [[2, "COMPLETED"], [1, "REQUEUED"]]'
    assert_json '.jobs[0].cpu_efficiency < 0.1 and (.jobs[1].cpu_efficiency | between(0.8; 1.02))'
    assert_json '.jobs[0].all_attempts.cpu_seconds - ([.jobs[].cpu_seconds] | add) | near(0; 0.001)'
    assert_matches "$(guest "jobeff-query $JOB")" '^All 2 attempts: .* CPU efficiency [5-7][0-9]%'
    assert_blocks job.out 2
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\) was requeued after'
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\), attempt 2, finished'
}

@test "a resized job is one run, set against the CPUs that it held at each time" {
    submit -N2 <<<'srun work spin 6; touch shrink; work spin 6 await shrunk'
    await '[ -e shrink ]'
    before=$(guest 'date +%s')
    guest "scontrol update JobId=$JOB NumNodes=1 >/dev/null; touch shrunk"
    await_job
    assert_json '.jobs | length == 1'
    assert_job '.resized and .state == "COMPLETED" and (.cpu_efficiency | between(0.75; 1.02))'
    assert_job '.nodes[0].cpu_allocated_seconds == .elapsed_seconds'
    assert_job "($before - (.start_time | sub(\"\\\\+00:00\"; \"Z\") | fromdate)) as \$held
        | .nodes[1].cpu_allocated_seconds | between(\$held; \$held + 2)"
    assert_file_matches job.out '^CPU Efficiency: +(7[5-9]|[89][0-9]|10[0-2])% .* of 1\.[4-7] cores'
}

@test "the series follows the job, at the job's own interval" {
    run_job -c2 <<'END'
#SBATCH --jobeff-interval=1
work sleep 4 spin 4
END
    assert_job '.nodes[0].series | length >= 8 and all(.[1:-1][]; .seconds == 1)'
    assert_job '.nodes[0].series | .[2].cpu_cores < 0.1 and (.[-3].cpu_cores | between(0.8; 1.1))'
}
