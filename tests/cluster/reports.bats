#!/usr/bin/env bats
# jobeff-query's views, as bob, whose jobs these tests have to themselves.

load helpers

JOB_USER=bob
ODD_NAME=$'=1+1|a\n"b", %s <script>\e[31m字\xe9'

setup_file() {
    TEST_DIR=/var/tmp/reports-$SRANDOM
    "$CLUSTER" run bob "mkdir -p $TEST_DIR/sub"
    SINCE=$(guest 'date +%FT%T')
    submit -N2 -c2 -J wide -A physics -t 10 --mem=150M --jobeff-interval=1 -o 'slurm-%j.out' <<<'srun work hold 40 sleep 2 spin 2'
    WIDE=$JOB
    submit -J "$ODD_NAME" -p short -w n2 -D "$TEST_DIR/sub" <<<'exit 3'
    FAILED=$JOB
    submit -J tasks --array=1-3 -o /dev/null <<<'true'
    ARRAY=$JOB
    submit -J het -o /dev/null : -c2 <<<'true'
    HET=$JOB
    guest "await-job $WIDE 1 && await-job $FAILED 1 && await-job $ARRAY 3 && await-job $HET 2"
    export SINCE WIDE FAILED ARRAY HET SHARED_DIR=$TEST_DIR
}

query() {
    guest "cd $SHARED_DIR; jobeff-query $1"
}

# listed FILTERS: which of the file's jobs match, by name.
listed() {
    query "-S $SINCE $1 --csv -n -o JobID" 2>/dev/null |
        sed -nE "s/^$WIDE$/wide/p; s/^$FAILED$/failed/p; s/^${ARRAY}_.$/task/p; s/^$HET\+.$/het/p" | sort -u | xargs
}

# on_terminal COMMAND: its output on a terminal of 100 by 30, with what comes on stdin typed in.
on_terminal() {
    guest "TERM=xterm script -qec ${1@Q} /dev/null"
}

# bats test_tags=smoke
@test "the report leads with the ending, and has what jobstats shows" {
    text=$(query "$WIDE")
    assert_matches "${text%%$'\n'*}" "^Job $WIDE \(wide\) finished \(exit code 0\) after .* on n\[1-2\]\.$"
    for line in '^State +COMPLETED +Submitted +20' '^User +bob +Queue wait +00:00:' '^Account +physics +Started +20' \
        '^Partition +main ' '^Cluster +test ' '^Held +4 CPUs on 2 nodes ' '^Memory +300 MiB, 75 MiB per CPU' \
        'Run time +00:00:' 'Time limit +00:10:00' "^Output +$SHARED_DIR/slurm-$WIDE.out$" \
        '^n2 +2 +00:00:0[23] +00:00:[0-9]+ +[0-9]+% +[0-9.]+ MiB +150 MiB +[0-9]+%$'; do
        assert_matches "$text" "$line"
    done
}

@test "steps, tasks, processes and counters come on request" {
    text=$(query "--steps --tasks --cores --processes --counters $WIDE")
    assert_matches "$text" '^0 +work +2 +00:00:0. +00:00:0. +00:00:0[45] +[89][0-9.]* MiB +exit code 0$'
    assert_matches "$text" '^n2 +0 +1 +00:00:02 '
    assert_matches "$text" '^n1 +[0-9]+ +work +0 +1 +at least 00:00:0[12] '
    assert_matches "$text" '^Voluntary context switches +[0-9]+$'
    assert_matches "$text" '^Not measured: each core, as the job is not confined'
}

@test "job ids are taken as people paste them" {
    assert_equal "$(query "slurm-$WIDE.out,$FAILED ${ARRAY}_2" | grep -o '^Job [0-9_]*' | xargs)" "Job $WIDE Job $FAILED Job ${ARRAY}_2"
    assert_equal "$(query "$WIDE.batch" | grep -oE '^(batch|0) ')" 'batch '
}

