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

# bats test_tags=long
@test "while the collector is stopped, jobs end and their readings wait in the spool" {
    pid=$(service_pid)
    as root "kill -STOP $pid"
    submit -w n1 <<<'work tally cpu spin 1'
    await_slurm_done
    as root "await 'ls /var/spool/nodes/n1/*.request'"
    spooled=$(as root 'ls /var/spool/nodes/n1 /var/lib/jobeff/spool | grep -c "\.request$"')
    as root "kill -CONT $pid"
    assert_equal "$spooled" 2
    assert_blocks job.out 1

    await_job
    assert_job '.state == "COMPLETED"'
    assert_cpu_time 0.5
}

@test "sacct -c loads the plugin without starting anything" {
    before=$(collector_pids)
    guest 'sacct -c'
    assert_equal "$(collector_pids)" "$before"
}

# bats test_tags=long
@test "a node delivers less often once the collector follows over 60,000 jobs" {
    local sql='sqlite3 -cmd ".timeout 20000" /var/lib/jobeff/jobeff.db' heard=(null)
    as root "slurm-service stop controller; $sql; slurm-service start controller" <<'END'
INSERT INTO jobs (run, job_id, uid, state, last_reading_time) VALUES (4000000, 4000000, 0, 'RUNNING', unixepoch());
INSERT INTO reports SELECT NULL, 4000000, 'n', 4000000, 0, value, 0, 0, 0, '' FROM generate_series(1, 80000);
END
    await_collector
    submit --jobeff-interval=1 <<<'work await stop'
    for _ in 1 2 3 4; do
        heard+=("$(await "jobeff-query --json $JOB 2>/dev/null | grep -o '\"last_reading_time\": *\"[^\"]*' | grep -v '${heard[-1]}'" | cut -d'"' -f4)")
    done
    guest 'touch stop'
    as root "$sql 'DELETE FROM reports WHERE run = 4000000; DELETE FROM jobs WHERE run = 4000000'"
    reconfigure
    # The first answer comes too late for the second delivery, which is already planned. The
    # third moves to a multiple of the new period.
    JSON=$(($(date -d "${heard[4]}" +%s) - $(date -d "${heard[3]}" +%s)))
    assert_json 'near(60; 5)'
}
