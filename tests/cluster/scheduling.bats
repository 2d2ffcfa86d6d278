#!/usr/bin/env bats
# Sites that run the epilog inside the job, adopt ssh sessions, preempt, or share CPUs by turns.

load helpers

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

@test "with PrologFlags=RunInJob, runs are complete: with an idle node, requeued, and not sampled" {
    reconfigure PrologFlags=RunInJob Epilog=/bin/true
    run_job -N2 --open-mode=append <<<'work tally cpu spin 1'
    assert_job '[.nodes[].step_count] == [1, 0] and all(.nodes[]; .cpu_seconds != null)'
    assert_cpu_time 0.7
    assert_blocks job.out 1

    submit <<<'[ -e started ] || work spin 2 mark started await never'
    await '[ -e started ]'
    # slurmd looks for the first run's steps for a second more, and would ignore the end of a second run meanwhile.
    as root "scontrol requeue $JOB; await 'squeue -h -t PD -j $JOB | grep -q .'; scontrol update JobId=$JOB StartTime=now+5"
    await_job 2
    assert_json '[.jobs[].state] == ["COMPLETED", "REQUEUED"] and .jobs[0].cpu_seconds < 1 and .jobs[1].cpu_seconds > 2'

    as root 'echo "partitions: [short]" >>/etc/jobeff.yaml'
    submit -p main <<<'true'
    await "jobeff-query $JOB 2>/dev/null | grep -q 'Not measured: anything, as the site'"
    await_slurm_done
    as root "await '! find /run/nodes -name \"n?.$JOB.*\" | grep .' && jobeff-query --check"
}

# bats test_tags=core
@test "what a job starts by ssh through pam_slurm_adopt is counted, and --check knows what would hide it" {
    reconfigure PrologFlags=Contain
    as root 'cp /etc/pam.d/sshd pam; printf "%s\n" "account required pam_slurm_adopt.so nodename=n2" "auth required pam_permit.so" "session required pam_permit.so" >/etc/pam.d/sshd
        ssh-keygen -q -t ed25519 -N "" -f key; chown alice key
        on-node n2 /usr/sbin/sshd -f /dev/null -o ListenAddress=127.0.0.1:2202 -o UsePAM=yes -o StrictModes=no -o AuthorizedKeysFile=$PWD/key.pub -o PidFile=$PWD/pid'
    submit -N2 <<'END'
ssh -F /dev/null -i key -p 2202 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 127.0.0.1 \
    "cd $PWD; exec work tally cpu name adopted hold 50 spin 3 sleep 11"
END
    await_job
    assert_matches "$(as root 'jobeff-query --check; true')" '^ok +pam_slurm_adopt puts'
    checked=$(as root 'echo "-session optional pam_systemd.so" >more; echo "session include $PWD/more" >>/etc/pam.d/sshd
        jobeff-query --check; kill $(cat pid); cp pam /etc/pam.d/sshd')
    assert_matches "$checked" '^FAIL +pam_systemd takes'
    assert_job ".state == \"COMPLETED\" and (.nodes[1] | .step_count == 0 and (.cpu_seconds - $(tally) | between(-0.4; 2.5)))"
    assert_job 'any(.nodes[1].processes[]; .name == "adopted" and .step == "extern") and all(.advice[]; .rule != "idle_nodes")'
    assert_job '.nodes[1].memory_peak_bytes | about_mib(50)'
}

# bats test_tags=core
@test "a job that is preempted and requeued has two attempts, and is not sized by the first" {
    reconfigure PreemptType=preempt/partition_prio PreemptMode=REQUEUE 'slurm.conf:PartitionName=spare Nodes=n1 PriorityTier=0'
    submit -p spare -c16 <<<'[ -e started ] || work tally cpu spin 2 mark started await never'
    await '[ -e started ]'
    as root "srun -Q -w n1 -c16 true; await 'squeue -h -t PD -j $JOB | grep -q .'; scontrol update JobId=$JOB StartTime=now"
    await_job 2
    assert_json '[.jobs[] | [.attempt, .state]] == [[2, "COMPLETED"], [1, "PREEMPTED"]] and .jobs[1].changes == []'
    assert_json ".jobs[1].cpu_seconds - $(tally) | between(-0.4; 0.7)"
}

# bats test_tags=long,core
@test "jobs that take turns under gang scheduling are set against their own turns" {
    reconfigure PreemptMode=GANG SchedulerTimeSlice=6 'slurm.conf:PartitionName=turns Nodes=n1 OverSubscribe=FORCE:2'
    submit -p turns -c16 --mem=100M -o first.out --jobeff-interval=1 <<<'work spin 18'
    first=$JOB
    submit -p turns -c16 --mem=100M --jobeff-interval=1 <<<'work spin 18'
    for JOB in $JOB $first; do
        await_job
        assert_job '.suspended_seconds >= 4 and (.cpu_seconds | between(18; 19))'
        assert_job '16 * .cpu_efficiency | between(0.6; 1.1)'
        assert_job '(.end_time | unix) - (.start_time | unix) - .suspended_seconds == .elapsed_seconds'
    done
}
