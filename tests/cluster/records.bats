#!/usr/bin/env bats
# Slurm's record of a job, which jobeff takes without knowing slurmctld's structures.

load helpers
load faults

UNPACKER=/usr/libexec/jobeff/jobeff-unpacker

teardown_file() {
    reconfigure
}

# slurms KEY: what scontrol shows of JOB now, as Unix time.
slurms() {
    guest "SLURM_TIME_FORMAT=%s scontrol show job $JOB" | grep -oP "\b$1=\K[0-9]+"
}

# bats test_tags=smoke
@test "a requeued job keeps its start, its partition and what it held on each node" {
    JOB_USER=alice submit -p short,main -N2 -n3 --mem-per-cpu=70M -t 9 <<<'work mark started await never'
    await '[ -e started ]'
    start=$(slurms StartTime) partition=$(guest "squeue -h -j $JOB -o %P")
    end=$(guest "await '[ \$(date +%s) -gt $((start + 2)) ]' && date +%s && scontrol requeuehold $JOB")
    await_job
    assert_job "[.state, (.start_time | unix), .partition, .time_limit_seconds] == [\"REQUEUED\", $start, \"$partition\", 540]"
    assert_job "(.end_time | unix | between($end; $end + 3)) and .suspended_seconds == 0"
    assert_job '[.nodes[] | [.name, .cpus, .memory_allocated_bytes]] == [["n1", 2, (140 | mib)], ["n2", 1, (70 | mib)]]'
    guest "scancel $JOB"
}

# bats test_tags=long,core
@test "a job that is requeued while suspended ended when it was suspended, and one that was resumed later" {
    for then in true 'scontrol resume'; do
        JOB_USER=alice submit <<<'work mark started await never'
        guest "await '[ -e started ]' && rm started && await '[ \$(date +%s) -gt $(($(await "squeue -h -t R -j $JOB | grep -q ." && slurms StartTime) + 1)) ]' && scontrol suspend $JOB"
        suspended=$(slurms SuspendTime)
        guest "await '[ \$(date +%s) -gt $((suspended + 2)) ]' && $then $JOB"
        resumed=$(slurms SuspendTime)
        end=$(guest "await '[ \$(date +%s) -gt $((resumed + 1)) ]' && date +%s && scontrol requeuehold $JOB")
        await_job
        [ "$then" != true ] || end=$suspended
        assert_job "(.end_time | unix | between($end; $end + 2)) and .suspended_seconds == $((resumed - suspended))"
        guest "scancel $JOB"
    done
}

# bats test_tags=smoke
@test "who cancelled a job is known, also if it was held" {
    JOB_USER=alice submit --hold <<<'true'
    guest "scancel $JOB"
    await_job
    assert_job '.state == "CANCELLED" and .cancelled_by == "root"'
}

@test "a build for another patch release, from a source that is off, gives whole records" {
    guest '[ -d /usr/src/slurm ]' || skip "this Slurm's source is not to be had"
    MEND="mv unpacker $UNPACKER"
    "$CLUSTER" package other_patch | guest 'tar --no-overwrite-dir -xmf -'
    guest "mv $UNPACKER unpacker && cp jobeff-unpacker $UNPACKER"
    reconfigure "PluginDir=$TEST_DIR:$(guest 'echo /usr/lib/*/slurm-wlm')"
    JOB_USER=alice submit -N2 <<<'work mark started await never'
    guest "await '[ -e started ]' && scontrol update JobId=$JOB NumNodes=1 && scontrol requeuehold $JOB"
    await_job
    assert_job '.state == "REQUEUED" and .resized and .node_list == "n[1-2]"'
    guest "await 'squeue -h -t PD -j $JOB | grep -q .' && scancel $JOB"
    await_job 2
    assert_job '.state == "CANCELLED" and .cancelled_by == "root"'
    guest "grep -q $TEST_DIR/jobcomp_jobeff.so /proc/\$(cat /run/slurmctld/slurmctld.pid)/maps && jobeff-query --json $JOB >/dev/null; $MEND"
    reconfigure
}

# bats test_tags=core
@test "records wait while the unpacker is missing or killed, and one that it cannot read is kept and told of" {
    MEND="mv unpacker $UNPACKER; rm -f /var/lib/jobeff/spool/*.bad"
    guest "mv $UNPACKER unpacker; pkill -9 -f ^$UNPACKER; true"
    JOB_USER=alice submit <<<'exit 4'
    await "grep -q 'records wait in the spool: cannot start $UNPACKER' /var/log/slurm/slurmctld.log"
    run -1 guest 'jobeff-query --check'
    assert_matches "$output" "^FAIL  Slurm's records cannot be read"
    # The same again, with the second half of its packed job overwritten.
    guest 'cd /var/lib/jobeff/spool && cp -p "$(ls | head -n 1)" draft && head -c 300 /dev/zero | tr "\0" "\177" |
        dd of=draft bs=1 seek=200 conv=notrunc status=none && mv draft 0123456789abcdef.request'
    guest "mv unpacker $UNPACKER"
    await_job
    assert_job '.state == "FAILED" and .exit_code == 4'
    await '[ -e /var/lib/jobeff/spool/0123456789abcdef.bad ]'
    run -1 guest 'jobeff-query --check'
    assert_matches "$output" "^FAIL  slurmctld's spool has 1 file that could not be read"
    guest 'rm /var/lib/jobeff/spool/*.bad'
    JOB_USER=alice run_job <<<'true'
    guest "pkill -9 -f ^$UNPACKER"
    JOB_USER=alice run_job <<<'true'
}

# bats test_tags=core
@test "jobs that slurmctld gives up while it starts are recorded" {
    reconfigure 'slurm.conf:PartitionName=doomed Nodes=n[1-2]'
    JOB_USER=alice submit -p doomed --begin=now+1hour <<<'true'
    pending=$JOB
    JOB_USER=alice submit -p doomed --no-requeue <<<'work mark started await never'
    await '[ -e started ]'
    reconfigure
    await "[ \$(jobeff-query --list --csv -n -o State $JOB $pending | grep -c 'FAIL\|CANCELLED') = 2 ]"
    assert_equal "$(guest "jobeff-query --list --csv -n -o Partition,NCPUS $JOB" | tr -d '\r')" doomed,1
}

@test "a collector behind an address that no interface has keeps the store" {
    MEND='ip route del local 192.0.2.7'
    guest "ip route add local 192.0.2.7 dev lo; echo 'collector: 192.0.2.7' >/etc/jobeff.yaml; slurm-service restart"
    JOB_USER=alice run_job -N2 <<<'srun true'
    assert_matches "$(guest 'jobeff-query --check; true')" '^ok +the collector on 192.0.2.7 answers'
    guest "$MEND"
    reconfigure
}