@test "an array gives its roll-up, a task or its raw id the task" {
    text=$(query "$ARRAY")
    assert_matches "$text" "^Array $ARRAY \(tasks\) of bob, 3 tasks: 3 COMPLETED\.$"
    assert_matches "$text" '^Memory peak( +[0-9.]+ MiB){4}$'
    raw=$(query "${ARRAY}_1 -n -o JobIDRaw")
    assert_matches "$(query "$raw")" "^Job ${ARRAY}_1 \(tasks\) finished"
    assert_equal "$(query "$raw")" "$(query "${ARRAY}_1")"
    assert_equal "$(query "$ARRAY --list --sort JobID -n" | cut -d' ' -f1 | xargs)" "${ARRAY}_1 ${ARRAY}_2 ${ARRAY}_3"
}

@test "a heterogeneous job gives both components, or one" {
    assert_equal "$(query "$HET" | grep -o '^Job [0-9+]*' | sort | xargs)" "Job $HET+0 Job $HET+1"
    assert_equal "$(query "$HET+1" | grep -o '^Job [0-9+]*')" "Job $HET+1"
}

@test "filters are spelled as in sacct" {
    assert_equal "$(listed '')" 'failed het task wide'
    assert_equal "$(listed '-s F,to')" failed
    assert_equal "$(listed '-A physics -g bob -u bob')" wide
    assert_equal "$(listed '-r short -N n2')" failed
    assert_equal "$(listed '--name tasks,het')" 'het task'
    assert_equal "$(listed '--workdir sub')" failed
    run -1 query "-S $SINCE -q none"
    assert_matches "$output" 'no jobs'
    run -1 query '-S now-2days -E yesterday'
}

@test "another user's jobs are in no list, roll-up or total, but staff see them" {
    JOB_USER=alice run_job -o /dev/null <<<'true'
    JOB_USER=carol run_job -o /dev/null <<<'true'
    for view in '' --rollup '--totals user' '--json --series'; do
        run -1 as alice "jobeff-query -u bob $view"
        assert_lacks 'bob|wide' alice as alice "jobeff-query -a $view"
    done
    assert_matches "$(as carol 'jobeff-query -a')" "^$WIDE +bob +wide +COMPLETED"
    assert_lacks wide "^$JOB " as carol jobeff-query
}

@test "columns with sacct's names have the figures of the JSON" {
    JOB=$WIDE load_job
    row=$(query "$WIDE --json -o NCPUS,Elapsed,Timelimit,CPUTime,TotalCPU,UserCPU,SystemCPU,MaxRSS,AveRSS,ReqMem,AllocTRES")
    assert_job "($row | .jobs[0]) as \$row | (\$row | length) == 11 and with_entries(select(.key | in(\$row))) == \$row"
    assert_job '.tres | test("^cpu=4,mem=300M,node=2")'
    assert_matches "$(query -e)" '^MaxRSS +memory_peak_bytes '
}

@test "totals add up to the jobs, and state their period and their rule" {
    JSON=$(query "--json $WIDE $FAILED")
    totals=$(as carol "jobeff-query --totals partition --json $WIDE $FAILED")
    assert_json "([.jobs[].cpu_allocated_seconds] | add / 3600) - ([$totals | .totals[].core_hours] | add) | near(0; 1e-9)"
    assert_job "(.cpu_measured_seconds - .cpu_seconds) / 3600 - ($totals | .totals[0].unused_core_hours) | near(0; 1e-9)"
    text=$(as carol "jobeff-query --totals account -S $SINCE")
    assert_matches "$text" "^From ${SINCE/T/ } to "
    assert_matches "$text" '^physics +1 +0\.0[0-9]+ +0% '
    assert_matches "$text" 'whole nodes'
}

@test "odd names are inert in a list, a roll-up and CSV, and the columns stay aligned" {
    for view in "--list $WIDE" --rollup "--compare $WIDE" --csv --seff; do
        assert_lacks '[[:cntrl:]]' "\\b$FAILED\\b" query "$view $FAILED"
    done
    widths=$(query "$WIDE $FAILED -o JobName%60,NCPUS" | while IFS= read -r line; do LC_ALL=C.UTF-8 wc -L <<<"$line"; done)
    assert_equal "$(wc -l <<<"$widths") $(sort -u <<<"$widths" | wc -l)" '3 1'
    assert_equal "$(query "$FAILED --csv -o JobName,ExitCode >$TEST_DIR/list.csv; cd $TEST_DIR; sqlite3 :memory: '.import --csv list.csv t' 'SELECT * FROM t'")" \
        "'"'=1+1|a\x0A"b", %s <script>\x1B[31m字\xE9|3:0'
}

