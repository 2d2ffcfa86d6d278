#!/usr/bin/env bats
# A node's agent, its slurmd, a slurmstepd, its disk and a job's own processes fail.

load helpers
load faults

AGENT='$(agent-pids n1 | tail -n 1)'

# bats test_tags=core
@test "slurmd is restarted, reconfigured and stopped, and the agent killed: a running job loses nothing" {
    JOB_USER=alice submit -w n1 -n2 --mem=200M --jobeff-interval=1 <<'END'
head -c 30000000 /dev/zero >/dev/null
srun work tally cpu hold 40 mark started await restarted spin 1 await stopped spin 1 mark spun await stop
END
    await '[ -e started ]'
    guest "slurm-service restart n1 && scontrol reconfigure && await '[ \$(agent-pids n1 | wc -l) = 2 ]' && kill -9 $AGENT &&
        touch restarted && await 'on-node n1 jobeff-query --check | grep -q \"^ok.*agent answers\"' && slurm-service stop n1 &&
        touch stopped && await '[ -e spun ]' && slurm-service start n1 && touch stop"
    await_job
    assert_job '.state == "COMPLETED" and .nodes[0].step_count == 2 and .processes_peak <= 7'
    assert_job '.read_bytes | between(30e6; 32e6)'
    assert_job '.nodes[0].steps[1].tasks | length == 2 and all(.memory_peak_bytes | about_mib(40))'
    assert_cpu_time 2
    assert_blocks job.out 1

    # With no job left, it ends with slurmd.
    guest "slurm-service stop n1 && await '[ -z \"\$(agent-pids n1)\" ]' && slurm-service start n1"
}

# bats test_tags=long
@test "the agent is killed again and again under a stream of jobs, and none is harmed" {
    guest "job-stream start && for kill in 1 2 3 4; do job-stream hold && kill -9 $AGENT && job-stream release 2 || exit; done"
    assert_nothing_harmed_or_lost
}

# bats test_tags=long
@test "the agent hangs: a job waits for seconds, and its figures are unknown and not wrong" {
    MEND='pkill -CONT -x jobeff-agent'
    JOB_USER=alice submit -w n1 <<<'work mark started await hung; date +%s >times; srun -Q work spin 1; date +%s >>times; echo mine'
    await '[ -e started ]'
    guest "kill -STOP $AGENT; touch hung"
    await_slurm_done
    run -1 guest 'on-node n1 jobeff-query --check'
    assert_matches "$output" '^FAIL +no job is measured here: jobeff-agent does not answer'
    guest "$MEND"
    (($(guest 'cat times' | jq -s '.[1] - .[0]') < 15))
    assert_bytes job.out 'mine\n'
    await_job
    assert_job '.state == "COMPLETED" and .cpu_seconds == null and any(.not_measured[]; test("agent"))'
}

@test "the agent is killed with its supervisor: that job says so, and its epilog starts another" {
    guest 'kill -9 $(agent-pids n1)'
    JOB_USER=alice submit -w n1 <<<'work spin 1'
    await "jobeff-query $JOB 2>&1 | grep -q 'Not measured: .*agent'"
    load_job
    assert_job '.state == "COMPLETED" and .cpu_seconds == null and .advice == []'
    assert_logged n1 'this step is not measured, as jobeff-agent does not run'
    JOB_USER=alice run_job -w n1 <<<'work tally cpu spin 1'
    assert_cpu_time 0.5
    guest "slurm-service restart n1 && await '[ \$(agent-pids n1 | wc -l) = 2 ]'"
}

@test "the collector is stopped and the spool's disk frozen as a job ends: its readings wait" {
    MEND="fsfreeze -u disk; kill -CONT $SERVICE"
    mount_disk n1 /var/spool/jobeff
    guest "fsfreeze -f disk; kill -STOP $SERVICE"
    JOB_USER=alice submit -w n1 <<<'work tally cpu spin 1'
    await_slurm_done
    guest "await 'ps -L -o stat= -p $AGENT | grep -q D'; kill -CONT $SERVICE; touch -d '2 minutes ago' /run/nodes/n1/closed.*"
    run -1 guest 'on-node n1 jobeff-query --check'
    assert_matches "$output" '^FAIL +jobeff-agent has neither sent nor spooled 1 job'
    guest 'fsfreeze -u disk && on-node n1 jobeff-query --flush && on-node n1 umount /var/spool/jobeff && umount disk'
    await_job
    assert_cpu_time 0.5
}

# bats test_tags=core
@test "a step's slurmstepd is killed and the job goes on: that step ends then, as lost" {
    JOB_USER=alice submit -w n1 --jobeff-interval=1 <<'END'
srun work tally cpu spin 2 crowd 10 sleep 2 mark spun await killed &
work await killed sleep 6
kill -9 $!
END
    guest "await '[ -e spun ]' && kill -9 \$(pgrep -f '^slurmstepd: .${JOB}[.]0') && date +%s >killed"
    await "jobeff-query --json $JOB | grep -q '\"state\": \"COMPLETED'"
    await_slurm_done
    guest 'on-node n1 jobeff-query --flush'
    load_job
    assert_job "[.nodes[0].steps[].lost] == [false, true] and (.nodes[0].steps[1].end_time | unix | near($(guest 'cat killed'); 2))"
    assert_job '.complete == false and .processes_peak > 10 and .nodes[0].series[-2].processes < 5'
    assert_cpu_time 2
    assert_file_matches job.out '^Not measured: what a step used after its slurmstepd died'
    assert_matches "$(guest "jobeff-query --steps $JOB")" '^0 +work .* lost$'
}

