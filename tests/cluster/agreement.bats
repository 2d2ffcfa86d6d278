#!/usr/bin/env bats
# The block, the report, lists, charts and seff tell the same story of a job.

load helpers

percent_in() {
    sed -nE 's/^CPU Efficiency: +([0-9]+)%.*/\1/p' <<<"$1"
}

# bats test_tags=core
@test "a short job has the same CPU efficiency in its block and in its report" {
    run_job <<<'work spin 3'
    block=$(percent_in "$(guest 'cat job.out')")
    assert_matches "$block" '^[0-9]+$'
    assert_equal "$(percent_in "$(guest "jobeff-query $JOB")")" "$block"
    assert_job '.cpu_allocated_seconds == .elapsed_seconds and .overhead_seconds >= 0'
    assert_equal "$(guest "jobeff-query --totals user --csv -n -o Unmeasured $JOB")" 0
}

@test "an OOM kill on one of two nodes shows in the gauge, the list and the charts" {
    # shellcheck disable=SC2016 # the job's shell expands it
    run_job -N2 --mem=60M <<<'srun sh -c "work hold \$((SLURM_PROCID * 90 + 5))"; echo done'
    assert_matches "$(guest "jobeff-query $JOB")" '^Memory Efficiency: +(9[5-9]|100)% .* OOM on n2: [0-9.]+ of 60 MiB$'
    assert_file_matches job.out '^Memory Efficiency: .* OOM on n2: '
    assert_matches "$(guest "jobeff-query --list $JOB")" "^$JOB .*(OOM kill$|OUT_OF_MEMORY)"
    plot=$(guest "LANG=C jobeff-query --plot=memory $JOB")
    assert_matches "$plot" '^ +6[0-9.]+ MiB \|-*[#o]+-* limit$'
    assert_matches "$plot" 'OOM kill \^|\^ OOM kill'
    assert_matches "$(guest "jobeff-query --html $JOB")" 'time&#34;:[0-9.]+,&#34;label&#34;:&#34;OOM kill'
}

@test "a script that exits 0 after an OOM kill in a pipe does not pass for a good one" {
    run_job --mem=50M <<<'work hold 90 | cat; echo done'
    assert_file_matches job.out "^Job $JOB .* ran out of memory, but exited with code 0"
    assert_matches "$(guest "jobeff-query --list $JOB")" "^$JOB .*(OOM kill$|OUT_OF_MEMORY)"
}

# bats test_tags=core
@test "seff has its lines for a job that is pending, or was cancelled in the queue" {
    guest 'ln -s /usr/bin/jobeff-query seff'
    submit -H -c2 <<<'true'
    assert_equal "$(guest "SQUEUE_PARTITION=short ./seff $JOB")" "Job ID: $JOB
Cluster: test
User/Group: alice/alice
State: PENDING
Nodes: 1
Cores per node: 2
Efficiency not available for jobs in the PENDING state."
    run -2 as bob "./seff $JOB"
    guest "scancel $JOB"
    await_job
    assert_matches "$(guest "./seff $JOB" | xargs)" 'State: CANCELLED \(exit code 0\) Cores: 1 CPU Utilized: 00:00:00 .* Memory Efficiency: 0.00%'

    submit -H --array=1-3 -o /dev/null <<<'true'
    assert_matches "$(guest "./seff ${JOB}_2" | xargs)" "Array Job ID: ${JOB}_2 .* State: PENDING"
    run -3 guest "./seff $JOB"
    guest "scancel $JOB"
}

# bats test_tags=long
@test "seff has its lines for a job that has just started, or is suspended" {
    guest 'ln -s /usr/bin/jobeff-query seff'
    submit <<<'work mark began await stop'
    await '[ -e began ]'
    assert_matches "$(guest "./seff $JOB" | xargs)" 'State: RUNNING Cores: 1 .* Job Wall-clock time: 00:00:[0-9]+ .* WARNING: '
    as root "scontrol suspend $JOB"
    await "./seff $JOB | grep -qx 'State: SUSPENDED (exit code 0)'"
    as root "scontrol resume $JOB; touch stop"
}

# bats test_tags=long
@test "a failed step is named in the block and the list, and nothing shrinks" {
    run_job -c4 --mem=1000M -t 1-0 <<<'srun sh -c "work sleep 22; exit 1"; echo done'
    assert_file_matches job.out "^Job $JOB .* failed in step 0 \(sh, exit code 1\)"
    assert_job '.state == "COMPLETED" and .failed_step == "0" and .changes == []'
    assert_matches "$(guest "jobeff-query --list $JOB")" "^$JOB .* COMPLETED .* step 0 failed$"
}

