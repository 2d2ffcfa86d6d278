#!/usr/bin/env bats
# --html in a real browser.

load helpers
load portals

setup_file() {
    with_cores_and_gpus
    setup
    submit_rich_job
    await "jobeff-query --json $JOB | grep -q '\"elapsed_seconds\": [1-9][0-9]'"
    guest 'touch stop'
    await_job
    BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR save 'fill nodes.db 1 20 2 0 120 1 && jobeff-query --db nodes.db --html 5000001'
    export RICH=$JOB SIMULATED=$PAGE
}

teardown_file() {
    reconfigure
}

# save COMMAND: sets PAGE to the address of its output.
save() {
    guest "$1" >"$BATS_TEST_TMPDIR/page.html"
    PAGE=file://$BATS_TEST_TMPDIR/page.html
}

# browse COMMAND: sets JSON to what a browser makes of its output.
browse() {
    save "$1"
    JSON=$("$BATS_TEST_DIRNAME/pages/look" "$BATS_TEST_TMPDIR/page.html")
    assert_seen '.errors == [] and .fetched == 0 and .light.fits and .light.background != .dark.background'
}

assert_seen() {
    jq -e --arg name "$SHOWN_NAME" --arg process "$ODD_PROCESS" "$1" <<<"$JSON" >/dev/null && return
    echo "not true: $1"
    jq -c '.errors, (.pointed // .light | del(.rows[12:], .choices[3:]))' <<<"$JSON"
    return 1
}

@test "a job's page has its gauges and every chart, which zoom together" {
    figures=$(guest "jobeff-query $RICH" | sed -nE 's/^([A-Za-z ]+): +([0-9]+%).*/{"\1": "\2"}/p' | jq -sc add)
    browse "jobeff-query --html $RICH"
    assert_seen ".light.gauges == $figures and (.light.gauges | length == 7)"
    assert_seen '.light.headings[0] | contains("(" + $name[:30]) and contains("finished (exit code 0)")'
    assert_seen '.light.charts[0] | .title == "CPUs busy on a node" and .legend == ["n1", "n2", "limit: 2"]'
    assert_seen '[.last_node.charts[].title] | contains(["CPUs busy", "Memory", "GPU utilization", "GPU memory",
        "Each core", "Top processes, in CPUs", "I/O", "Process count"])'
    assert_seen 'all(.light, .dark, .last_node | .charts[]; .drawn)'
    assert_seen '.pointed.charts[1].legend | (.[0] | test("^n1: 1[0-4][0-9] MiB$")) and .[2] == "limit: 900 MiB"'
    assert_seen '.pointed.charts[2].legend == ["n1 GPU 0: 80%", "n2 GPU 0: 80%"]'
    assert_seen '.zoomed.range[0] > .light.range[0] and .zoomed.range[1] < .light.range[1]'
    assert_seen '[.zoomed, .last_node | .charts[].times] | unique | length == 1'
    assert_seen '.zoomed.charts[0].times != .light.charts[0].times'
    assert_seen '.typed.range == ["00:00:03", .light.range[1]] and .typed.charts[-1].times[0] >= "00:00:03"'
}

@test "names stay text in a page, and bars are not text" {
    browse "jobeff-query --html -N n1 --cores $RICH"
    assert_seen '.light.scripts == 3 and any(.light.charts[].legend[]; startswith($process + " ("))'
    assert_seen 'any(.light.rows[][]; . == $process)'
    assert_seen '[.light.rows[][]] | any(. == "Busy time") and all(test("[#.]{20}") | not)'
    browse "jobeff-query --html --link '\"><script>' -o JobID,JobName%60 $RICH"
    assert_seen ".light | .scripts == 4 and .rows[1] == [\"$RICH\", \$name] and .links == [\"\\\"><script>$RICH\"]"
}

@test "a page says how a job failed and what to change, and an array's is its roll-up" {
    run_job --mem=100M <<<'work hold 300'
    browse "jobeff-query --html $JOB"
    assert_seen '.light.headings[0] | contains("was killed at its memory limit")'
    assert_seen '.light | (.notes[0] | startswith("It needs more")) and .options == ["--mem=100M  ->  --mem=200M"]'
    submit --array=1-2 <<<'exit $((SLURM_ARRAY_TASK_ID - 1))'
    await_job 2
    browse "jobeff-query --html --link '?job=' $JOB"
    assert_seen ".light | (.headings[0] | contains(\"2 tasks\")) and any(.links[]; . == \"?job=${JOB}_2\")"
}

# bats test_tags=long
@test "a page of 500 nodes can be used" {
    browse 'fill big.db 1 500 4 0 120 1 && jobeff-query --db big.db --html 5000001'
    assert_seen '.light | (.choices | length == 501) and .charts[0].legend == ["mean", "most", "least", "limit: 4"]'
    assert_seen "any(.light.charts[]; .title == \"Each node's CPUs\" and .drawn)"
    assert_seen '.last_node.charts[0] | .title == "CPUs busy" and .drawn'
}

@test "a job that was killed opens on its node, with the peak and the kill on the chart, and its option can be copied" {
    run_job -N2 --mem=200M <<<'srun -N1 -n1 -w n2 work hold 100 sleep 2 hold 300'
    save "jobeff-query --html $JOB"
    in_browser charts.kill "$PAGE"
    in_browser charts.copying "$PAGE" --mem=400M
}

@test "a typed range is taken in its usual forms, or the page says why not" {
    in_browser charts.typing "$SIMULATED"
}

@test "the address holds the node and the range" {
    in_browser charts.address "$SIMULATED"
}

@test "a finger zooms all charts or scrolls the page, and Shift pans them all" {
    in_browser charts.gestures "$SIMULATED"
}

@test "a click on the map or on an outlier shows that node" {
    in_browser charts.clicks "$SIMULATED"
}

@test "a long list is sorted and searched as a whole" {
    save 'fill many.db 110 1 1 0 20 1 && jobeff-query --db many.db --html'
    falling=$(guest 'jobeff-query --db many.db -n -o JobID --sort -CPUEff')
    rising=$(guest 'jobeff-query --db many.db -n -o JobID --sort CPUEff')
    in_browser lists.paging "$PAGE" "$falling" "$rising"
}