@test "the epilog runs while a step is alive and starts ever more processes: its readings are stored" {
    JOB_USER=alice submit -w n1 --mem=200M --jobeff-interval=1 <<'END'
work tally cpu spin 2 mark spun
until [ -e stop ]; do work crowd 5 sleep 3 & sleep 0.5; done
END
    # slurmd finds a job's steps by their sockets, so it takes this one to have ended.
    agent=$(guest "await '[ -e spun ]' && await 'pgrep -xc work | grep -q ..' && rm /var/lib/slurm/n1/n1_$JOB.* && echo $AGENT")
    guest "scancel $JOB && await '! ls /run/nodes/n1/n1.$JOB.* && [ -z \"\$(squeue -h -j $JOB)\" ]' &&
        await 'jobeff-query --json $JOB | grep -q \"^      .cpu_seconds.: [2-9]\"' && pgrep -f '^slurmstepd: .${JOB}[.]batch'"
    guest "touch stop && await '! pgrep -f \"^slurmstepd: .${JOB}[.]\"' && on-node n1 jobeff-query --flush"
    load_job
    assert_json '.jobs | length == 1'
    assert_job ".state == \"CANCELLED\" and .cpu_seconds >= $(tally) - 0.4 and (.nodes[0].processes | length > 5)"
    assert_equal "$(guest "echo $AGENT; sqlite3 -readonly $STORE 'SELECT why FROM rejected'")" "$agent"
}

# bats test_tags=long
@test "a process is stuck in exec on a hung file system, and the job's readings go on" {
    MEND="rpc.nfsd -N 3 -G 10 1; await '! pgrep -x python3'; $NFS_MEND"
    mount_nfs
    guest 'on-node n1 mount -t nfs4 127.0.0.1:/ /mnt'
    # Exec closes the file, and that waits for the server. So does whoever then reads its /proc/PID/io.
    JOB_USER=alice submit -w n1 -c2 --mem=200M --jobeff-interval=1 <<'END'
python3 -c 'import os, time
fd = os.open("/mnt/file", os.O_WRONLY | os.O_CREAT)
os.write(fd, b"x" * 1000000)
open("written", "w").close()
while not os.path.exists("hung"): time.sleep(0.1)
os.execv("/bin/true", ["true"])' &
echo $! >stuck
work await blocked name meanwhile tally cpu hold 80 spin 4 free mark spun
wait
END
    guest "await '[ -e written ]' && rpc.nfsd 0 && touch hung && await 'timeout 3 cat /proc/\$(cat stuck)/io >/dev/null; [ \$? = 124 ]' &&
        touch blocked && await '[ -e spun ]' && rpc.nfsd -N 3 -G 10 1"
    await_job
    guest "on-node n1 umount -l /mnt; $NFS_MEND"
    assert_job '[.nodes[0].series[] | select(.cpu_cores > 0.3 and .memory_bytes > (75 | mib) and .processes >= 3)] | length >= 3'
    assert_job 'any(.nodes[0].processes[]; .name == "meanwhile") and (.written_bytes | between(1e6; 1.1e6))'
}

# bats test_tags=long
@test "--flush waits for whoever holds the spool, and fails if they keep it" {
    MEND='touch stop; slurm-service configure'
    guest 'sed -i s/ctl/ctl:1/ /etc/jobeff.yaml'
    JOB_USER=alice submit -w n1 <<<'true'
    guest "await 'ls /var/spool/nodes/n1/*.request' && { flock /var/spool/nodes/n1 work mark held await stop >/dev/null 2>&1 & } &&
        await '[ -e held ]' && slurm-service configure"
    run -3 guest 'on-node n1 jobeff-query --flush 2>&1'
    assert_matches "$output" 'another process holds the spool'
    guest 'on-node n1 jobeff-query --flush & touch stop; wait $!'
    assert_silent guest 'ls /var/spool/nodes/n1'
    await_job
}

@test "the summary is written by the job's user, and is there when sbatch --wait returns" {
    guest "strace -qq -f -o calls -e trace=setresuid,writev -p $AGENT & await 'grep -q \"TracerPid:.[1-9]\" /proc/$AGENT/status'
        setpriv --reuid=alice --regid=alice --init-groups sbatch -Q --wait -w n1 -o job.out --wrap true; cp job.out seen; kill \$!; wait"
    assert_blocks seen 1
    uid=$(guest 'id -u alice')
    assert_matches "$(guest 'cat calls' | xargs -d '\n')" "([0-9]+) +setresuid\($uid, $uid, $uid\) += 0 \1 +writev\(1, .*====="
}
