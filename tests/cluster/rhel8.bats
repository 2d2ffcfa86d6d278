#!/usr/bin/env bats
# A site like RHEL 8: an old kernel without PSI, cgroup v1, and jobacct_gather/linux, for which Slurm
# makes no cgroup that counts CPU time.
# bats file_tags=rhel8

load helpers
load advice

setup_file() {
    "$CLUSTER" run root 'uname -r | grep -q ^5.10 && ! grep -qs . /proc/pressure/cpu && grep -q jobacct_gather/linux /etc/slurm/slurm.conf'
    lower_min_runtime thrashing io_wait idle
}

teardown_file() {
    reconfigure
}

@test "CPU time is counted, of processes that live for less than a reading too, and is labelled" {
    run_job -c2 <<<'for i in $(seq 10); do work tally cpu spin 0.3; done; srun work tally cpu fork 1 spin 1'
    assert_cpu_time 1.5
    assert_job '.cpu_user_seconds + .cpu_system_seconds - .cpu_seconds | near(0; 0.01)'
    assert_job '.nodes[0].steps[1].cpu_seconds | between(1.9; 2.6)'
    assert_file_matches job.out '^Not measured: the last CPU time of processes that no one waited for'
    assert_matches "$(as root 'jobeff-query --check; true')" '^ok .*CPU time is from /proc'
}

@test "each task has its memory and its kill, and no CPU time is made up for it" {
    run_job -n2 -N1 --mem=100M <<<'srun sh -c "exec work hold \$((20 + 200 * SLURM_PROCID)) sleep 1"; true'
    assert_job '.oom_kills == 1 and (.nodes[0].steps[1].tasks | length == 2 and all(.cpu_seconds == null) and .[1].memory_peak_bytes > (60 | mib))'
    assert_file_matches job.out '^1 process was killed for lack of memory'
}

@test "processes that detach count as far as they were read" {
    run_job -c2 --jobeff-interval=1 <<'END'
work tally cpu detach spin 2 sleep 3 mark one
work tally cpu detach spin 2 mark two sleep 600
work await one await two sleep 3
END
    assert_cpu_time 0.9
}

@test "the series follows the job, and a restart of the agent loses nothing" {
    submit -w n2 --jobeff-interval=1 <<<'work tally cpu spin 3; work mark spun await killed sleep 4; work tally cpu spin 1'
    await '[ -e spun ]'
    as root 'kill -9 $(agent-pids n2 | tail -n 1); touch killed'
    await_job
    assert_cpu_time 0.7
    assert_job '[.nodes[0].series[].cpu_cores | values] | max < 1.3 and min < 0.1'
}

@test "a job that thrashes is given more memory, and no fewer cores" {
    guest 'head -c 150M /dev/urandom >data; sync data'
    advise -c4 --mem=100M --jobeff-interval=1 <<<'dd if=data iflag=nocache count=0 status=none; timeout 9 sh -c "while work map data scan; do :; done"; true'
    assert_job '.advice[0].rule == "thrashing" and .changes == [{old: "--mem=100M", new: "--mem=200M"}]'
}

@test "a job that waits for much data is not called idle" {
    guest 'mkfifo feed
        (for i in $(seq 14); do dd if=/dev/zero bs=1M count=10; sleep 0.7; done >feed) </dev/null >/dev/null 2>&1 &'
    run_job --jobeff-interval=2 <<<'dd if=feed of=/dev/null bs=1M status=none'
    assert_advice io_wait
}
