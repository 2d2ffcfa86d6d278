#!/usr/bin/env bats
# A job that asks about itself gets the figures of that moment.

load helpers

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

# Runs a job whose only readings after its third second are those that it asks for.
assert_job_sees_itself() {
    submit --mem=300M --jobeff-interval=10m <<'END'
set -e
ln -s "$(command -v jobeff-query)" seff
./seff $SLURM_JOB_ID >first
work sleep 2 spin 2 hold 100 mark held await stop &
work await held
jobeff-query --json --series $SLURM_JOB_ID >json
jobeff-query --plot --steps $SLURM_JOB_ID >text
touch stop
wait
./seff $SLURM_JOB_ID
END
    await_slurm_done
    assert_file_matches job.out "^Job $JOB .*finished \(exit code 0\)"
    assert_file_matches job.out '^Memory Utilized: 1[01][0-9]\.[0-9]+ MB'
    assert_file_matches first '^State: RUNNING'
    assert_file_matches text '^These figures are [0-3] seconds? old'
    JSON=$(guest 'cat json')
    assert_job '.state == "RUNNING" and .cpu_seconds > 1.9 and (.memory_sampled_peak_bytes | about_mib(100))'
    assert_job '[.nodes[0].series[].memory_bytes] | max | about_mib(100)'
}

# bats test_tags=core
@test "a script sees itself in its first second and at its end" {
    assert_job_sees_itself
}

# bats test_tags=long
@test "all the ranks of a step can ask at once, and see the other node" {
    run_job -N2 -n12 --mem=500M --jobeff-interval=10m <<'END'
srun sh -c 'jobeff-query --seff $SLURM_JOB_ID' || exit
jobeff-query --json $SLURM_JOB_ID >json
END
    assert_job '.exit_code == 0'
    assert_equal "$(guest 'grep -c "^CPU Utilized: 00" job.out')" 12
    JSON=$(guest 'cat json')
    assert_job '[.nodes[].cpu_seconds > 0] == [true, true]'
}

# bats test_tags=long
@test "a task of an array can use either id" {
    submit --array=3-4 -o %a.out <<<'jobeff-query --seff $SLURM_JOB_ID && jobeff-query ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID'
    await_job 2
    assert_json '[.jobs[].exit_code] == [0, 0]'
    for task in 3 4; do
        assert_file_matches $task.out "^Array Job ID: ${JOB}_$task$"
        assert_file_matches $task.out "^Job ${JOB}_$task .*has been running"
    done
}

# bats test_tags=long
@test "a user reaches only their own job, and silent callers hold up no one" {
    submit -w n1 <<<'work mark started await crowded; jobeff-query $SLURM_JOB_ID >text; work await stop'
    await '[ -e started ]'
    bob='on-node n1 setpriv --reuid=bob --regid=bob --clear-groups'
    run as root "SLURM_JOB_ID=$JOB $bob jobeff-query $JOB"
    assert_matches "$status $output" '^1 .*is not yours'
    as root "ledger=\$(on-node n1 sh -c 'ls /run/jobeff/n1.$JOB.*.ledger') && $bob sh -c \"! test -r \$ledger -o -w /run/jobeff/agent.socket -o -r /run/jobeff\""
    as root "$bob python3 - >crowd.out 2>&1" <<END
import os, socket, time
open("$TEST_DIR/crowded", "w")
while not os.path.getsize("$TEST_DIR/text") if os.path.exists("$TEST_DIR/text") else True:
    callers = [socket.socket(socket.AF_UNIX) for _ in range(200)]
    for caller in callers:
        caller.connect("/run/jobeff/user.socket")
    time.sleep(0.5)
END
    guest 'touch stop'
    await_job
    assert_file_matches text '^These figures are [0-3] seconds? old'
}

# bats test_tags=long
@test "it works right after the agent has been replaced" {
    submit -w n1 --jobeff-interval=10m <<<'work sleep 4 mark started await replaced spin 2; jobeff-query --json $SLURM_JOB_ID >json'
    await '[ -e started ]'
    as root 'kill -9 $(agent-pids n1 | tail -n 1); touch replaced'
    await_job
    JSON=$(guest 'cat json')
    assert_job '.cpu_seconds > 1.9'
}

# bats test_tags=long
@test "it works while the collector hangs" {
    as root 'kill -STOP $(pgrep -nf ^/usr/libexec/jobeff/jobeff-collector)'
    assert_job_sees_itself
    as root 'kill -CONT $(pgrep -nf ^/usr/libexec/jobeff/jobeff-collector)'
}

@test "it works without a collector" {
    as root ': >/etc/jobeff.yaml'
    assert_job_sees_itself
}
