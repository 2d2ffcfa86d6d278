#!/usr/bin/env bats
# The collector's life, and what happens while it is away.

load helpers

setup_file() {
    one_at_a_time
}

# The supervisor is the older process, and the service its child.
collector_pids() {
    as root 'pgrep -f ^/usr/libexec/jobeff/jobeff-collector' | xargs
}

service_pid() {
    as root 'pgrep -nf ^/usr/libexec/jobeff/jobeff-collector'
}

@test "a collector that is killed comes back" {
    as root "kill -9 $(service_pid)"
    await_collector
    run_job <<<'true'
    assert_equal "$(collector_pids | wc -w)" 2
}

@test "the next record brings back a collector that was killed with its supervisor" {
    as root "kill -9 $(collector_pids)"
    submit -H <<<'true'
    guest "scancel $JOB"
    await_job
    assert_job '.state == "CANCELLED" and .start_time == null and .cpu_efficiency == null'
}

# bats test_tags=core
@test "a reconfigure leaves one collector, and a running job whole" {
    submit --jobeff-interval=1 <<<'work tally cpu spin 2 mark spun await stop'
    await '[ -e spun ]'
    as root 'scontrol reconfigure'
    as root "await '[ \$(pgrep -cf ^/usr/libexec/jobeff/jobeff-collector) = 2 ] && jobeff-query $JOB >/dev/null 2>&1'"
    guest 'touch stop'
    await_job
    assert_cpu_time 0.5
}

@test "the collector ends with slurmctld, even on kill -9, and leaves the store in one file" {
    as root 'kill -9 $(cat /run/slurmctld/slurmctld.pid)'
    as root "await '! pgrep -f ^/usr/libexec/jobeff/jobeff-collector >/dev/null'"
    files=$(as root 'ls /var/lib/jobeff' | xargs)
    as root 'slurm-service start controller'
    await_collector
    assert_equal "$files" 'collector.lock jobeff.db spool'
}

@test "while the collector is stopped, jobs end and their readings wait in the spool" {
    pid=$(service_pid)
    as root "kill -STOP $pid"
    submit -w n1 <<<'work tally cpu spin 1'
    await_slurm_done
    spooled=$(as root 'ls /var/spool/nodes/n1 /var/lib/jobeff/spool | grep -c "\.request$"')
    as root "kill -CONT $pid; rm /run/nodes/n1/outage"
    assert_equal "$spooled" 2
    assert_blocks job.out 1

    guest 'srun -Q -w n1 true'
    await_job
    assert_job '.state == "COMPLETED"'
    assert_cpu_time 0.5
}

@test "sacct -c loads the plugin without starting anything" {
    before=$(collector_pids)
    guest 'sacct -c'
    assert_equal "$(collector_pids)" "$before"
}
