#!/usr/bin/env bats
# The summary joins a batch job's log, and never its data.

load helpers

@test "the block is plain ASCII of at most 80 columns, on a line of its own" {
    run_job -J 'a long name with 字 and more words than will ever fit a line' -t 10 -o '%u-%j.out' <<<'printf unfinished'
    text=$(guest "cat alice-$JOB.out")
    assert_blocks "alice-$JOB.out" 1
    assert_equal "${text%%$'\n'*}" unfinished
    assert_lacks '^$|[^ -~]|.{81}' '^Job ' echo "$text"
    assert_job ".stdout_path == \"$TEST_DIR/alice-$JOB.out\" and .time_limit_seconds == 600"
}

@test "append mode keeps what was there" {
    guest 'echo earlier >job.out'
    run_job --open-mode=append <<<'echo later'
    assert_blocks job.out 1
    assert_equal "$(guest 'head -n 3 job.out' | cut -c1-7 | xargs)" 'earlier later ======='
}

# bats test_tags=smoke
@test "the block follows a file that is renamed" {
    run_job <<<'mv job.out moved.out; echo new >job.out'
    assert_blocks moved.out 1
    assert_bytes job.out 'new\n'
}

@test "an output that the job has made a result of is left alone" {
    guest 'sbatch -Q --wait -o a.out --wrap "echo 1,2; mv a.out table.csv" & sbatch -Q --wait -o b.out --wrap "echo 1; chmod 400 b.out" &
        sbatch -Q --wait -o c.out --wrap "echo 3 | gzip"; wait'
    assert_equal "$(guest 'cat table.csv b.out && gzip -d <c.out' | xargs)" '1,2 1 3'
}

@test "/dev/null" {
    run_job -o /dev/null <<<'echo gone'
    assert_job '.state == "COMPLETED" and .cpu_seconds > 0 and .stdout_path == "/dev/null"'
}

@test "a FIFO gets nothing, even when it is full" {
    guest 'mkfifo pipe; (exec <pipe; await "[ -e drain ]"; wc -c >count; touch counted) >/dev/null 2>&1 &'
    run_job -o pipe <<<'head -c 65536 /dev/zero'
    guest 'touch drain'
    await '[ -e counted ]'
    assert_bytes count '65536\n'
    assert_job '.state == "COMPLETED"'
}

@test "a full disk gets nothing" {
    # Made on the node's side too: each has a mount namespace of its own.
    as root 'mkdir small; nsenter -m -t $(cat /run/slurmd-n1.pid) mount -t tmpfs -o size=64k,mode=777 none $PWD/small'
    run_job -w n1 -o small/job.out <<<'head -c 4000 /dev/zero; cat /dev/zero >small/rest 2>/dev/null; true'
    assert_job '.state == "COMPLETED"'
    assert_equal "$(guest 'srun -Q -w n1 stat -c %s small/job.out')" 4000
}

@test "a data file gets no block" {
    run_job -o result.json <<<'printf {}'
    assert_bytes result.json '{}'
}

@test "the block goes to stderr if stdout is not named like a log" {
    run_job -o counts.txt -e err <<<'echo 1'
    assert_bytes counts.txt '1\n'
    assert_blocks err 1
}

@test "the block goes to stdout if that is named like a log" {
    run_job -o job.out -e job.err <<<'echo 1'
    assert_blocks job.out 1
    assert_bytes job.err ''
}

@test "--jobeff-summary chooses the stream, over JOBEFF_SUMMARY" {
    run_job -o job.out -e job.err --jobeff-summary=stderr --export=ALL,JOBEFF_SUMMARY=off <<<'echo 1'
    assert_bytes job.out '1\n'
    assert_blocks job.err 1
}

@test "the tasks of an array that share a file get one whole block each" {
    submit --array=1-4 --open-mode=append <<<'work mark $SLURM_ARRAY_TASK_ID await 1 await 2 await 3 await 4'
    await_job 4
    assert_blocks job.out 4
    assert_equal "$(guest "grep -o '^Job [0-9_]*' job.out" | sort | xargs)" "$(echo "Job ${JOB}_"{1..4})"
}

@test "a link to a file of root's is neither read nor changed" {
    as root 'mkdir -m 700 private; printf secret >private/file; touch -d 2001-01-01 private/file'
    run_job <<<'mv job.out real.out; ln -s private/file job.out'
    assert_equal "$(as root 'stat -c "%s %X %Y" private/file')" '6 978307200 978307200'
    assert_blocks real.out 1
}

@test "--jobeff-summary=off leaves the output alone" {
    run_job <<'END'
#SBATCH --jobeff-summary=off
printf mine
END
    assert_bytes job.out mine
    assert_job '.cpu_seconds > 0'
}

@test "JOBEFF_SUMMARY=off leaves the output alone" {
    run_job --export=ALL,JOBEFF_SUMMARY=off <<<'printf mine'
    assert_bytes job.out mine
    guest 'JOBEFF_SUMMARY=off sbatch -Q --wait --export=NONE -o portal.out --wrap "printf mine"'
    assert_bytes portal.out mine
    assert_job '.cpu_seconds > 0'
}

@test "files that a workflow manager judges a task by stay empty" {
    guest 'sbatch -Q --wait -o stdout -e stderr --wrap true &
        sbatch -Q --wait -o _scheduler-stdout.txt -e _scheduler-stderr.txt --wrap true &
        sbatch -Q --wait -o results.txt -e messages.txt --wrap true; wait'
    assert_silent guest 'cat stdout stderr _scheduler-stderr.txt results.txt'
    assert_blocks _scheduler-stdout.txt 1
    assert_blocks messages.txt 1
}

@test "a failed job says so, and keeps its exit code" {
    run_job <<<'exit 3'
    assert_job '.state == "FAILED" and .exit_code == 3 and .signal == 0'
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\) failed \(exit code 3\) after'
}

@test "a job whose output cannot be opened drains no node" {
    submit -o /root/forbidden.out <<<'true'
    await "jobeff-query $JOB 2>/dev/null | grep -q '^State *FAILED'"
    load_job
    assert_job '.exit_code == null and .signal == null'
    assert_silent guest 'sinfo -h -t drain,down -o %N'
}

@test "a slip in an option is refused at submission" {
    run ! guest 'sbatch --jobeff-interval=soon --wrap true'
    assert_matches "$output" "'interval' cannot be 'soon'; it takes whole seconds"
}
