#!/usr/bin/env bats
# Advice at the default settings, and that following it is safe. These jobs keep one core busy at
# most, so that they can run side by side. The slowest come first.

load helpers
load advice

@test "an idle session that reaches its limit is told its idle time, and not to ask for more" {
    run guest 'srun -t 1 sh -c "echo \$SLURM_JOB_ID >id; exec sleep 600"'
    JOB=$(guest 'cat id')
    await_job
    assert_job '.state == "TIMEOUT" and .changes == []'
    assert_advice idle
    assert_job '.advice[0].text | test("idle for about 00:01:")'
}

@test "a job at work when its time ran out is given more" {
    advise --time=00:01:00 <<<'[ -e again ] || { touch again; while :; do work spin 0.3 sleep 0.7; done; }'
    assert_file_matches job.out 'reached its time limit'
    assert_advice time_limit_reached
    assert_changes '--time=00:01:00 -> --time=00:10:00'
    assert_advice_helps time_limit_seconds
}

@test "a serial program gets one core, and its memory and time are fitted" {
    advise --cpus-per-task=4 --mem=900M --time=1-00:00:00 <<<'work hold 100 & work spin 4 sleep 1 spin 4 sleep 1 spin 4 sleep 1 spin 4 sleep 2'
    assert_advice serial_program too_much_memory long_time_limit
    assert_changes '--cpus-per-task=4 -> --cpus-per-task=1' \
        "--mem=900M -> $(jq -r '.jobs[0].changes[1].new' <<<"$JSON")" '--time=1-00:00:00 -> --time=00:10:00'
    assert_job '(.changes[1].new | scan("[0-9]+") | tonumber | mib) >= 1.15 * .memory_peak_bound_bytes'
    assert_advice_helps cpu_efficiency memory_efficiency 'elapsed_seconds / .time_limit_seconds'
}

@test "fewer cores with --mem-per-cpu still hold the memory" {
    advise --cpus-per-task=6 --mem-per-cpu=70M <<<'work hold 250 spin 20'
    assert_advice serial_program
    assert_job '.changes | map(.old) == ["--cpus-per-task=6", "--mem-per-cpu=70M"]'
    assert_advice_helps cpu_efficiency
}

@test "two nodes that could be one keep their tasks and their memory" {
    advise --nodes=2 --cpus-per-task=4 --mem=200M <<<'srun work hold 120 $(yes spin 0.25 sleep 0.5 | head -n 28)'
    assert_advice too_many_cores
    assert_job '.changes | map(.new)[:3] == ["--nodes=1", "--ntasks=2", "--cpus-per-task=1"]'
    assert_advice_helps cpu_efficiency
    assert_job '.cpus == 2 and (.nodes | length) == 1 and (.nodes[0].steps[1].tasks | length) == 2'
}

@test "tasks and nodes that a program without MPI cannot use become one" {
    advise --nodes=2 --ntasks=4 <<<'work spin 20'
    assert_advice idle_nodes
    assert_job '.advice[0].text | test("no work: n[12]\\.")'
    assert_matches "$(guest "jobeff-query $JOB")" '^If it ran as you meant it to, change'
    assert_changes '--nodes=2 -> --nodes=1' '--ntasks=4 -> --ntasks=1'
    assert_advice_helps cpu_efficiency
}

@test "a long idle start and tail are named" {
    run_job --jobeff-interval=2 <<<'work sleep 13 spin 6 sleep 13'
    assert_advice idle_start idle_tail
    assert_file_matches job.out '^\* It was idle for about its first 00:00:1[0-5] '
}

@test "memory that keeps growing is named, and not shrunk" {
    run_job --jobeff-interval=2 --mem=900M <<<'for i in 1 2 3 4 5 6 7 8; do work hold 25 await stop & work spin 1 sleep 3; done; touch stop; wait'
    assert_job '.advice[0].rule == "memory_growth" and .changes == []'
}

@test "unbalanced tasks are named" {
    run_job -n3 <<<'srun sh -c "exec work spin \$((SLURM_PROCID ? 1 : 20))"'
    assert_advice unbalanced_tasks
    assert_job '.changes == [] and (.advice[0].text | test("busiest used 00:00:20 .* idlest 00:00:01"))'
}

# bats test_tags=core
@test "a job that was killed at its limit is told so, and runs with what is advised" {
    advise --mem=200M <<<'work hold 300'
    assert_file_matches job.out "^Job $JOB (\(sbatch\) )?was killed at its memory limit on n[12] at 00:00:"
    assert_advice out_of_memory
    assert_changes '--mem=200M -> --mem=400M'
    assert_advice_helps
}

@test "a job near its limit is given room" {
    advise --mem=200M <<<'work hold 191 sleep 4'
    assert_advice near_memory_limit
    assert_changes '--mem=200M -> --mem=250M'
    assert_advice_helps
}

# bats test_tags=smoke
@test "a job that fails at once gets how it ended, and no sizes" {
    run_job -c4 --mem=900M -t 1-0 <<<'sleep 2; no-such-program'
    assert_job '.advice == [] and .changes == []'
    assert_file_matches job.out 'failed \(exit code 127: a command was not found\)'
    assert_lacks '^\*' '^Job ' guest 'cat job.out'
}

@test "no task of an array is shrunk, and its roll-up has one request that fits all" {
    OPTIONS=(--array=1-3 --cpus-per-task=2 --mem=250M --time=1-00:00:00 --open-mode=append)
    SCRIPT='case $SLURM_ARRAY_TASK_ID in 1) work hold 30 sleep 21;; 2) work hold 30;; 3) work hold 300;; esac'
    submit "${OPTIONS[@]}" <<<"$SCRIPT"
    await_job 3
    assert_equal "$(guest 'grep -e "->" job.out' | tr -s ' ')" ' --mem=250M -> --mem=500M'
    assert_file_matches job.out "^For one request that fits all of the array's tasks: jobeff-query $JOB$"
    text=$(guest "jobeff-query $JOB")
    assert_matches "$text" "^Array $JOB \(sbatch\) of alice, 3 tasks: .*1 OUT_OF_MEMORY"
    assert_matches "$text" "^${JOB}_3 +OUT_OF_MEMORY .* out of memory$"
    assert_matches "$text" '^    --mem=250M +-> +--mem=500M$'
    follow_advice '.groups[0].request'
    await_job 3
    assert_json '.groups[0].states == {"COMPLETED": 3}'
}

@test "a checkpointing job gets no advice on its time limit" {
    submit --time=1-0 --open-mode=append <<<'[ -e saved ] || { touch saved; scontrol requeue $SLURM_JOB_ID; sleep 60; }; work spin 20'
    await_job
    await "scontrol show job $JOB | grep -q JobState=PENDING"
    as root "scontrol update JobId=$JOB StartTime=now"
    await_job 2
    assert_json '[.jobs[] | .advice + .changes] == [[], []]'
    assert_lacks '^\*' '^Job ' guest 'cat job.out'
}
