#!/usr/bin/env bats
# Jobs without a batch script are recorded, and their output is never touched.

load helpers

assert_recorded() {
    JOB=$(guest 'cat id')
    await_job
    assert_job '.state == "COMPLETED" and .exit_code == 0 and .stdout_path == null'
    assert_cpu_time 0.7
}

# bats test_tags=smoke
@test "srun alone" {
    guest "srun -Q -N2 sh -c 'echo \$SLURM_JOB_ID >id; printf x; printf y >&2; work tally cpu spin 1' >out 2>err"
    assert_bytes out xx
    assert_bytes err yy
    assert_recorded
}

@test "srun with an output file" {
    guest "srun -Q -o job.out sh -c 'echo \$SLURM_JOB_ID >id; printf x; work tally cpu spin 1'"
    assert_bytes job.out x
    assert_recorded
}

@test "salloc with srun" {
    guest "salloc -Q sh -c 'echo \$SLURM_JOB_ID >id; srun work tally cpu spin 1; srun echo hello' >out 2>&1"
    assert_bytes out 'hello\n'
    assert_recorded
}

@test "srun --pty" {
    guest "echo 'echo \$SLURM_JOB_ID >id; work tally cpu spin 1; echo hello' >commands
        script -qec 'srun -Q --pty sh commands' /dev/null < <(await '[ -s out ]') >out"
    assert_bytes out 'hello\r\n'
    assert_recorded
}

@test "tasks inherit no descriptor of jobeff's" {
    run_job --jobeff-summary=off <<<'ls /proc/self/fd >batch; srun ls /proc/self/fd >step'
    # ls has the folder that it lists at 3.
    assert_equal "$(guest 'cat step' | xargs)" '0 1 2 3'
    assert_equal "$(guest 'cat batch' | xargs)" '0 1 2 3'
}