@test "series come as CSV, for a part of the job too" {
    JOB=$WIDE load_job
    from=$(jq "$JQ_HELPERS"'.jobs[0] | (.nodes[1].series[1].time | unix) - (.start_time | unix)' <<<"$JSON")
    csv=$(query "--csv --series -N n2 --from ${from}s --to $((from + 2))s $WIDE")
    assert_matches "$csv" '^job,attempt,node,time,seconds,cpu_cores,'
    assert_equal "$(grep -c "^$WIDE,1,n2,20" <<<"$csv") $(wc -l <<<"$csv")" '2 3'
}

@test "plots use colour and Unicode only where the terminal has them" {
    assert_matches "$(on_terminal "jobeff-query --plot $WIDE")" $'\e\\[31m╌+\e\\[0m limit'
    text=$(on_terminal "NO_COLOR=1 jobeff-query --plot $WIDE")
    assert_matches "$text" '^ +150 MiB │╌+ limit'
    assert_matches "$text" '^CPUs busy, summed over 2 nodes'
    assert_lacks $'\e' '^CPUs busy' echo "$text"
    assert_lacks '[^ -~]' '^CPUs busy' guest "LANG=C jobeff-query --plot=all $WIDE"
}

@test "two runs are compared" {
    assert_matches "$(query "--compare $WIDE $FAILED")" '^CPUs +4 +1 +-3$'
}

# bats test_tags=core
@test "through a link named seff it has seff's lines, flags and exit codes" {
    guest 'ln -s /usr/bin/jobeff-query seff'
    text=$(guest "./seff $WIDE")
    assert_equal "$(sed -E '7,$s/[0-9]+/9/g' <<<"$text")" "Job ID: $WIDE
Cluster: test
User/Group: bob/bob
State: COMPLETED (exit code 0)
Nodes: 2
Cores per node: 2
CPU Utilized: 9:9:9
CPU Efficiency: 9.9% of 9:9:9 core-walltime
Job Wall-clock time: 9:9:9
Memory Utilized: 9.9 MB
Memory Efficiency: 9.9% of 9.9 MB (9.9 MB/node)"
    assert_equal "$text" "$(query "--seff $WIDE")"
    assert_matches "$(guest "./seff ${ARRAY}_2" | xargs)" "^Job ID: [0-9]+ Array Job ID: ${ARRAY}_2 .* Cores: 1 .*\(100\.00 MB/core\)$"
    assert_equal "$(guest "./seff -d $FAILED" | grep -c '^Slurm data: ')" 2
    run -2 guest './seff 99999999'
    assert_equal "$output" 'Job not found.'
    for flags in -h -v ''; do run -1 guest "./seff $flags"; done
}

@test "a running job is listed, tells the age of its data, and is watched until it ends" {
    submit -J watched --jobeff-interval=1 <<<'work name waiter await stop'
    await "jobeff-query $JOB >/dev/null 2>&1"
    assert_matches "$(query '' | head -n 2)" "^$JOB +watched +RUNNING "
    assert_matches "$(query '-s R -g bob --workdir /var/tmp -o User,JobName')" '^bob +watched$'
    assert_matches "$(query "--plot $JOB")" '^These figures are [0-9]+ seconds? old\.$'
    assert_matches "$(echo q | on_terminal "jobeff-query --watch $JOB")" $'\e\\[\\?1049l'
    # No slurm.conf is given, so it cannot be asking slurmctld.
    guest "SLURM_CONF=/none TERM=xterm script -qfec 'jobeff-query --watch=1 $JOB' screen >/dev/null & await 'grep -qs waiter screen'; touch stop; wait \$!"
    assert_file_matches screen 'every 1 s; q leaves'
    assert_file_matches screen "Job $JOB \(watched\) finished"
}
