// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/random_job.h"

#include <stdlib.h>

#include "common/analysis/text/block.h"
#include "common/store/sql.h"
#include "common/util/buffer.h"
#include "plugins/spank/ledger/ledger.h"

#define CPUS 2

static uint64_t random_state;

void random_seed(uint64_t seed)
{
    random_state = seed;
}

// Knuth's multiplier. Only the high bits are any good.
uint32_t random_between(uint32_t least, uint32_t most)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return least + (uint32_t)((random_state >> 32) % ((uint64_t)most - least + 1));
}

static bool one_in(uint32_t count)
{
    return random_between(1, count) == 1;
}

struct running_step {
    struct ledger_step step;
    struct values reading;
    bool runs;
};

struct node {
    struct random_job *job;
    struct ledger *ledger;
    const struct message *acknowledged;
    struct running_step batch, srun;
    uint64_t busy_ms[CPUS];
    int64_t now_ms;
    bool has_gpu;
};

static const struct message *send(struct random_job *job, void *fact, const struct message *base)
{
    assert_true(job->count < MESSAGES_MAX);
    job->messages[job->count] = (struct message){fact, base};
    return &job->messages[job->count++];
}

static void send_report(struct node *node)
{
    struct ledger *ledger = node->ledger;
    const struct message *sent =
        send(node->job, ledger_report(&scratch, ledger, ledger->start_ms, 0), node->acknowledged);

    if (!one_in(3)) {
        node->acknowledged = sent;
        ledger->acknowledged_revision = ledger->revision;
    }
}

static void begin_step(struct node *node, struct running_step *running, uint32_t id)
{
    *running = (struct running_step){
        .step = {.id = id, .task_count = 1, .start_ms = node->now_ms, .read_ms = node->now_ms},
        .runs = true};
    snprintf(running->step.program, sizeof running->step.program, "p%u", random_between(0, 9));
    ledger_begin_step(node->ledger, &running->step, (one_in(6) ? 2 : 10) * SECOND_MS);
    ledger_count_task(node->ledger, id, 0, &running->reading, true);
}

static void end_step(struct node *node, struct running_step *running)
{
    const int wait_status = one_in(5) ? 256 : 0;

    if (running->runs)
        ledger_end_step(node->ledger, &running->step, &wait_status);
    running->runs = false;
}

static void read_step(struct node *node, struct running_step *running, uint32_t cpu, uint32_t ms)
{
    struct ledger_step *step = &running->step;
    uint64_t busy_ms = random_between(0, ms);

    if (!running->runs)
        return;
    node->busy_ms[cpu] += busy_ms;
    node->job->cpu_seconds += (double)busy_ms / 1000;
    values_set(&running->reading, METRIC_CPU, running->reading.of[METRIC_CPU] + busy_ms * 1000);
    values_set(&running->reading, METRIC_MEMORY_PEAK, random_between(1, 900) * MIB);
    ledger_count_step(node->ledger, step, &running->reading, node->now_ms);
    ledger_count_task(node->ledger, step->id, 0, &running->reading, false);

    const struct process process = {.pid = (int32_t)(step->id % 1000) + 1,
                                    .step_id = step->id,
                                    .threads = 1,
                                    .start_ms = step->start_ms,
                                    .seen_ms = node->now_ms,
                                    .cpu_ms = running->reading.of[METRIC_CPU] / 1000,
                                    .resident_bytes = running->reading.of[METRIC_MEMORY_PEAK],
                                    .state = 'R',
                                    .name = "work",
                                    .allowed_cpus = "0,5"};
    ledger_count_processes(node->ledger, &process, 1);
}

static void read_node(struct node *node, uint32_t ms)
{
    const struct gpu_sample gpu = {.model = "G1",
                                   .busy = random_between(0, 100) / 100.0,
                                   .efforts = {0.2, 0.1, 0, NAN},
                                   .busy_ms = ms,
                                   .effort_ms = ms,
                                   .exact_ms = ms,
                                   .memory_used = cell_of(random_between(0, 99) * MIB),
                                   .memory_total = cell_of(100 * MIB),
                                   .power_mw = cell_of(random_between(0, 300000))};
    struct values gauges = {0};

    node->now_ms += ms;
    read_step(node, &node->batch, 0, ms);
    read_step(node, &node->srun, 1, ms);
    values_set(&gauges, METRIC_MEMORY, random_between(1, 900) * MIB);
    ledger_count(node->ledger, &gauges, node->now_ms - ms, node->now_ms);
    ledger_count_cores(node->ledger, node->busy_ms, NULL, node->now_ms);
    if (node->has_gpu)
        ledger_count_gpu(node->ledger, node->ledger->gpus, &gpu, node->now_ms);
}

