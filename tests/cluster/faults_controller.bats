#!/usr/bin/env bats
# slurmctld goes and comes under a stream of jobs.

load helpers
load faults

teardown_file() {
    reconfigure
}

CONTROLLER='$(cat /run/slurmctld/slurmctld.pid)'

# A call that reaches Slurm 24.11 just as it stops goes unanswered for minutes. So the stream's jobs
# are held running when slurmctld goes, and end while it is away or coming back.

# bats test_tags=core
@test "slurmctld is reconfigured, restarted and killed" {
    guest 'job-stream start && job-stream hold && scontrol reconfigure && job-stream release 2'
    guest 'job-stream hold && slurm-service stop controller && job-stream release && slurm-service start controller && job-stream pass 2'
    # Slurm would launch a job again whose start it had not saved, and drain the node. A change makes it save.
    guest "job-stream hold && touch held && scontrol update job=\$(squeue -h -t R -o %i | tail -n 1) comment=held &&
        await '[ /var/lib/slurm/slurmctld/job_state -nt held ]' &&
        kill -9 $CONTROLLER && job-stream release 2 && slurm-service start controller && job-stream pass 2"
    assert_nothing_harmed_or_lost
}

@test "a reconfigure fails, and the old slurmctld goes on with its collector" {
    MEND='sed -i /^SchedulerType/d /etc/slurm/slurm.conf'
    # Only the controller loads a scheduler, and it does so after the jobcomp plugin.
    guest "job-stream start && job-stream hold && echo SchedulerType=sched/none-such >>/etc/slurm/slurm.conf &&
        ! scontrol reconfigure && $MEND && job-stream release 3"
    assert_nothing_harmed_or_lost
    assert_equal "$(guest 'pgrep -cf ^/usr/libexec/jobeff/jobeff-collector')" 2
}

# bats test_tags=long
@test "a backup controller takes over and hands back, and there is one store" {
    MEND='slurm-service stop backup'
    guest 'slurm-service configure SlurmctldTimeout=10 && slurm-service add-backup && slurm-service restart && slurm-service start backup'
    await_collector
    guest 'job-stream start && job-stream hold && scontrol takeover && await "grep -q \"records are forwarded\" /var/log/slurm/slurmctld.log" &&
        job-stream release 4 && job-stream hold && ls /var/lib/backup/spool/*.request &&
        slurm-service start controller && job-stream release 2'
    assert_nothing_harmed_or_lost
    assert_equal "$(guest 'cd /var/lib/backup; find . -type f')" ./collector.lock
    guest "$MEND"
}

# bats test_tags=core
@test "records also go to the jobcomp plugin that the site had, and sacct -c reads them" {
    guest "slurm-service configure JobCompLoc=$TEST_DIR/completed.txt; echo 'also_jobcomp: filetxt' >>/etc/jobeff.yaml
        slurm-service restart"
    await_collector
    JOB_USER=alice run_job -J chained <<<'exit 3'
    assert_job '.state == "FAILED"'
    assert_file_matches completed.txt "^JobId=$JOB UserId=alice.* Name=chained JobState=FAILED "
    assert_matches "$(guest 'sacct -c -o JobID,JobName,State')" "^$JOB +chained +FAILED"

    guest "sed -i s/filetxt/none-such/ /etc/jobeff.yaml; slurm-service restart controller"
    assert_logged slurmctld 'Slurm cannot load jobcomp/none-such'
    JOB_USER=alice run_job <<<'true'
}
