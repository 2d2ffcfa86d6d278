// SPDX-License-Identifier: GPL-2.0-or-later
// The load of a large cluster on a collector, sent with the plugins' own code. collector.py runs
// it.
//   load STORE SLURM_CONF
//
// Jobs come in cohorts that began together and share one simulated ledger. In each round the oldest
// cohort ends and makes way for a new one, and each node delivers for its four jobs.
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/store/running.h"
#include "common/util/clock.h"
#include "common/wire/client.h"
#include "common/wire/pace.h"
#include "common/wire/spool.h"
#include "query/base/die.h"
#include "tests/bench/simulation.h"

// 40,020 jobs at once, and 1,002,240 ends a day.
#define COHORTS 115
#define COHORT_JOBS 348
#define JOBS_ON_A_NODE 4
enum { JOBS = COHORTS * COHORT_JOBS, NODES = JOBS / JOBS_ON_A_NODE };
#define CPUS 16

#define ROUND_MS DELIVERY_MIN_MS
#define OUTAGE_ROUNDS 20
#define STEADY_ROUNDS 4
#define PREPARING_MS (3 * MINUTE_MS)
#define SENDERS 200
#define SEND_MS (20 * SECOND_MS)
#define ON_TIME_MS (2 * SECOND_MS)
#define GIVE_UP_SECONDS 1800

static struct cohort {
    struct simulated_node node;
    uint32_t first_job;
    const Report *report;        // this round's, or NULL
    double seconds, cpu_seconds; // that its reports have covered
} cohorts[COHORTS];

static struct {
    struct settings settings;
    struct site nodes;
    struct buffer spooled[JOBS]; // what each job's place would have in its node's spool
    int64_t now_ms, due_ms, round_ms;
    uint32_t next_job, jobs_ended;
    double seconds_ended;
    atomic_uint next_sender, failures, deliveries, reports;
    atomic_llong longest_wait_ms, delivery_ms;
} load = {.next_job = 1};

static struct identity identity_of(uint32_t place)
{
    return (struct identity){cohorts[place % COHORTS].first_job + place / COHORTS,
                             place / JOBS_ON_A_NODE};
}

static void begin_cohort(struct cohort *cohort, int64_t start_ms)
{
    const struct workload workload = {1, CPUS, 0, start_ms, COHORTS * ROUND_MS, 1};

    node_begin(&cohort->node, workload, load.next_job, true);
    cohort->first_job = load.next_job;
    load.next_job += COHORT_JOBS;
}

static void append_reports(struct buffer *encoded, Report **reports, size_t count, Query *query)
{
    Request request = REQUEST__INIT;

    request.reports = reports;
    request.n_reports = count;
    request.query = query;
    must_succeed(buffer_append_message(encoded, &request.base));
}

// As a node does, it tries again until the request is acknowledged.
static void send_off(struct buffer *encoded)
{
    struct failure failure;
    struct arena arena = {0};
    const Reply *reply;
    int64_t start_ms = monotonic_ms();

    if (encoded->size == 0)
        return;
    while (!(reply = client_ask(&(struct client){&load.settings.collector, &load.nodes,
                                                 .deadline = monotonic_ms() + SEND_MS},
                                &arena, encoded, &failure))) {
        if (load.failures++ == 0)
            warnx("%s", failure.text);
        pause_before(INT64_MAX, SECOND_MS);
    }
    load.deliveries++;
    load.delivery_ms = reply->delivery_ms;
    arena_free(&arena);
    long long waited_ms = monotonic_ms() - start_ms, longest_ms = load.longest_wait_ms;
    while (waited_ms > longest_ms &&
           !atomic_compare_exchange_weak(&load.longest_wait_ms, &longest_ms, waited_ms))
        continue;
    buffer_free(encoded);
}

// Spools Slurm's record, and leaves what the epilog sends in the node's spool.
static void end_job(struct arena *arena, uint32_t place)
{
    const struct cohort *cohort = &cohorts[place % COHORTS];
    const struct spool spool = controller_spool(geteuid());
    Record *record = simulated_record(arena, cohort->node.workload, identity_of(place));
    Report *last[] = {simulated_closing(arena, cohort->node.workload, identity_of(place)),
                      report_as(arena, cohort->report, identity_of(place))};
    Request request = REQUEST__INIT;
    struct failure failure;

    request.records = &record;
    request.n_records = 1;
    if (spool_put(&spool, &request, &failure) != 0)
        errx(1, "%s", failure.text);
    append_reports(&load.spooled[place], last, LENGTH(last), NULL);
}