# bats test_tags=long
@test "an allocation in which nothing ran was never used" {
    JOB=$(guest 'salloc --mem=1000M sh -c "echo \$SLURM_JOB_ID; sleep 65" 2>/dev/null')
    await_job
    assert_job '.changes == [] and any(.advice[]; .text | test("never used"))'
}

# bats test_tags=long
@test "the time and the share in a note on idling agree" {
    run_job <<<'work spin 3 sleep 70'
    assert_job '(.advice[].text | capture("00:(?<m>[0-9]+):(?<s>[0-9]+) \\((?<share>[0-9]+)% of the run") | map_values(tonumber)) as $note
        | 100 * (60 * $note.m + $note.s) / .elapsed_seconds | near($note.share; 1)'
}

# bats test_tags=long
@test "a running job has the time of now, no outlasted limit, and its ended processes marked" {
    submit -t 1 --jobeff-interval=2 <<<'work name first spin 5; work name second await stop'
    await "jobeff-query $JOB >/dev/null 2>&1"
    as root "scontrol update JobId=$JOB TimeLimit=5"
    await "[ \$(jobeff-query --csv -n -o Elapsed $JOB | cut -d. -f1) -ge 68 ]"
    JSON=$(guest "{ squeue -h -j $JOB -o %M | awk -F: '{print 60 * \$1 + \$2}'
        jobeff-query --json -o Elapsed,Timelimit,TimeEff $JOB; jobeff-query --json $JOB; } " | jq -s '{jobs: [], slurm: .[0], row: .[1].jobs[0], run: .[2].jobs[0]}')
    assert_json '.slurm as $slurm | all(.row, .run; .elapsed_seconds | near($slurm; 4))'
    assert_json '.row.time_limit_seconds == null and .row.time_limit_used == null and .run.time_limit_seconds == null'
    text=$(guest "jobeff-query --processes $JOB")
    assert_matches "$text" ' first +batch +1 +at least 00:00:0[0-9] +ended '
    assert_matches "$text" ' second +batch +1 +00:00:[0-9]+ +[0-9.]+ '
    guest 'touch stop'
    await_job
    assert_lacks '^Time Limit Used' '^CPU Efficiency' guest 'cat job.out'
    assert_job '.time_limit_seconds == 300'
}

@test "an array's tasks may be named by a stride, or by a thousand ranges" {
    submit --array=1-3 -o /dev/null <<<'true'
    await_job 3
    assert_lacks 'no job' '2 tasks: 2 COMPLETED' guest "jobeff-query '${JOB}_[1-1999:2]' 2>&1"
    ranges=$(seq 1 3 3300 | awk '{print $1 "-" $1 + 1}' | paste -sd,)
    assert_equal "$(guest "jobeff-query --list -n -o JobID --sort JobID '${JOB}_[$ranges]'" | xargs)" "${JOB}_1 ${JOB}_2"
}

# bats test_tags=long
@test "processes that ran one after another are charted within what the job used" {
    run_job --jobeff-interval=2 <<<'for name in a b c d; do work name $name spin 5; done'
    JSON=$(guest "jobeff-query --html $JOB" | sed -nE 's/.*data-charts="([^"]*)".*/\1/p' | sed 's/&#34;/"/g' |
        jq '{jobs: [], sums: (.[] | select(.title | startswith("Top")) | [.lines[].values] | transpose | map(add // 0))}')
    assert_json '.sums | max | between(0.5; 1.1)'
}

# bats test_tags=long
@test "Snakemake's job scripts go by rule, and a block knows how the rule's other jobs ended" {
    rule=rule$SRANDOM
    run_job -J "snakejob.$rule.1.sh" --mem=200M <<<'work hold 300'
    killed=$JOB
    run_job -J "snakejob.$rule.2.sh" --mem=1500M <<<'work hold 20 sleep 22'
    assert_file_matches job.out '--mem=1500M +-> +--mem=[2-9][0-9]{2}M'
    assert_lacks '-> +--mem=(1..|200)M' '^Job ' guest 'cat job.out'
    assert_matches "$(guest "jobeff-query --rollup $killed $JOB")" "^Snakemake rule $rule of alice, 2 jobs"
}
