#!/usr/bin/env bats
# Jobs that are confined to real CPUs. Here a node is the guest's four, so the tests take turns.

load helpers

setup_file() {
    one_at_a_time
    reconfigure cgroup.conf:ConstrainCores=yes 'NodeName=DEFAULT Sockets=1 CoresPerSocket=4 RealMemory=2000'
}

teardown_file() {
    reconfigure
}

# Polling would itself keep the job's cores busy.
run_job_undisturbed() {
    guest 'mkfifo done' </dev/null
    submit "$@" < <(cat && echo 'echo >done')
    guest 'cat done >/dev/null'
    await_job
}

@test "four busy threads fill four CPUs" {
    run_job_undisturbed -c4 <<<'work threads 4 spin 56'
    assert_job '.cpu_efficiency | between(0.7; 1.05)'
    assert_job '.nodes[0].processes[0] | .name == "work" and .threads == 4 and .allowed_cpus == "0-3"'
    assert_job '.threads_peak == 5'
}

# bats test_tags=core
@test "threads that are all bound to one CPU show on that core alone" {
    run_job_undisturbed -c4 --jobeff-interval=1 <<<'taskset -c 2 work threads 4 spin 14'
    assert_job '.nodes[0].processes[0] | .threads == 4 and .allowed_cpus == "2"'
    assert_job '.nodes[0].cores | map(.cpu) == [0, 1, 2, 3] and .[2].utilization > 0.85'
    assert_job '.nodes[0].cores | all(.[0, 1, 3]; .utilization < 0.25)'
    assert_job '.nodes[0].cores[2].series | length >= 3 and .[1].seconds == 6 and .[1].utilization > 0.9'
}

@test "eight threads on two CPUs wait for them" {
    run_job_undisturbed -c2 <<<'work threads 8 spin 12'
    assert_job '.cpu_stall_seconds > 0.5 * .elapsed_seconds and .forced_switches > 100'
    assert_job '.nodes[0].processes[0] | .threads == 8 and .allowed_cpus == "0-1"'
}

@test "cores that another program also used are not passed off as the job's" {
    guest 'taskset -c 0 work await started spin 8 mark stop >/dev/null 2>&1 &'
    run_job_undisturbed -c2 <<<'work mark started await stop'
    assert_job '.nodes[0].cores == [] and any(.not_measured[]; test("other programs also ran"))'
}

# bats test_tags=long
@test "one task on a core of two threads holds two CPUs" {
    reconfigure 'NodeName=DEFAULT Sockets=1 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=2000'
    run_job_undisturbed -c1 <<<'work spin 12'
    assert_job '.cpus == 2 and .nodes[0].core_count == 1 and (.cpu_efficiency | between(0.35; 0.56))'
    assert_file_matches job.out '^CPU Efficiency: +(4[5-9]|5[01])% .* of 2 CPUs'
    assert_file_matches job.out '^Slurm counts each core as 2 CPUs'
}