// An ending batch step also asks for its run.
static void deliver_alone(struct arena *arena, uint32_t place, Report *report, bool has_ended)
{
    struct buffer encoded = {0};
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;

    job.id = report->job_id;
    SET_FIELD(&job, report_id, report->id);
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    append_reports(&encoded, &report, 1, has_ended ? &query : NULL);
    send_off(&encoded);
    if (has_ended)
        end_job(arena, place);
}

// A job's first report and its last go by themselves.
static void deliver(uint32_t node)
{
    struct arena arena = {0};
    struct buffer together = {0};

    for (uint32_t place = node * JOBS_ON_A_NODE; place < (node + 1) * JOBS_ON_A_NODE; place++) {
        const struct cohort *cohort = &cohorts[place % COHORTS];
        Report *report = report_as(&arena, cohort->report, identity_of(place));
        if (cohort->node.has_ended || report->end_ms <= ROUND_MS)
            deliver_alone(&arena, place, report, cohort->node.has_ended);
        else
            append_reports(&together, &report, 1, NULL);
        send_off(&load.spooled[place]);
        load.reports++;
    }
    send_off(&together);
    arena_free(&arena);
}

static void *send_share(void *unused)
{
    // The nodes are other machines, and should not take this one's CPU from the controller.
    setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), 10);
    for (uint32_t node; (node = load.next_sender++) < NODES;) {
        pause_before(INT64_MAX, ms_until(load.due_ms + load.round_ms * node / NODES));
        deliver(node);
    }
    return unused;
}

static void take_report(struct arena *arena, struct cohort *cohort)
{
    const Report *report = cohort->report = node_report(arena, &cohort->node);
    const struct values totals = values_decode(report->totals);
    bool has_ended = cohort->node.has_ended;

    cohort->seconds = has_ended ? 0 : (double)report->end_ms / 1000;
    cohort->cpu_seconds = has_ended ? 0 : values_shown(&totals, METRIC_CPU);
    load.jobs_ended += has_ended ? COHORT_JOBS : 0;
    load.seconds_ended += has_ended ? COHORT_JOBS * (double)report->end_ms / 1000 : 0;
}

// In an outage, only the jobs that end make a report.
static void advance(struct arena *arena, bool is_outage)
{
    load.now_ms += ROUND_MS;
    for (struct cohort *cohort = cohorts; cohort < cohorts + COHORTS; cohort++) {
        if (cohort->node.has_ended) {
            node_free(&cohort->node);
            begin_cohort(cohort, load.now_ms - ROUND_MS);
        }
        node_run_until(&cohort->node, load.now_ms);
        if (!is_outage || cohort->node.has_ended)
            take_report(arena, cohort);
    }
}

// Returns how late it ended.
static int64_t run_round(int64_t round_ms)
{
    struct arena arena = {0};
    pthread_t senders[SENDERS];

    advance(&arena, false);
    load.round_ms = round_ms;
    load.next_sender = 0;
    for (size_t i = 0; i < SENDERS; i++)
        must_succeed(pthread_create(&senders[i], NULL, send_share, NULL));
    for (size_t i = 0; i < SENDERS; i++)
        pthread_join(senders[i], NULL);
    arena_free(&arena);
    load.due_ms += round_ms;
    return monotonic_ms() - load.due_ms;
}

static struct store *open_store(const char *path, struct running *running)
{
    struct failure failure;
    struct store *store = store_open(path, STORE_WRITE, &failure);

    if (!store || store_attach(store, running, &failure) < 0)
        errx(1, "%s", failure.text);
    return store;
}

// Stores what a cohort delivered that many rounds ago.
static void store_round(struct store *store, uint32_t index, int64_t rounds_ago, bool in_journal)
{
    int64_t then_ms = load.now_ms - rounds_ago * ROUND_MS;
    struct arena arena = {0};
    Report *reports[COHORT_JOBS];
    Request request = REQUEST__INIT, rest;
    const struct delivery delivery = {&request, 0};
    struct failure failure = {"the journal did not take a report"};

    node_run_until(&cohorts[index].node, then_ms);
    take_report(&arena, &cohorts[index]);
    request.reports = reports;
    for (uint32_t place = index; place < JOBS; place += COHORTS)
        reports[request.n_reports++] = report_as(&arena, cohorts[index].report, identity_of(place));
    if (in_journal
            ? store_journal(store, &delivery, 1, then_ms, &rest, &failure) < 0 || rest.n_reports > 0
            : store_add(store, &delivery, 1, then_ms, &failure) != 0)
        errx(1, "%s", failure.text);
    arena_free(&arena);
}