static struct ledger *begin_ledger(const char *name, int64_t start_ms, const Record *record)
{
    struct ledger *ledger = make_ledger(random_between(16, 24), 10 * SECOND_MS);
    Record environment_record = *record;

    ledger_init(ledger, &ledger->shape, 10 * SECOND_MS, start_ms, 0);
    ledger->id = (uint64_t)random_between(1, UINT32_MAX) << 32;
    snprintf(ledger->node, sizeof ledger->node, "%s", name);
    environment_record.state = NULL;
    environment_record.has_submit_time = environment_record.has_start_time =
        environment_record.has_end_time = false;
    environment_record.has_wait_status = environment_record.has_requeued = false;
    ledger_set_record(ledger, &environment_record);
    return ledger;
}

static void add_samples(struct ledger *ledger)
{
    struct program_counts *counts = &ledger->programs;
    uint64_t ms = ledger->totals.of[METRIC_CPU] / 1000, waiting_ms = ms / 10;

    ledger->revision++;
    counts->samples = ms / 1000 + 1;
    counts->kind_ms[CODE_OTHER] = ms - waiting_ms;
    counts->kind_ms[CODE_MPI] = waiting_ms;
    usage_add(&counts->programs, "solver", ms, waiting_ms);
    usage_add(&counts->libraries, "libmpi.so.40", waiting_ms, waiting_ms);
    ranks_add(counts, &(struct rank_usage){0, ms, waiting_ms});
    ledger->environment.weight = WEIGHT_OF_STEP;
    environment_take(&ledger->environment, "OMP_NUM_THREADS=2");
}

static void run_node(struct random_job *job, const Record *record, const char *name, bool is_first)
{
    struct node node = {.job = job, .has_gpu = one_in(2)};
    int64_t end_ms = record->end_time * SECOND_MS;
    uint32_t step_id = 0;

    node.now_ms = record->start_time * SECOND_MS + random_between(0, is_first ? 900 : 4000);
    node.ledger = begin_ledger(name, node.now_ms, record);
    ledger_count_cores(node.ledger, node.busy_ms, NULL, node.now_ms);
    if (node.has_gpu)
        ledger_hold_gpu(node.ledger, 0, node.now_ms);
    node.ledger->watches_gpus = node.has_gpu;
    if (is_first)
        begin_step(&node, &node.batch, STEP_BATCH);
    while (node.now_ms < end_ms) {
        uint32_t ms = random_between(500, 30000);
        if (!node.srun.runs)
            begin_step(&node, &node.srun, step_id++);
        read_node(&node, (uint32_t)MIN(ms, end_ms - node.now_ms));
        if (one_in(4))
            end_step(&node, &node.srun);
        if (one_in(4))
            send_report(&node);
    }
    end_step(&node, &node.srun);
    end_step(&node, &node.batch);
    add_samples(node.ledger);
    send_report(&node);
}

static void run_attempt(struct random_job *job, uint32_t restarts, bool is_last, bool loses)
{
    uint32_t first = random_between(1, 2), last = first + random_between(0, 2);
    int start = job->end + (int)random_between(5, 200);
    job->end = start + (int)random_between(5, 400);
    Record *record =
        make_record(arena_printf(&scratch, "n[%u-%u]", first, last), CPUS, 1000, start, job->end);

    record->restart_count = restarts;
    record->request = make_request("-c2 --mem=1000");
    record->batch_node = arena_printf(&scratch, "n%u", first);
    record->state = arena_strdup(&scratch, is_last ? "COMPLETED" : "REQUEUED");
    SET_FIELD(record, requeued, !is_last);
    SET_FIELD(record, time_limit_seconds, 3600);
    for (uint32_t number = first; number <= last; number++) {
        const char *name = arena_printf(&scratch, "n%u", number);
        if (number == first || !one_in(4))
            run_node(job, record, name, number == first);
        if (!loses || !one_in(4))
            send(job, make_closing(name, job->end + random_between(0, 2000) / 1000.0), NULL);
    }
    if (!loses || !one_in(3))
        send(job, record, NULL);
}

