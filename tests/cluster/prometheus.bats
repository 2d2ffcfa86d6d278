#!/usr/bin/env bats
# Debian's Prometheus scrapes a running job through node_exporter's text files, on the host's
# loopback, and answers each query of the Grafana dashboard.

load helpers
load portals

SERVERS=${JOBEFF_CACHE:-/var/cache/jobeff-cluster}/servers/usr/bin

setup_file() {
    one_at_a_time
    with_cores_and_gpus
}

teardown_file() {
    reconfigure
}

teardown() {
    [ ${#PIDS[@]} = 0 ] || kill "${PIDS[@]}"
    guest 'touch stop'
}

# serve NAME OPTION...: sets ADDRESS. It stops by itself if the test is killed.
serve() {
    local log=$BATS_TEST_TMPDIR/$1.log
    timeout 300 "$SERVERS/$1" --web.listen-address=127.0.0.1:0 "${@:2}" >"$log" 2>&1 3>&- &
    PIDS+=($!)
    until ADDRESS=$(grep -m1 -oP '"Listening on" address=\K\S+' "$log"); do
        kill -0 $! && sleep 0.2
    done
}

# ask EXPRESSION: with the dashboard's variables, as Grafana would fill them in.
ask() {
    local query=${1//\$jobid/$JOB}
    query=${query//\$node/.*}
    curl -sS --noproxy '*' "http://$ADDRESS/api/v1/query" --data-urlencode "query=${query//\$window/3m}" |
        jq -c '[.data.result[] | .metric + {value: (.value[1] | tonumber)}]'
}

# publish_until COUNT EXPRESSION: until that has so many series.
publish_until() {
    local deadline=$((SECONDS + 100))
    until [ "$(ask "$2" | jq length)" = "$1" ]; do
        ((SECONDS < deadline)) || assert_equal "$(ask "$2")" "$1 series of $2"
        as root 'jobeff-query --prometheus --allusers --cores --processes' >jobeff.new
        mv jobeff.new jobeff.prom
        sleep 2
    done
}

# assert_panel TITLE JQ_CONDITION: of its first query's series.
assert_panel() {
    local series
    series=$(ask "$(jq -r --arg title "$1" '.panels[] | select(.title == $title).targets[0].expr' "$DASHBOARD")")
    jq -e --arg name "$SHOWN_NAME" --arg process "$ODD_PROCESS" "$JQ_HELPERS $2" <<<"$series" >/dev/null && return
    echo "$1: not true: $2 of $series"
    return 1
}

@test "each query of the dashboard finds a running job's figures" {
    DASHBOARD=$BATS_TEST_DIRNAME/../../etc/grafana.json PIDS=()
    cd "$BATS_TEST_TMPDIR"
    submit_rich_job
    serve prometheus-node-exporter --collector.disable-defaults --collector.textfile --collector.textfile.directory=.
    echo "{global: {scrape_interval: 1s}, scrape_configs: [{job_name: node, static_configs: [{targets: ['$ADDRESS']}]}]}" >scrape.yml
    serve prometheus --config.file=scrape.yml --storage.tsdb.path=data

    # For a while its GPUs' energy is known and their utilization is not.
    publish_until 2 jobeff_gpu_energy_joules_total
    as root 'touch /run/gpus/blind'
    publish_until 2 'delta(jobeff_gpu_energy_measured_seconds_total[3m]) - delta(jobeff_gpu_measured_seconds_total[3m]) > 3'
    as root 'rm /run/gpus/blind'
    publish_until 2 'delta(jobeff_gpu_measured_seconds_total[3m]) > 5'
    publish_until 2 'delta(jobeff_cores_measured_seconds_total[3m]) > 0'
    "$SERVERS/promtool" check metrics <jobeff.prom
    while read -r query; do
        [ "$(ask "$query" | jq length)" -gt 0 ] || assert_equal 'no series' "some for $query"
    done < <(jq -r '.panels[].targets[].expr' "$DASHBOARD")
    assert_panel State '.[0].value == 1'

    assert_panel Job '.[0] | .name == $name and .user == "alice"'
    assert_panel 'CPUs busy' 'length == 2 and any(.node == "n1" and (.value | between(0.15; 0.6)))'
    assert_panel 'CPU efficiency' '.[0].value | between(0.03; 0.25)'
    assert_panel Memory 'any(.node == "n1" and (.value | about_mib(105))) and any(.node == "n2" and (.value | about_mib(30)))'
    assert_panel 'Each core' 'length == 4 and all(.value | between(0; 1.02))'
    assert_panel 'Top processes, in CPUs' 'any(.name == $process and (.value | near(0.2; 0.04)))'
    assert_panel "Each GPU's utilization" 'length == 2 and all(.value | near(0.8; 0.01))'
    assert_panel "How hard each GPU works" 'length == 2 and all(.value | near(0.4; 0.01))'
    assert_panel "Each GPU's memory" 'all(.value == (1000 | mib))'
    assert_panel "Each GPU's power" 'all(.value | near(210; 3))'

    # As if the export had stopped ten minutes ago.
    sed -i -E "s/^(jobeff_job_exported_time_seconds\S+) .*/\1 $((EPOCHSECONDS - 600))/" jobeff.prom
    until [ "$(ask 'time() - jobeff_job_exported_time_seconds > 500')" != '[]' ]; do
        kill -0 "${PIDS[@]}" && sleep 0.2
    done
    assert_panel State '.[0].value == 0'
    while read -r query; do
        assert_equal "$(ask "$query")" '[]'
    done < <(jq -r '.panels[] | select(.title != "State").targets[].expr' "$DASHBOARD")

    assert_equal "$(as bob 'jobeff-query --prometheus --allusers; echo $?')" 0
    assert_matches "$(guest 'jobeff-query --prometheus')" "^jobeff_job_info\{jobid=\"$JOB\""
    guest 'touch stop'
    await_job
    # With no other job running, the export is empty.
    assert_lacks "jobid=\"$JOB\"" '^exported$' guest 'jobeff-query --prometheus && echo exported'
}

@test "the manual's line for cron takes the old figures away when the collector cannot be reached" {
    PIDS=()
    line=$(sed -n '/^    cd .*node-exporter/,/^$/p' "$BATS_TEST_DIRNAME/../../docs/portals.md")
    line=${line/\/var\/lib\/prometheus\/node-exporter/$TEST_DIR}
    submit <<<'work await stop'
    await "jobeff-query $JOB >/dev/null 2>&1"
    as root "$line"
    assert_file_matches jobeff.prom "^jobeff_job_info\{jobid=\"$JOB\""
    guest 'echo "collector: localhost:1" >down.yaml'
    run as root "${line/jobeff-query/jobeff-query --config down.yaml}"
    assert_matches "$output" 'cannot reach|refused'
    guest '[ ! -e jobeff.prom ]'
}
