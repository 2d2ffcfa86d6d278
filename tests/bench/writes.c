// SPDX-License-Identifier: GPL-2.0-or-later
// Times the store's writer on jobs that are extreme in one way, and prints seconds of CPU time.
//   writes STORE STATE          a delivery for 4,000 nodes: running, between (steps) or suspended
//   writes STORE scrontab RUNS  one more run of an id that has had so many, and an ordinary job
//   writes STORE requeued RUNS  the same, for a job that is requeued
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/store/running.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/wire/pace.h"
#include "query/base/die.h"
#include "tests/bench/simulation.h"

#define WIDE_NODES 4000
#define TIMED_RUNS 100
#define REPEATED_JOB 1
#define CATCH_UP_LEDGERS 8

static struct store *store;

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// As the collector's writer does.
static void deliver(Record *record, Report **reports, size_t count, int64_t now_ms)
{
    Request request = REQUEST__INIT, rest;
    struct failure failure;

    request.records = &record;
    request.n_records = record != NULL;
    request.reports = reports;
    request.n_reports = count;
    if (store_journal(store, &(struct delivery){&request, 0}, 1, now_ms, &rest, &failure) < 0 ||
        (rest.n_records + rest.n_reports > 0 &&
         store_add(store, &(struct delivery){&rest, 0}, 1, now_ms, &failure) != 0))
        errx(1, "%s", failure.text);
}

// Each node delivers once, and what that puts off counts too. Returns the time for one.
static double time_round(struct arena *arena, const Report *first, const Report *other,
                         int64_t now_ms)
{
    double start = seconds_now();
    struct failure failure;

    for (uint32_t node = 0, seconds = 0; node < WIDE_NODES; node++) {
        Report *report = report_as(arena, node == 0 ? first : other, (struct identity){1, node});
        int64_t ms = DELIVERY_MIN_MS * node / WIDE_NODES;
        deliver(NULL, &report, 1, now_ms + ms);
        if (ms < seconds * SECOND_MS)
            continue;
        seconds++;
        if (store_catch_up(store, now_ms + ms, CATCH_UP_LEDGERS, &(bool){false}, &failure) != 0)
            errx(1, "%s", failure.text);
    }
    return (seconds_now() - start) / WIDE_NODES;
}

static void time_wide_job(const char *state)
{
    enum { STARTING, RUNNING, CHANGING, TIMED };
    const struct workload workload = {WIDE_NODES, 16, 0, wall_ms(), HOUR_MS, 1};
    static struct simulated_node first, other;
    static Report *all[WIDE_NODES];
    double seconds = 0;

    node_begin(&first, workload, 1, true);
    node_begin(&other, workload, 2, false);
    for (int round = STARTING; round <= TIMED; round++) {
        int64_t now_ms = workload.start_ms + (round + 1) * DELIVERY_MIN_MS;
        struct arena arena = {0};
        node_run_until(&first, now_ms);
        node_run_until(&other, now_ms);
        Report *of_first = node_report(&arena, &first), *of_other = node_report(&arena, &other);
        of_other->steps_running = round < CHANGING || strcmp(state, "between") != 0;
        of_first->is_suspended = round >= CHANGING && strcmp(state, "suspended") == 0;
        for (uint32_t node = 0; round == STARTING && node < WIDE_NODES; node++)
            all[node] =
                report_as(&arena, node == 0 ? of_first : of_other, (struct identity){1, node});
        if (round == STARTING)
            deliver(NULL, all, WIDE_NODES, now_ms);
        else
            seconds = time_round(&arena, of_first, of_other, now_ms);
        arena_free(&arena);
    }
    printf("%g\n", seconds);
    node_free(&first);
    node_free(&other);
}

// A run of 20 seconds: its last report, its record and its closing, each by itself if it is timed.
static double store_run(uint32_t job_id, uint32_t restarts, bool is_scrontab, int64_t start_ms,
                        bool is_timed)
{
    const struct workload workload = {1, 1, 0, start_ms, 20 * SECOND_MS, 1};
    const struct identity identity = {job_id, 0};
    int64_t end_ms = start_ms + workload.length_ms;
    static struct simulated_node node;
    struct arena arena = {0};

    node_begin(&node, workload, restarts, true);
    node_run_until(&node, end_ms);
    Report *reports[] = {report_as(&arena, node_report(&arena, &node), identity),
                         simulated_closing(&arena, workload, identity)};
    Record *record = simulated_record(&arena, workload, identity);
    reports[0]->id ^= (uint64_t)restarts << 32;
    reports[1]->id ^= (uint64_t)restarts << 32;
    record->restart_count = reports[0]->environment_record->restart_count = restarts;
    SET_FIELD(record, is_from_scrontab, is_scrontab);

    double start = seconds_now();
    if (is_timed) {
        deliver(NULL, reports, 1, end_ms);
        deliver(record, NULL, 0, end_ms);
        deliver(NULL, reports + 1, 1, end_ms);
    } else {
        deliver(record, reports, LENGTH(reports), end_ms);
    }
    double seconds = seconds_now() - start;
    arena_free(&arena);
    node_free(&node);
    return seconds;
}

// One run a minute, which is the most that scrontab gives.
static void time_repeats(uint32_t runs, bool is_scrontab)
{
    int64_t start_ms = wall_ms() - runs * MINUTE_MS;
    double repeated = 0, ordinary = 0;

    for (uint32_t run = 0; run < runs; run++, start_ms += MINUTE_MS) {
        bool is_timed = run + TIMED_RUNS >= runs;
        double seconds = store_run(REPEATED_JOB, run, is_scrontab, start_ms, is_timed);
        repeated += is_timed ? seconds : 0;
        ordinary += is_timed ? store_run(REPEATED_JOB + 1 + run, 0, false, start_ms, true) : 0;
    }
    printf("%g\n%g\n", repeated / TIMED_RUNS, ordinary / TIMED_RUNS);
}

int main(int argc, char **argv)
{
    struct failure failure;
    uint32_t runs = 0;

    if (argc < 3 || (argc > 3 && parse_uint32(argv[3], &runs) < 0))
        errx(2,
             "usage: writes STORE running | between | suspended | scrontab RUNS | requeued RUNS");
    struct running *running = must(running_make(argv[1]));
    if (!(store = store_open(argv[1], STORE_WRITE, &failure)) ||
        store_attach(store, running, &failure) < 0)
        errx(1, "%s", failure.text);
    if (argc == 3)
        time_wide_job(argv[2]);
    else
        time_repeats(runs, strcmp(argv[2], "scrontab") == 0);
    store_close(store);
    running_free(running);
    return 0;
}
