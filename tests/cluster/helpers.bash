# shellcheck shell=bash
# Bats runs on the host, and sends each command to the guest. Each test has a folder there.

bats_require_minimum_version 1.8.0

CLUSTER=$BATS_TEST_DIRNAME/cluster

setup() {
    TEST_DIR=/var/tmp/test-$SRANDOM
    "$CLUSTER" run alice "mkdir -m 777 $TEST_DIR"
}

# A job that a failed test leaves behind must not hold up the others.
teardown() {
    [ -n "${BATS_TEST_COMPLETED:-}" ] && return
    as root "touch stop; tail -n 20 ./*.out; scancel ${JOB:-0}; grep -h 'jobeff:' /var/log/slurm/*.log | tail -n 3" || true
}

# as USER COMMAND
as() {
    "$CLUSTER" run "$1" "cd ${TEST_DIR:-.} || exit; $2"
}

guest() {
    as "${JOB_USER:-alice}" "$1"
}

await() {
    guest "await ${1@Q}"
}

# submit [SBATCH_OPTION...] <SCRIPT: sets JOB. The output goes to job.out unless an option says not.
submit() {
    JOB=$({ echo '#!/bin/sh' && cat; } | guest "sbatch --parsable -o job.out ${*@Q}")
}

# Sets JSON to what jobeff-query says of JOB now.
load_job() {
    JSON=$(guest "jobeff-query --json --series $JOB")
}

# await_job [RUNS]: waits until that many runs of JOB are complete, and loads them.
await_job() {
    JSON=$(guest "await-job $JOB ${1:-1} && jobeff-query --json --series $JOB")
}

run_job() {
    submit "$@"
    await_job 1
}

await_slurm_done() {
    await "[ -z \"\$(squeue -h -j $JOB 2>/dev/null)\" ]"
}

JQ_HELPERS='def mib: . * 1048576;
    def between(low; high): type == "number" and . >= low and . <= high;
    def about_mib(n): between(n * 0.95 | mib; n * 1.05 + 30 | mib);
    def unix: sub("\\+00:00$"; "Z") | fromdate;
    def near(x; margin): between(x - margin; x + margin);'

# assert_json JQ_CONDITION
assert_json() {
    jq -e "$JQ_HELPERS $1" <<<"$JSON" >/dev/null && return
    echo "not true: $1"
    jq -c '(.jobs[]? | del(.nodes), (.nodes[] | del(.[] | arrays), (.[] | arrays | .[-8:][])))? // .' <<<"$JSON"
    return 1
}

# assert_job JQ_CONDITION: of the newest run.
assert_job() {
    assert_json ".jobs[0] | $1"
}

assert_memory_peak() {
    assert_job ".memory_peak_bytes | about_mib($1)"
}

# The CPU seconds that "work tally cpu" counted of itself.
tally() {
    guest 'cat cpu.*' | jq -s add
}

# The CPU seconds in a file named "shell", to which a script has written its "times".
shell_seconds() {
    guest 'cat shell' | jq -Rs '[scan("([0-9]+)m([0-9.]+)s") | map(tonumber) | 60 * .[0] + .[1]] | add'
}

# assert_cpu_time SLACK: the tally, and at most that much more for the shell and srun.
assert_cpu_time() {
    assert_job ".cpu_seconds - $(tally) | between(-0.4; $1)"
}

# assert_matches TEXT REGEX: for some line of the text.
assert_matches() {
    grep -qE -- "$2" <<<"$1" && return
    printf 'no line matches: %s\n%s\n' "$2" "$1"
    return 1
}

assert_file_matches() {
    assert_matches "$(guest "cat $1")" "$2"
}

# assert_lacks UNWANTED WANTED COMMAND...: the command succeeds, some line of its output matches the
# regex WANTED, and none matches UNWANTED. Without WANTED, a crash would pass for an absence.
assert_lacks() {
    local text
    text=$("${@:3}") || { echo "failed with status $?: ${*:3}" && return 1; }
    assert_matches "$text" "$2" || return
    LC_ALL=C grep -aE -- "$1" <<<"$text" || { [ $? = 1 ] && return; }
    echo "no line should match: $1"
    return 1
}

# assert_silent COMMAND...: the command succeeds, and prints nothing on standard output.
assert_silent() {
    local text
    text=$("$@") || { echo "failed with status $?: $*" && return 1; }
    assert_equal "$text" ''
}

assert_equal() {
    [ "$1" = "$2" ] && return
    printf 'expected: %s\n     got: %s\n' "$2" "$1"
    return 1
}

# assert_blocks FILE COUNT: the file has that many whole summaries, and ends with one.
assert_blocks() {
    local text shape
    text=$(guest "cat $1")
    shape=$(sed -nE 's/^={36} jobeff ={36}$/</p; s/^Job [0-9].*/j/p; s/^CPU Eff.*/c/p; s/^={80}$/>/p' <<<"$text" | tr -d '\n')
    assert_equal "$shape" "$(for ((i = 0; i < $2; i++)); do printf '<jc>'; done)"
    [ "$2" = 0 ] || assert_matches "${text##*$'\n'}" '^={80}$'
}

# assert_bytes FILE PRINTF_FORMAT
assert_bytes() {
    # shellcheck disable=SC2059
    assert_equal "$(guest "od -c $1")" "$(printf "$2" | od -c)"
}

# For files whose tests change the cluster, and so run one at a time.
one_at_a_time() {
    export BATS_NO_PARALLELIZE_WITHIN_FILE=true
}

# reconfigure [[FILE:]LINE...]: the standard cluster, with these changes.
reconfigure() {
    "$CLUSTER" run root "slurm-service configure ${*@Q} && slurm-service restart"
    await_collector
}

await_collector() {
    "$CLUSTER" run root "await 'jobeff-query 0 2>/dev/null; [ \$? = 1 ]'"
}
