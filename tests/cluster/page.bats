#!/usr/bin/env bats
# --html in a real browser, and the Open OnDemand app under Passenger.

load helpers
load portals

setup_file() {
    with_cores_and_gpus
    setup
    submit_rich_job
    await "jobeff-query --json $JOB | grep -q '\"elapsed_seconds\": [1-9][0-9]'"
    guest 'touch stop'
    await_job
    export RICH=$JOB
}

teardown_file() {
    reconfigure
}

# browse COMMAND: sets JSON to what a browser makes of its output.
browse() {
    guest "$1" >"$BATS_TEST_TMPDIR/page.html"
    JSON=$("$BATS_TEST_DIRNAME/browse" "$BATS_TEST_TMPDIR/page.html")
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

@test "names stay text in a page" {
    browse "jobeff-query --html -N n1 $RICH"
    assert_seen '.light.scripts == 2 and any(.light.charts[].legend[]; startswith($process + " ("))'
    assert_seen 'any(.light.rows[][]; . == $process)'
    browse "jobeff-query --html --link '\"><script>' -o JobID,JobName%60 $RICH"
    assert_seen ".light | .scripts == 0 and .rows[1] == [\"$RICH\", \$name] and .links == [\"\\\"><script>$RICH\"]"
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

# get PORT QUERY: the status, and then the body.
get() {
    guest "python3 -c 'import http.client as h; c = h.HTTPConnection(\"127.0.0.1\", $1); c.request(\"GET\", \"/$2\")
r = c.getresponse(); print(r.status); print(r.read().decode())'"
}

start_passenger() {
    as "$1" "cp -r /usr/share/jobeff/ondemand $1 && cd $1 && passenger start --engine builtin --address 127.0.0.1 \
        --port $2 --python python3 --daemonize --disable-security-update-check --disable-anonymous-telemetry </dev/null"
}

@test "under Passenger, the OnDemand app shows each user their own jobs" {
    submit <<<'work await stop'
    start_passenger alice 3001
    start_passenger bob 3002
    await "jobeff-query $JOB"
    list=$(get 3001 '') page=$(get 3001 "?job=$RICH") option=$(get 3001 '?job=--help')
    others_list=$(get 3002 '') others_page=$(get 3002 "?job=$RICH")
    as root 'touch stop; kill $(cat alice/*.pid) $(cat bob/*.pid)'

    assert_matches "$list" "<a href=\"\?job=$RICH\">$RICH</a>.*COMPLETED"
    assert_matches "$list" "<a href=\"\?job=$JOB\">$JOB</a>.*RUNNING"
    assert_equal "$page" "$(guest "echo 200; jobeff-query --html $RICH")"
    assert_equal "${option%%$'\n'*} ${others_page%%$'\n'*}" '400 404'
    assert_lacks "job=$RICH\"" '^200$' echo "$others_list"
}
