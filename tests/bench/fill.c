// SPDX-License-Identifier: GPL-2.0-or-later
// Adds simulated jobs to a store. They run side by side and deliver as they go, and end now.
//   fill STORE JOBS NODES CPUS GPUS SECONDS STEPS
#include <err.h>
#include <stdlib.h>

#include "common/store/store.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "query/base/die.h"
#include "tests/bench/simulation.h"

#define FIRST_JOB 5000001
#define DELIVERIES 8

static void add(struct store *store, struct buffer *records, struct buffer *reports, int64_t now_ms)
{
    Request request = REQUEST__INIT;
    struct failure failure;

    request.records = (Record **)records->bytes;
    request.n_records = records->size / sizeof(void *);
    request.reports = (Report **)reports->bytes;
    request.n_reports = reports->size / sizeof(void *);
    if (store_add(store, &(struct delivery){&request, 0}, 1, now_ms, &failure) != 0)
        errx(1, "%s", failure.text);
    buffer_free(records);
    buffer_free(reports);
}

static void deliver(struct store *store, struct simulated_node *nodes, uint32_t count,
                    int64_t now_ms)
{
    struct arena arena = {0};
    struct buffer records = {0}, reports = {0};

    for (uint32_t i = 0; i < count; i++) {
        const struct workload workload = nodes[i].workload;
        const struct identity identity = {FIRST_JOB + i / workload.nodes, i};
        node_run_until(&nodes[i], now_ms);
        MUST_APPEND(&reports,
                    (void *){report_as(&arena, node_report(&arena, &nodes[i]), identity)});
        if (nodes[i].has_ended)
            MUST_APPEND(&reports, (void *){simulated_closing(&arena, workload, identity)});
        if (nodes[i].has_ended && nodes[i].is_first)
            MUST_APPEND(&records, (void *){simulated_record(&arena, workload, identity)});
    }
    add(store, &records, &reports, now_ms);
    arena_free(&arena);
}

int main(int argc, char **argv)
{
    uint32_t jobs, seconds;
    struct workload workload;
    uint32_t *const numbers[] = {&jobs,          &workload.nodes, &workload.cpus,
                                 &workload.gpus, &seconds,        &workload.steps};
    struct failure failure;

    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (argc != 2 + LENGTH(numbers) || parse_uint32(argv[2 + i], numbers[i]) < 0)
            errx(2, "usage: fill STORE JOBS NODES CPUS GPUS SECONDS STEPS");
    workload.length_ms = seconds * SECOND_MS;
    workload.start_ms = wall_ms() - workload.length_ms;

    struct store *store = store_open(argv[1], STORE_WRITE, &failure);
    uint32_t count = jobs * workload.nodes;
    if (!store)
        errx(1, "%s", failure.text);
    struct simulated_node *nodes = must(calloc(count, sizeof *nodes));
    for (uint32_t i = 0; i < count; i++)
        node_begin(&nodes[i], workload, i, i % workload.nodes == 0);
    for (int64_t part = 1; part <= DELIVERIES; part++)
        deliver(store, nodes, count, workload.start_ms + workload.length_ms * part / DELIVERIES);
    for (uint32_t i = 0; i < count; i++)
        node_free(&nodes[i]);
    free(nodes);
    store_close(store);
    return 0;
}