struct random_job *make_random_job(uint64_t seed, bool loses)
{
    struct random_job *job = arena_array(&scratch, 1, sizeof *job);

    random_seed(seed * UINT64_C(0x9e3779b97f4a7c15));
    for (uint32_t restarts = 0, most = random_between(0, 2); restarts <= most; restarts++)
        run_attempt(job, restarts, restarts == most, loses);
    return job;
}

Request *request_of(const Run *facts)
{
    Request *request = arena_message(&scratch, &request__descriptor);

    request->records = facts->records;
    request->n_records = facts->n_records;
    request->reports = facts->reports;
    request->n_reports = facts->n_reports;
    return request;
}

Request *request_of_job(const struct random_job *job)
{
    void *facts[MESSAGES_MAX + 1] = {0};

    for (size_t i = 0; i < job->count; i++)
        facts[i] = job->messages[i].fact;
    return request_of(make_run(facts));
}

struct store *open_store_in_memory(void)
{
    struct failure failure;
    struct store *store = store_open(":memory:", STORE_WRITE, &failure);

    if (!store)
        fail_msg("%s", failure.text);
    return store;
}

static const char *keep_text(sqlite3_str *text)
{
    const char *copy =
        arena_strdup(&scratch, sqlite3_str_length(text) ? sqlite3_str_value(text) : "");

    sqlite3_free(sqlite3_str_finish(text));
    return copy;
}

static void append_rows(sqlite3_str *text, struct store *store, const char *table,
                        const char *order)
{
    sqlite3_stmt *rows = sql_prepare_once(
        store, arena_printf(&scratch,
                            "SELECT (SELECT start_time FROM jobs WHERE run = t.run) AS started, *"
                            " FROM %s AS t ORDER BY 1, %s",
                            table, order));

    assert_non_null(rows);
    while (sql_step(store, rows)) {
        sqlite3_str_appendall(text, table);
        for (int i = 0; i < sqlite3_column_count(rows); i++) {
            const char *name = sqlite3_column_name(rows, i);
            if (sqlite3_column_type(rows, i) != SQLITE_NULL && strcmp(name, "run") != 0 &&
                strcmp(name, "report") != 0)
                sqlite3_str_appendf(text, " %s=%s", name, sqlite3_column_text(rows, i));
        }
        sqlite3_str_appendall(text, "\n");
    }
    sqlite3_finalize(rows);
}

const char *store_rows(struct store *store, bool with_series)
{
    sqlite3_str *text = sqlite3_str_new(NULL);

    append_rows(text, store, "jobs", "attempt");
    append_rows(text, store, "nodes", "name");
    FOR_EACH_DETAIL (subject)
        if (with_series || !subjects[subject].is_series)
            append_rows(text, store, subjects[subject].table, "3, 4, 5");
    if (with_series)
        append_rows(text, store, "samples", "node, time");
    return keep_text(text);
}

static int collect(void *pieces, const Reply *piece, struct failure *unused)
{
    (void)unused;
    return buffer_append_message(pieces, &piece->base);
}

const Reply *store_reply(struct store *store, const Query *query, struct viewer viewer)
{
    struct buffer pieces = {0};
    struct failure failure;

    // A question may be refused, or fail midway. What was sent until then still counts.
    store_answer(store, query, viewer, collect, &pieces, &failure);
    const Reply *reply = arena_unpack(&scratch, &reply__descriptor, pieces.bytes, pieces.size);
    buffer_free(&pieces);
    assert_non_null(reply);
    return reply;
}

const char *store_blocks(struct store *store, int64_t now_ms)
{
    static struct settings settings;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    settings_default(&settings);
    query.filter = &filter;
    const Reply *reply = store_reply(store, &query, (struct viewer){.sees_all = true});
    for (size_t i = 0; i < reply->n_runs; i++)
        text_block(out, summarize(&scratch, reply->runs[i], now_ms), NULL, &settings);
    fclose(out);

    const char *copy = arena_strdup(&scratch, text);
    free(text);
    return copy;
}
