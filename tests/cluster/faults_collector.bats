#!/usr/bin/env bats
# The collector, the network, MUNGE and clocks fail under a stream of jobs.

load helpers
load faults

# bats test_tags=long,core
@test "the collector is killed again and again, also in mid-write" {
    # Writing is a small part of its time, so a trigger draws that out. The lock shows when.
    MEND="sqlite3 -cmd '.timeout 20000' $STORE 'DROP TRIGGER slow'"
    guest "sqlite3 -cmd '.timeout 20000' $STORE 'CREATE TRIGGER slow AFTER INSERT ON nodes BEGIN
        SELECT length(randomblob(3000000)); END' && job-stream start"
    guest "for kill in 1 2 3 4 5 6; do
            until grep -q \"WRITE $SERVICE .* 120 120\" /proc/locks; do ((SECONDS < 120)) || exit; done
            kill -9 $SERVICE; await '[ \$(pgrep -cf ^/usr/libexec/jobeff/jobeff-collector) = 2 ]'
        done; $MEND"
    assert_nothing_harmed_or_lost
}

@test "the collector is stopped, and few steps wait for it" {
    with_fault "kill -STOP $SERVICE" "kill -CONT $SERVICE" 10
    assert_few_waited 10
    assert_nothing_harmed_or_lost
}

# bats test_tags=long
@test "packets to the collector are dropped, and --flush sends what was spooled" {
    MEND='tc qdisc del dev lo ingress'
    guest 'job-stream start && modprobe -a sch_ingress cls_u32 act_gact && tc qdisc add dev lo ingress &&
        tc filter add dev lo parent ffff: protocol ip u32 match ip dport 6847 0xffff action drop &&
        job-stream pass 8 && job-stream stop'
    assert_few_waited 8
    await '[ $(ls /var/spool/nodes/n1 | wc -l) -ge 4 ] && ! ls -d /run/nodes/n1/closed.*'
    guest "$MEND"
    run -0 guest 'on-node n1 jobeff-query --flush && ls /var/spool/nodes/n1'
    assert_equal "$output" ''
    run -2 as alice 'jobeff-query --flush'
    guest 'job-stream check'
}

# bats test_tags=long
@test "munged is down for a while" {
    MEND='setpriv --reuid=munge --regid=munge --clear-groups munged'
    # An agent logs only a few causes a minute, and the tests before have used those up.
    guest 'slurm-service restart n1'
    # Slurm starts nothing without MUNGE, so the jobs that meet the fault must already be running.
    guest 'job-stream start && job-stream hold && kill $(cat /run/munge/munged.pid) && await "[ ! -e /run/munge/munged.pid ]" &&
        job-stream release && await "[ \$(cat stream.out.* | grep -c ^Details) = \$(ls stream.out.* | wc -l) ]"; '"$MEND"
    assert_logged n1 'readings will be sent later: .*MUNGE'
    guest 'job-stream pass 2'
    assert_nothing_harmed_or_lost
}

skew_clock_of_n2() {
    guest "echo $1 >/run/nodes/n2/skew"
}

# bats test_tags=long
@test "a node's clock is a minute off, and is then set" {
    MEND='rm /etc/ld.so.preload /run/nodes/n2/skew; kill -CONT '$SERVICE
    skew_clock_of_n2 60
    guest 'echo /opt/cluster/skew_clock.so >/etc/ld.so.preload; slurm-service restart n2; job-stream start && job-stream pass 2'
    skew_clock_of_n2 -60
    # What is spooled by the wrong clock is sent by the right one.
    guest "job-stream pass 2 && kill -STOP $SERVICE && job-stream pass 4 && job-stream stop &&
        await 'ls /var/spool/nodes/n2/*.request'; $MEND"
    guest 'job-stream check "NOT EXISTS (SELECT 1 FROM samples WHERE samples.run = jobs.run
        AND time NOT BETWEEN start_time - 4 AND end_time + 4)"'
}

@test "slurmstepd is killed: that job fails, and keeps what it had used" {
    guest 'job-stream start'
    JOB_USER=alice submit -w n1 --no-requeue --jobeff-interval=1 <<<'exec work hold 30 spin 2 sleep 2 mark spun await stop'
    guest "await '[ -e spun ]' && kill -9 \$(pgrep -f '^slurmstepd: .$JOB.batch') && scancel $JOB; touch stop; job-stream pass 2"
    await "jobeff-query $JOB | grep -q '^Incomplete: the readings of n1 stop before'"
    load_job
    assert_json '.jobs | length == 1'
    assert_job '.state != "COMPLETED" and .cpu_seconds > 2 and (.memory_peak_bytes | about_mib(30))'
    assert_nothing_harmed_or_lost
}
