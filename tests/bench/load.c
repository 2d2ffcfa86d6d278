// SPDX-License-Identifier: GPL-2.0-or-later
// The load of a large cluster on a collector, sent with the plugins' own code. collector.py runs
// it.
//   load STORE SLURM_CONF
//
// Jobs come in cohorts that began together and share one simulated ledger. In each round the oldest
// cohort ends and makes way for a new one, and those whose turn it is deliver.
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/store/store.h"
#include "common/util/clock.h"
#include "common/wire/client.h"
#include "common/wire/pace.h"
#include "common/wire/spool.h"
#include "query/base/die.h"
#include "tests/bench/simulation.h"

// 40,020 jobs at once, and 1,002,240 ends a day.
#define COHORTS 115
#define COHORT_JOBS 348
enum { JOBS = COHORTS * COHORT_JOBS };
#define JOBS_ON_A_NODE 4
#define CPUS 16

#define ROUND_MS DELIVERY_MIN_MS
#define OUTAGE_ROUNDS 20
#define STEADY_ROUNDS 3
#define SENDERS 200
#define SEND_MS (20 * SECOND_MS)
#define ON_TIME_MS (2 * SECOND_MS)
#define GIVE_UP_SECONDS 1800

static struct cohort {
    struct simulated_node node;
    uint32_t first_job;
    const Report *report; // this round's, or NULL
    double seconds;       // that its reports have covered
} cohorts[COHORTS];

static struct {
    struct settings settings;
    struct site nodes;
    struct buffer spooled[JOBS]; // what each job's place would have in its node's spool
    int64_t now_ms, due_ms, round_ms;
    uint32_t next_job, jobs_ended;
    double seconds_ended;
    atomic_uint next_sender, failures, deliveries;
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
static void deliver(uint32_t place)
{
    const struct cohort *cohort = &cohorts[place % COHORTS];
    struct arena arena = {0};
    struct buffer encoded = {0};
    Report *report = report_as(&arena, cohort->report, identity_of(place));
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;

    job.id = report->job_id;
    SET_FIELD(&job, report_id, report->id);
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    append_reports(&encoded, &report, 1, cohort->node.has_ended ? &query : NULL);
    send_off(&encoded);
    if (cohort->node.has_ended)
        end_job(&arena, place);
    send_off(&load.spooled[place]);
    arena_free(&arena);
}

static void *send_share(void *unused)
{
    // The nodes are other machines, and should not take this one's CPU from the controller.
    setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), 10);
    for (uint32_t place; (place = load.next_sender++) < JOBS;) {
        if (!cohorts[place % COHORTS].report)
            continue;
        pause_before(INT64_MAX, ms_until(load.due_ms + load.round_ms * place / JOBS));
        deliver(place);
    }
    return unused;
}

// A job is heard at its start, at its end, and once in `rounds`; if that is 0, only at its end.
static void advance(struct arena *arena, int64_t rounds)
{
    load.now_ms += ROUND_MS;
    for (struct cohort *cohort = cohorts; cohort < cohorts + COHORTS; cohort++) {
        if (cohort->node.has_ended) {
            node_free(&cohort->node);
            begin_cohort(cohort, load.now_ms - ROUND_MS);
        }
        node_run_until(&cohort->node, load.now_ms);
        int64_t age = (load.now_ms - cohort->node.workload.start_ms) / ROUND_MS - 1;
        cohort->report = NULL;
        if ((rounds == 0 || age % rounds != 0) && !cohort->node.has_ended)
            continue;
        cohort->report = node_report(arena, &cohort->node);
        cohort->seconds = cohort->node.has_ended ? 0 : (double)cohort->report->end_ms / 1000;
        load.jobs_ended += cohort->node.has_ended ? COHORT_JOBS : 0;
        load.seconds_ended +=
            cohort->node.has_ended ? COHORT_JOBS * (double)cohort->report->end_ms / 1000 : 0;
    }
}

// Returns how late it ended.
static int64_t run_round(int64_t round_ms, int64_t delivery_ms)
{
    struct arena arena = {0};
    pthread_t senders[SENDERS];

    advance(&arena, delivery_ms / ROUND_MS);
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

// What the store had when the outage began.
static void store_history(const char *path)
{
    struct failure failure;
    struct store *store = store_open(path, STORE_WRITE, &failure);

    for (uint32_t first = 0; store && first < COHORTS; first++) {
        struct arena arena = {0};
        Report *reports[COHORT_JOBS];
        Request request = REQUEST__INIT;

        begin_cohort(&cohorts[first], load.now_ms - first * ROUND_MS);
        node_run_until(&cohorts[first].node, load.now_ms);
        const Report *report = node_report(&arena, &cohorts[first].node);
        request.reports = reports;
        for (uint32_t place = first; place < JOBS; place += COHORTS)
            reports[request.n_reports++] = report_as(&arena, report, identity_of(place));
        if (store_add(store, &(struct delivery){&request, 0}, 1, load.now_ms, &failure) != 0)
            errx(1, "%s", failure.text);
        arena_free(&arena);
    }
    if (!store)
        errx(1, "%s", failure.text);
    store_close(store);
}

static void suffer_outage(void)
{
    for (int round = 0; round < OUTAGE_ROUNDS; round++) {
        struct arena arena = {0};
        advance(&arena, 0);
        for (uint32_t place = 0; place < JOBS; place++)
            if (cohorts[place % COHORTS].node.has_ended)
                end_job(&arena, place);
        arena_free(&arena);
    }
}

// Tells of the phase that has ended, and waits to be told to begin the next.
static void end_phase(void)
{
    double seconds = load.seconds_ended;

    for (size_t i = 0; i < COHORTS; i++)
        seconds += COHORT_JOBS * cohorts[i].seconds;
    printf("{\"failures\": %u, \"longest_wait_ms\": %lld, \"jobs_ended\": %u, \"seconds_read\": "
           "%.0f, "
           "\"deliveries\": %u, \"delivery_ms\": %lld}\n",
           atomic_exchange(&load.failures, 0), atomic_exchange(&load.longest_wait_ms, 0),
           load.jobs_ended, seconds, atomic_exchange(&load.deliveries, 0),
           (long long)load.delivery_ms);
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
    load.now_ms = wall_ms() - OUTAGE_ROUNDS * ROUND_MS;
    store_history(argv[1]);
    suffer_outage();
    end_phase();
    // After the outage all come within one round, the worst that can happen.
    for (int64_t delivery_ms = ROUND_MS; run_round(ROUND_MS, delivery_ms) > ON_TIME_MS;)
        delivery_ms = load.delivery_ms;
    end_phase();
    for (int round = 0; round < STEADY_ROUNDS; round++)
        run_round(ROUND_MS, load.delivery_ms);
    end_phase();
    run_round(0, ROUND_MS);
    end_phase();
    return 0;
}
