#!/usr/bin/env bats
# A node that is made slow on purpose. Each node has two of the guest's four CPUs to itself.

load helpers

N2_CGROUP=/sys/fs/cgroup/system.slice/n2_slurmstepd.scope

setup_file() {
    one_at_a_time
    reconfigure cgroup.conf:ConstrainCores=yes 'NodeName=DEFAULT Sockets=1 CoresPerSocket=4 RealMemory=2000' \
        'NodeName=n1 NodeHostname=ctl Port=6821 CpuSpecList=2,3' 'NodeName=n2 NodeHostname=ctl Port=6822 CpuSpecList=0,1'
}

teardown_file() {
    as root "echo max >$N2_CGROUP/cpu.max"
    reconfigure
}

# run_everywhere SCRIPT: four times on each node. Loads the nodes' signs.
run_everywhere() {
    NAME=${TEST_DIR##*/}
    # Polling would itself take the jobs' CPUs, so sbatch waits first.
    JSON=$(guest "for node in n1 n2; do sbatch --wait --parsable -a 1-4 -w \$node -J $NAME -o /dev/null --wrap '$1' >>jobs & done; wait
        for job in \$(cat jobs); do await-job \$job 4; done; jobeff-query --sick-nodes --name $NAME --json" | jq '.totals | INDEX(.node)')
}

# bats test_tags=long
@test "a sound cluster has no alarm" {
    run_everywhere 'work spin 8'
    assert_json 'length == 2 and all(.[]; .alarm == null and .compared_runs == 4 and .slow_runs == 0 and .cpu_taken < 0.1)'
    assert_matches "$(guest "jobeff-query --sick-nodes --name $NAME")" '^No alarm on 2 nodes\.$'
}

# bats test_tags=long
@test "a node that is throttled has its CPU taken, and its runs are slow" {
    as root "echo 50000 >$N2_CGROUP/cpu.max"
    run_everywhere 'work spin 6'
    as root "echo max >$N2_CGROUP/cpu.max"
    assert_json '.n1.alarm == null and .n2.alarm == "CPU taken, slow runs"'
    assert_json '.n2 | .slow_runs == 4 and (.run_time_ratio | between(1.7; 9)) and (.cpu_taken | between(0.4; 0.95))'
}

# bats test_tags=long
@test "a node that lacks what the others have fails its jobs" {
    JSON=$(guest "for node in n1 n2 n1 n2 n1 n2 n1 n2; do sbatch --parsable -w \$node -J ${TEST_DIR##*/} -o /dev/null \
        --wrap 'sleep 3; [ \$SLURMD_NODENAME = n2 ]'; done >jobs; for job in \$(cat jobs); do await-job \$job 1; done
        jobeff-query --sick-nodes --name ${TEST_DIR##*/} --json" | jq '.totals | INDEX(.node)')
    assert_json '.n1.alarm == "failures" and .n1.failed_runs == 4 and .n2.alarm == null'
}
