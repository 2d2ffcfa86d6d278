#!/usr/bin/env bats
# The Open OnDemand app under Passenger, as each of three users, in a real browser.

load helpers
load portals

# start_app USER PORT: prints its address on this host.
start_app() {
    as "$1" "cp -r /usr/share/jobeff/ondemand $1 && cd $1 && passenger start --engine builtin --address 127.0.0.1 --port $2 \
        --python $TEST_DIR/ondemand-python --daemonize --disable-security-update-check --disable-anonymous-telemetry </dev/null" >&2
    echo "http://127.0.0.1:$("$CLUSTER" forward "$2")/"
}

setup_file() {
    setup
    export APP_DIR=$TEST_DIR TAG=t$SRANDOM ALICE BOB CAROL KILLED ARRAY PARTS REQUEUED RUNNING
    submit -J "$TAG$(printf 'long%.0s' {1..50})" --jobeff-interval=1 <<<'work sleep 900' && RUNNING=$JOB
    submit -J "killed-$TAG" -N2 -t 10 --mem=200M <<<'srun -N1 -n1 -w n2 work hold 300' && KILLED=$JOB
    submit -J "sweep-$TAG" --array=1-3 <<<'[ $SLURM_ARRAY_TASK_ID != 2 ] || exit 3' && ARRAY=$JOB
    submit -n1 : -n1 <<<'srun true : true' && PARTS=$JOB
    submit <<<'work mark started await never' && REQUEUED=$JOB

    # OnDemand's rule, on a host without "python".
    guest "! command -v python && echo '#!/bin/sh
        if [ -x bin/python ]; then exec bin/python \"\$@\"; else exec python \"\$@\"; fi' >ondemand-python && chmod +x ondemand-python"
    ALICE=$(start_app alice 3001)
    BOB=$(start_app bob 3002)
    CAROL=$(start_app carol 3003)

    await '[ -e started ]'
    guest "scontrol requeuehold $REQUEUED && await 'squeue -h -t PD -j $REQUEUED | grep -q .' && scancel $REQUEUED"
    guest "await-job $KILLED 1 && await-job $ARRAY 3 && await-job $PARTS 2 && await-job $REQUEUED 2"
    await "jobeff-query --html $RUNNING 2>/dev/null | grep -qE 'class=charts data-from=0 data-to=([3-9]|[0-9]{2})'"
    unset JOB # a failed test would cancel it
}

teardown_file() {
    as root "scancel $RUNNING; for file in $APP_DIR/*/*.pid; do kill \$(cat \$file); done"
}

@test "the app's list tells how jobs ended, folds arrays, and leads to their pages and back" {
    in_browser app.the_list "$ALICE" "$KILLED" "$ARRAY" "$RUNNING"
}

@test "an array whose other tasks wait does not seem to be over" {
    submit -J "partly-${TAG:1}" --hold --array=1-5 <<<'true'
    guest "scontrol release ${JOB}_[1-2] && await-job $JOB 2"
    in_browser app.partly_started "$ALICE" "$JOB"
    guest "scancel $JOB"
}

@test "the app's list has a period that can be changed" {
    in_browser app.periods "$ALICE" "$KILLED"
}

@test "the app takes the ids that jobeff-query takes, also of a heterogeneous and a requeued job" {
    in_browser app.ids "$ALICE" "$KILLED" "$PARTS" "$REQUEUED"
}

@test "the app gives staff their views, and others only their own jobs" {
    in_browser app.others "$BOB" "$CAROL" "$KILLED" "$RUNNING"
}

@test "no page of the app is cut off, on a telephone or by a long name" {
    in_browser app.widths "$CAROL" "$ALICE" "$KILLED" "$ARRAY" "$RUNNING"
}

@test "a running job's page refreshes itself, and keeps its view" {
    in_browser app.refreshing "$ALICE" "$KILLED" "$RUNNING"
}

@test "a crash, a hang, a missing program and a wrong address each get a page that leads back" {
    "$BATS_TEST_DIRNAME/pages/faults"
}
