# shellcheck shell=bash
# For the tests that inject a fault while a stream of jobs runs. They run as root, one at a time.

# shellcheck disable=SC2034 # the helpers and the tests read these
JOB_USER=root STORE=/var/lib/jobeff/jobeff.db SERVICE='$(pgrep -nf ^/usr/libexec/jobeff/jobeff-collector)'

setup_file() {
    one_at_a_time
}

setup() {
    TEST_DIR=/var/tmp/test-$SRANDOM
    "$CLUSTER" run root "mkdir -m 777 $TEST_DIR; truncate -s 0 /var/log/slurm/*.log; rm -f /run/nodes/*/outage"
}

# A test sets MEND to what undoes its fault, so that a failure does not spread to the next test.
teardown() {
    [ -n "${BATS_TEST_COMPLETED:-}" ] && return
    guest "grep -h jobeff /var/log/slurm/*.log | tail; touch stream.stop stream.go; ${MEND:-true}; scancel -u alice; sleep 3" || true
    reconfigure
}

# with_fault BREAK MEND [JOBS]: that many jobs must end between the two commands.
with_fault() {
    MEND=$2
    guest "job-stream start && { $1; } && job-stream pass ${3:-4} && { $2; }"
}

# assert_nothing_harmed_or_lost [SQL_CONDITION]
assert_nothing_harmed_or_lost() {
    guest "job-stream stop && job-stream check ${1:+${1@Q}}"
}

# assert_logged DAEMON REGEX
assert_logged() {
    assert_matches "$(guest "grep jobeff /var/log/slurm/$1.log")" "$2"
}

# Of all the steps and epilogs on n1 in the outage, only those that end together, once in 30
# seconds, may wait for the collector.
assert_few_waited() {
    local log waited skipped
    log=$(guest 'grep jobeff /var/log/slurm/n1.log')
    waited=$(grep -cE 'in time|timed out' <<<"$log")
    skipped=$(grep -c 'a moment ago' <<<"$log")
    ((waited >= 1 && waited <= 4 && skipped >= 2 * waited)) && return
    echo "$log"
    return 1
}