// Leaves the store and the journal as after hours of this load. To save time, a cohort has all its
// entries only if it is to leave the journal in the steady rounds. The others have the latest few.
static void store_history(const char *path)
{
    const int64_t cycle = JOURNAL_MAX_MS / ROUND_MS + 1;
    struct running *running = must(running_make(path));
    struct store *store = open_store(path, running);

    for (uint32_t age = COHORTS; age-- > 0;) {
        begin_cohort(&cohorts[age], load.now_ms - age * ROUND_MS);
        if (age > 0)
            store_round(store, age, (age - 1) % cycle, false);
    }
    for (int64_t ago = cycle - 1; ago-- > 0;) {
        for (uint32_t age = 1; age < COHORTS; age++) {
            int64_t entries = (age - 1) % cycle;
            bool leaves = MIN(cycle - entries, COHORTS - age) <= STEADY_ROUNDS + 2;
            if (ago < entries && (leaves || ago == entries - 1 || ago < age % 12))
                store_round(store, age, ago, true);
        }
    }
    store_close(store);
    running_free(running);
}

static int add_up(void *seconds, const Reply *piece, struct failure *failure)
{
    (void)failure;
    for (size_t i = 0; i < piece->n_series; i++)
        for (size_t j = 0; j < piece->series[i]->n_samples; j++)
            *(double *)seconds += piece->series[i]->samples[j]->seconds;
    return 0;
}

// The time that all series cover, as a collector would find them after a crash.
static double seconds_stored(const char *path)
{
    struct running *running = must(running_make(path));
    struct store *store = open_store(path, running);
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    struct failure failure;
    double seconds = 0;

    query.filter = &filter;
    SET_FIELD(&query, series, true);
    if (store_answer(store, &query, (struct viewer){.sees_all = true}, add_up, &seconds, &failure) <
        0)
        errx(1, "%s", failure.text);
    store_close(store);
    running_free(running);
    return seconds;
}

static void suffer_outage(void)
{
    for (int round = 0; round < OUTAGE_ROUNDS; round++) {
        struct arena arena = {0};
        advance(&arena, true);
        for (uint32_t place = 0; place < JOBS; place++)
            if (cohorts[place % COHORTS].node.has_ended)
                end_job(&arena, place);
        arena_free(&arena);
    }
}

// Tells of the phase that has ended, and waits to be told to begin the next.
static void end_phase(void)
{
    double seconds = load.seconds_ended, cpu_seconds = 0;

    for (size_t i = 0; i < COHORTS; i++) {
        seconds += COHORT_JOBS * cohorts[i].seconds;
        cpu_seconds += COHORT_JOBS * cohorts[i].cpu_seconds;
    }
    printf("{\"failures\": %u, \"longest_wait_ms\": %lld, \"jobs_ended\": %u,"
           " \"seconds_read\": %.0f, \"running_cpu_seconds\": %.0f, \"deliveries\": %u,"
           " \"reports\": %u, \"delivery_ms\": %lld}\n",
           atomic_exchange(&load.failures, 0), atomic_exchange(&load.longest_wait_ms, 0),
           load.jobs_ended, seconds, cpu_seconds, atomic_exchange(&load.deliveries, 0),
           atomic_exchange(&load.reports, 0), (long long)load.delivery_ms);
    fflush(stdout);
    if (getchar() == EOF)
        exit(0);
    load.due_ms = monotonic_ms();
}

int main(int argc, char **argv)
{
    struct failure failure;

    if (argc != 3)
        errx(2, "usage: load STORE SLURM_CONF");
    if (site_load(&load.nodes, argv[2], &failure) < 0)
        errx(1, "%s", failure.text);
    alarm(GIVE_UP_SECONDS);
    settings_default(&load.settings);
    settings_set(&load.settings, "collector", "127.0.0.1", &failure);
    load.now_ms = wall_ms() + PREPARING_MS;
    store_history(argv[1]);
    if (wall_ms() > load.now_ms)
        errx(1, "the store took too long to prepare; is the host idle?");
    pause_before(INT64_MAX, load.now_ms - wall_ms());
    end_phase();
    run_round(ROUND_MS);
    end_phase();
    for (int round = 0; round < STEADY_ROUNDS; round++)
        run_round(ROUND_MS);
    end_phase();
    run_round(0);
    end_phase();
    suffer_outage();
    end_phase();
    while (run_round(ROUND_MS) > ON_TIME_MS)
        continue;
    end_phase();
    printf("{\"seconds_stored\": %.0f}\n", seconds_stored(argv[1]));
    return 0;
}
