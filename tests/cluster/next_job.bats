#!/usr/bin/env bats
# From a job's report to the next job: --fix, --flags, and the hints of sbatch, salloc and srun.

load helpers
load advice

setup_file() {
    one_at_a_time
    reconfigure
    lower_min_runtime too_many_cores serial_program too_much_memory idle
}

teardown_file() {
    reconfigure
}

# run_script SBATCH_ARGUMENT...
run_script() {
    JOB=$(guest "sbatch --parsable $*")
    await_job
}

at_terminal() {
    guest "script -qec ${1@Q} /dev/null </dev/null" | tr -d '\r\0' | sed 's/\^@//'
}

# The emulator is often too slow for the hint's deadline, and the script then gets no hint for 10 s.
await_hint() {
    await "rm -rf ~/.cache/jobeff; script -qec 'sbatch --test-only $1' /dev/null </dev/null | tr -d '\r' | grep ^jobeff: >hint"
    guest 'cat hint'
}

# bats test_tags=core
@test "a script that has wasted three times gets a hint once, and its fix runs on less" {
    guest "printf '%s\n' '#!/bin/sh' '#SBATCH -J align -c 8  # cores' '#SBATCH --mem 1500M' 'work hold \$1 spin 4' >align.sh"
    run_script align.sh 200
    run_script ./align.sh 20 hush
    assert_job '.script | endswith("/align.sh")'
    assert_lacks jobeff: 'to start at' at_terminal 'sbatch --test-only align.sh'
    run_script align.sh 20

    assert_matches "$(await_hint align.sh)" '^jobeff: Your last 3 runs of align used 1(\.1)? of 8 cores and 2[0-9][0-9] MiB of 1.5 GiB: jobeff-query --fix align.sh$'
    assert_lacks jobeff: 'to start at' at_terminal 'sbatch --test-only align.sh'

    guest 'cp align.sh before; jobeff --fix align.sh >fixed.sh 2>said; cmp align.sh before'
    assert_file_matches said '^Going by 3 runs'
    assert_equal "$(guest 'diff align.sh fixed.sh | grep "^>"' | sed 's/[23][05]0M/250M/')" $'> #SBATCH -J align -c 1  # cores\n> #SBATCH --mem 250M'
    run_script fixed.sh 200
    assert_job '.state == "COMPLETED" and .cpus == 1 and .memory_allocated_bytes <= (300 | mib)'
    run_script '$(jobeff --flags align.sh 2>/dev/null)' align.sh 200
    assert_job '.state == "COMPLETED" and .cpus == 1 and .memory_allocated_bytes <= (300 | mib)'
}

@test "a fix covers a larger run that is still going, and memory from the command line" {
    guest "printf '%s\n' '#!/bin/sh' '#SBATCH -c 2 --mem=100M' 'work hold \$1 spin 4 mark held\$1 await \$2' >live.sh"
    run_script --mem=1500M live.sh 20 live.sh
    JOB=$(guest 'sbatch --parsable --mem=1500M live.sh 400 go')
    await "jobeff --json $JOB | grep -q '\"memory_peak_bytes\": 4[0-9]\{8\}'"
    guest 'jobeff --fix live.sh >fixed.sh 2>said; touch go'
    assert_file_matches said 'also covers 1 job still running'
    await_job
    run_script fixed.sh 400 go
    assert_job '.state == "COMPLETED" and .memory_allocated_bytes <= (700 | mib)'
}

# hint_for SBATCH_ARGUMENT...: what jobeff-query would tell the plugin, however long that takes.
hint_for() {
    guest "rm -rf ~/.cache/jobeff; printf '%s\0' sbatch die.sh | SLURM_JOBEFF_REQUEST='$1' jobeff-query --hint"
}

@test "a request that has died gets a hint, unless it was changed or hints are off" {
    guest "printf '%s\n' '#!/bin/sh' '#SBATCH --mem=100M' 'work hold 150' >die.sh"
    run_script die.sh
    assert_equal "$(await_hint die.sh)" 'jobeff: Your last run of die.sh ran out of memory with this request: jobeff-query --fix die.sh'
    assert_matches "$(hint_for mem=100M)" 'ran out of memory'
    assert_silent hint_for +mem=300M

    for command in 'JOBEFF_HINTS=off sbatch' 'sbatch --quiet' '2>log sbatch'; do
        at_terminal "rm -rf ~/.cache/jobeff; $command --test-only die.sh"
        guest '[ ! -e ~/.cache/jobeff ]'
    done
    as root 'echo "hints: off" >>/etc/jobeff.yaml'
    assert_silent hint_for mem=100M
    as root 'sed -i /^hints/d /etc/jobeff.yaml'
}

@test "a collector that hangs changes neither sbatch's output nor its status, and is then left alone" {
    guest "printf '%s\n' '#!/bin/sh' true >empty.sh; rm -rf ~/.cache/jobeff"
    as root 'pgrep -f "^[^ ]*jobeff-collector" >pids; kill -STOP $(cat pids)'
    run at_terminal 'sbatch --parsable -o /dev/null empty.sh'
    as root 'kill -CONT $(cat pids)'
    assert_equal "$status" 0
    [[ $output =~ ^[0-9]+$ ]]
    await '! pgrep -u alice -x jobeff-query'
}

# bats test_tags=long
@test "an idle session ends with a hint, and a busy one without" {
    assert_matches "$(at_terminal 'srun -c2 --pty sleep 22')" '^jobeff: This session held 2 cores for 00:00:2[0-9], and was idle for (9[0-9]|100)% of that: jobeff-query [0-9]+$'
    assert_matches "$(at_terminal 'salloc -c2 srun sleep 22')" '^jobeff: This session held 2 cores'
    assert_lacks jobeff: Relinquishing at_terminal 'salloc srun work spin 22'
}

@test "an array's failed tasks run again with the line that it gives" {
    guest "printf '%s\n' '#!/bin/sh' 'case \$SLURM_ARRAY_TASK_ID in 2|3) [ -e mended ] || exit 7;; 5) exec work hold 150;; esac' >sweep.sh"
    JOB=$(guest 'sbatch --parsable --array=1-5 sweep.sh')
    await_job 5
    assert_json '.groups[0].failures | map([.cause, .tasks]) == [["exit code 7", "2-3"], ["out of memory", "5"]]'
    JOB=$(guest "touch mended; sbatch \$(jobeff $JOB | sed -n 's/^To run them again, give sbatch: //p') --parsable sweep.sh")
    await_job 3
    assert_json '[.jobs[] | select(.state == "COMPLETED") | .array_task_id] | sort == [2, 3, 5]'
}

@test "an empty answer names its cause" {
    JOB_USER=bob run_job <<<'true'
    assert_matches "$(guest 'jobeff -u bob 2>&1; true')" '^jobeff: you are not permitted to see other users'
    assert_matches "$(guest 'jobeff -u nobody-here 2>&1; true')" "there is no user 'nobody-here'"
    assert_matches "$(as carol 'jobeff --name sbatch -q none 2>&1; true')" 'try -a'
    assert_matches "$(as bob "jobeff --me -S 1h --name 'sb*' -P -n -b")" "^$JOB\|COMPLETED\|0:0$"
}
