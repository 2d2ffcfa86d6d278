#!/usr/bin/env bats
# Percentages depend on getting whole CPUs, so these tests have the guest to themselves.
# Launching steps takes up to 3 seconds, hence the lower bounds. The
# workloads are long enough to meet those while another guest keeps the host busy.

load helpers

setup_file() {
    one_at_a_time
}

@test "a node where no step ran is idle, and is named" {
    run_job -N2 <<<'work tally cpu spin 12'
    assert_job '.complete and .cpus == 2 and (.cpu_efficiency | between(0.35; 0.55))'
    assert_job '.cpu_efficiency * 2 * (.elapsed_seconds - .overhead_seconds) - .cpu_seconds | between(-0.6; 0.001)'
    assert_job '.nodes[1] | .name == "n2" and .cpu_seconds == 0 and .step_count == 0'
    assert_matches "$(guest "jobeff-query $JOB")" '^Idle: no step ran on n2\.$'
    assert_file_matches job.out '^Idle: no step ran on n2\.$'
    # A script with srun may have a step there whose readings are late.
    run_job -N2 <<<'srun -N1 -n1 -w n1 true'
    assert_file_matches job.out '^These figures cover 1 of 2 nodes: no step reported from n2\.$'
}

# bats test_tags=long,core
@test "a requeued job has two attempts, and their total" {
    submit -J sbatch --open-mode=append <<'END'
[ -e busy ] && exec sleep 4
work spin 10 mark busy spin 600
END
    await '[ -e busy ]'
    as root "scontrol requeue $JOB"
    await "scontrol show job $JOB | grep -q JobState=PENDING"
    await_job
    as root "scontrol update JobId=$JOB StartTime=now"
    await_job 2
    assert_json '[.jobs[] | [.attempt, .state]] == [[2, "COMPLETED"], [1, "REQUEUED"]]'
    assert_json '.jobs[0].cpu_efficiency < 0.1 and (.jobs[1].cpu_efficiency | between(0.7; 1.05))'
    assert_json '.jobs[0].all_attempts.cpu_seconds - ([.jobs[].cpu_seconds] | add) | near(0; 0.001)'
    assert_matches "$(guest "jobeff-query $JOB")" '^All 2 attempts: .* CPU efficiency [4-7][0-9]%'
    assert_blocks job.out 2
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\) was requeued after'
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\), attempt 2, finished'
}

# bats test_tags=long
@test "a resized job is one run, set against the CPUs that it held at each time" {
    submit -N2 <<<'srun work spin 10; touch shrink; work spin 10 await shrunk'
    # In one command: until the resize, n2 is held and idle.
    before=$(guest "work await shrink && date +%s && scontrol update JobId=$JOB NumNodes=1 >/dev/null; touch shrunk")
    await_job
    assert_json '.jobs | length == 1'
    assert_job '.resized and .state == "COMPLETED" and (.cpu_efficiency | between(0.65; 1.05))'
    assert_job '.nodes[0].cpu_allocated_seconds == .elapsed_seconds'
    assert_job "($before - (.start_time | unix)) as \$held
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

@test "four busy threads use a quarter of sixteen CPUs" {
    run_job -c16 <<<'work threads 4 spin 56'
    assert_job '.cpus == 16 and (.cpu_efficiency | between(0.17; 0.27))'
}

@test "programs that run in turn give a flat series" {
    run_job --jobeff-interval=2 <<<'for program in 1 2 3 4 5 6; do work spin 1.7; done'
    assert_job '.nodes[0].series[1:-1] | length >= 4 and all(.[]; .cpu_cores | between(0.85; 1.1))'
}

# bats test_tags=core
@test "suspension is left out, in the job's output too" {
    submit <<<'exec work spin 3 mark half spin 13'
    await '[ -e half ]'
    as root "scontrol suspend $JOB"
    await "jobeff-query $JOB 2>/dev/null | grep -q 'is suspended after'"
    as root "scontrol resume $JOB"
    await_job
    assert_job '.suspended_seconds >= 3 and (.cpu_efficiency | between(0.7; 1.1))'
    assert_file_matches job.out '^CPU Efficiency: +(8[5-9]|9[0-9]|10[0-9])% '
    assert_file_matches job.out '^It was also suspended for'
}

@test "--mem=0, --exclusive and --mem-per-cpu give the real allocation" {
    run_job --mem=0 <<<'true'
    assert_job '.memory_allocated_bytes == (2000 | mib) and .cpus == 1'
    assert_file_matches job.out ' of 2 GiB$'
    run_job --exclusive <<<'true'
    assert_job '.memory_allocated_bytes == (1600 | mib) and .cpus == 16'
    assert_file_matches job.out ' of 16 cores'
    run_job -c3 --mem-per-cpu=50M <<<'true'
    assert_job '.memory_allocated_bytes == (150 | mib)'
}

# bats test_tags=long
@test "of 2,000 processes the busiest and largest are kept, and the totals are exact" {
    run_job --mem=1500M --jobeff-interval=5 <<'END'
work name busy spin 6 mark spun await stop &
work name large hold 80 mark held await stop &
work await spun await held crowd 2000 sleep 12 mark stop
wait
times >shell
END
    assert_job '.processes_peak == 2004 and .nodes[0].processes_cut and (.nodes[0].processes | length) == 32'
    assert_job '["busy", "large"] - [.nodes[0].processes[].name] == []'
    assert_job ".cpu_seconds | near($(shell_seconds); 1.5)"
    assert_matches "$(guest "jobeff-query --processes $JOB")" '^In the totals, but not listed: all but the busiest'
}

# Here because srun's own CPU time, which the slack must cover, grows in a crowded guest.
# bats test_tags=core
@test "the summary of a cancelled job has the steps that were still running" {
    submit -N2 --jobeff-interval=10m <<<'srun sh -c "exec work tally cpu spin 4 mark \$SLURM_PROCID sleep 600"'
    await '[ -e 0 ] && [ -e 1 ]'
    guest "scancel $JOB"
    await_job
    assert_cpu_time 1.5
    # The other node may not be heard in time, and then the summary must say so.
    assert_file_matches job.out 'of 2 cores, 00:00:(08|09|10) used$|^These figures cover 1 of 2'
    assert_file_matches job.out ' 00:00:(0[4-9]|10) used$'
}
