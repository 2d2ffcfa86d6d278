#!/usr/bin/env bats
# A job's cores, when something else runs on them. A node is the guest's four.

load helpers
load advice

setup_file() {
    one_at_a_time
    reconfigure cgroup.conf:ConstrainCores=yes 'NodeName=DEFAULT Sockets=1 CoresPerSocket=4 RealMemory=2000'
    lower_min_runtime cpu_taken serial_program too_many_cores too_many_threads long_time_limit
}

teardown_file() {
    reconfigure
}

# bats test_tags=long,core
@test "a job whose cores another cgroup spins on is told so, and keeps its cores and time" {
    guest 'for cpu in 0 0 1 1; do taskset -c $cpu sh -c "work await started; until [ -e stop ]; do :; done" >/dev/null 2>&1 & done'
    run_job -c2 -t 1-0 <<<'work mark started threads 2 spin 10 mark stop'
    assert_advice cpu_taken
    assert_job '.changes == [] and .cpu_efficiency < 0.7'
    assert_file_matches job.out '^\* Something outside the job took its CPUs on n[12] for [3-8][0-9]%'
}

# bats test_tags=long,core
@test "a job whose own threads queue is not, and its cores are full" {
    run_job -c2 <<<'work threads 8 spin 20'
    assert_advice too_many_threads
    assert_job '.nodes[0].cores | length == 2 and all(.[]; .utilization | between(0.9; 1))'
}
