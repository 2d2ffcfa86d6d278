// SPDX-License-Identifier: GPL-2.0-or-later
// What must hold for any job and any readings, tried on random ones from fixed seeds.
#include "tests/unit/random_job.h"

#include <inttypes.h>

#include "common/store/sql.h"
#include "common/wire/buckets.h"
#include "common/wire/validate.h"
#include "plugins/spank/ledger/ledger.h"

#define JOBS 16
#define ORDERS 2
#define READING_SEEDS 60

static uint64_t seed;

#define assert_holds(condition)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("seed %" PRIu64 ": %s", seed, #condition);                                    \
    } while (0)

// Tells the first line that differs.
static void assert_same_lines(const char *text, const char *expected)
{
    size_t line = 0, same = 0;

    for (; text[same] && text[same] == expected[same]; same++)
        line = text[same] == '\n' ? same + 1 : line;
    if (text[same] != expected[same])
        fail_msg("seed %" PRIu64 ":\n%.*s\nis not\n%.*s", seed, (int)strcspn(text + line, "\n"),
                 text + line, (int)strcspn(expected + line, "\n"), expected + line);
}

struct post {
    const struct random_job *job;
    bool is_causal;
    bool has_come[MESSAGES_MAX];
    size_t left;
};

// Any message that may come now, whether or not it has before.
static void *next_fact(struct post *post)
{
    const struct message *messages = post->job->messages;
    size_t index = random_between(0, (uint32_t)post->job->count - 1);
    bool may_repeat = post->left == 0 || random_between(0, 3) == 0;

    while (post->has_come[index] && !may_repeat)
        index = (index + 1) % post->job->count;
    while (post->is_causal && messages[index].base &&
           !post->has_come[messages[index].base - messages])
        index = (size_t)(messages[index].base - messages);
    post->left -= !post->has_come[index];
    post->has_come[index] = true;
    return messages[index].fact;
}

static void add(struct store *store, const struct delivery *deliveries, size_t count,
                int64_t now_ms)
{
    struct failure failure;

    if (store_add(store, deliveries, count, now_ms, &failure) != 0)
        fail_msg("seed %" PRIu64 ": %s", seed, failure.text);
}

// In transactions of up to three requests, of up to three messages each.
static struct store *deliver_at_random(const struct random_job *job, bool is_causal, int64_t now_ms)
{
    struct store *store = open_store_in_memory();
    struct post post = {.job = job, .is_causal = is_causal, .left = job->count};

    while (post.left > 0) {
        struct delivery deliveries[3];
        size_t count = random_between(1, LENGTH(deliveries));
        for (size_t i = 0; i < count; i++) {
            void *facts[4] = {0};
            for (size_t j = 0, most = random_between(1, 3); j < most; j++)
                facts[j] = next_fact(&post);
            deliveries[i] = (struct delivery){request_of(make_run(facts)), 0};
        }
        add(store, deliveries, count, now_ms);
    }
    return store;
}

static double sum_of(struct store *store, const char *figure, const char *table)
{
    sqlite3_stmt *row =
        sql_prepare_once(store, arena_printf(&scratch, "SELECT total(%s) FROM %s", figure, table));
    double sum = sql_step(store, row) ? sqlite3_column_double(row, 0) : NAN;

    sqlite3_finalize(row);
    return sum;
}

// Or all orders could be wrong alike.
static void assert_adds_up(struct store *store, const struct random_job *job)
{
    static const char busy[] = "utilization * seconds";
    double margin = 0.01 + 0.0003 * job->end; // rates are stored to four places

    assert_holds(fabs(sum_of(store, "cpu_seconds", "jobs") - job->cpu_seconds) < 0.01);
    assert_holds(fabs(sum_of(store, "cpu_cores * seconds", "samples") - job->cpu_seconds) < margin);
    assert_holds(fabs(sum_of(store, busy, "core_samples") -
                      sum_of(store, "busy_seconds", "cores")) < margin);
    assert_holds(fabs(sum_of(store, busy, "gpu_samples") - sum_of(store, "busy_seconds", "gpus")) <
                 margin);
}

// Every other job has lost some records and closings, and is looked at once they are overdue. While
// a job runs its row may lag, so nothing is claimed of that.
static void compare_orders(bool is_causal)
{
    // One left a GPU's row stale, and one a closing with an earlier attempt.
    static const uint64_t rare_seeds[] = {67, 190};

    for (size_t i = 0; i < JOBS + LENGTH(rare_seeds); i++) {
        seed = i < JOBS ? i + 1 : rare_seeds[i - JOBS];
        const struct random_job *job = make_random_job(seed, seed % 2);
        int64_t now_ms = at_ms(job->end + 5) + (seed % 2 ? DAY_MS : 0);
        struct store *store = open_store_in_memory();

        add(store, &(struct delivery){request_of_job(job), 0}, 1, now_ms);
        assert_adds_up(store, job);
        const char *rows = store_rows(store, is_causal), *blocks = store_blocks(store, now_ms);
        assert_holds(strstr(rows, "\nsteps ") && strstr(blocks, "CPU Efficiency"));
        store_close(store);

        for (int order = 0; order < ORDERS; order++) {
            store = deliver_at_random(job, is_causal, now_ms);
            assert_same_lines(store_rows(store, is_causal), rows);
            assert_same_lines(store_blocks(store, now_ms), blocks);
            store_close(store);
        }
        arena_free(&scratch);
    }
}

TEST(any_order_repetition_and_batching_gives_the_same_rows_and_summary)
{
    compare_orders(false);
}

// A report holds the series of the node, its cores and its GPUs only from the first bucket that
// changed after the last acknowledged revision, and the store ignores a revision below its own. So
// these series are the same in every order in which each report comes after the one that was last
// acknowledged when it was made. No other order can occur, as only what is committed is
// acknowledged, unless the store is replaced: then the series lack buckets, and nothing else does.
// Reports that were not acknowledged may come at any time, and any report may come again.
TEST(so_do_the_series_if_no_report_overtakes_an_acknowledged_one)
{
    compare_orders(true);
}

static struct values random_change(void)
{
    struct values change = {0};

    FOR_EACH_METRIC (metric) {
        uint64_t value = random_between(0, UINT32_MAX);
        if (random_between(0, 4) > 0)
            values_set(&change, metric, value << 8 >> random_between(0, 40));
    }
    return change;
}

// Not metric_join, which is under test.
static uint64_t fold(enum metric_kind kind, uint64_t so_far, uint64_t value)
{
    if (kind == COUNTER)
        return so_far + value;
    return (kind == LOW_GAUGE ? value < so_far : value > so_far) ? value : so_far;
}

static uint64_t fold_start(enum metric_kind kind)
{
    return kind == LOW_GAUGE ? UINT64_MAX : 0;
}

static uint64_t fold_column(const Series *series, uint32_t column, enum metric_kind kind)
{
    uint64_t result = fold_start(kind);

    for (size_t i = column; i < series->n_cells; i += series->columns)
        if (series->cells[i] != CELL_UNKNOWN)
            result = fold(kind, result, series->cells[i] - 1);
    return result;
}

// The readings depend on the seed alone. They may overlap, take no time, or follow a long silence,
// and a step may narrow the buckets.
static const Report *count_readings(uint32_t points, int64_t interval_ms,
                                    uint64_t expected[METRIC_COUNT])
{
    struct ledger *ledger = make_ledger(points, interval_ms);

    random_seed(seed * UINT64_C(0x9e3779b97f4a7c15));
    int64_t start_ms = at_ms(0) + random_between(0, DAY_MS), now_ms = start_ms;
    ledger_init(ledger, &ledger->shape, interval_ms, start_ms, 0);
    FOR_EACH_METRIC (metric)
        expected[metric] = fold_start(metrics[metric].kind);

    for (uint32_t left = random_between(1, 100); left > 0; left--) {
        const struct values change = random_change();
        int64_t from_ms = now_ms - (random_between(0, 5) == 0 ? SECOND_MS : 0);
        now_ms += random_between(0, 30) == 0 ? HOUR_MS : random_between(0, 20) * INT64_C(750);
        ledger_count(ledger, &change, MAX(from_ms, start_ms), now_ms);
        FOR_EACH_METRIC (metric)
            if (values_has(&change, metric))
                expected[metric] = fold(metrics[metric].kind, expected[metric], change.of[metric]);
        if (random_between(0, 20) == 0)
            ledger_begin_step(ledger, &(struct ledger_step){.id = left, .start_ms = now_ms},
                              MAX(interval_ms / 5, SECOND_MS));
    }
    return ledger_report(&scratch, ledger, start_ms, 0);
}

static void assert_buckets_keep_figures(uint32_t points, int64_t interval_ms)
{
    uint64_t expected[METRIC_COUNT];
    const Report *report = count_readings(points, interval_ms, expected);
    const Series *series = report->series, *outline = report->profile->outline;
    uint64_t cpu_ms = fold_column(outline, OUTLINE_CPU_MS, COUNTER);

    assert_holds(report_is_valid(report));
    assert_holds(buckets_count(series) <= points);
    FOR_EACH_METRIC (metric)
        if (metrics[metric].series.name)
            assert_holds(fold_column(series, metric, metrics[metric].kind) == expected[metric]);

    // The outline has larger units, and rounds each bucket of the series down to them.
    assert_holds(fold_column(outline, OUTLINE_MEMORY_KIB, GAUGE) == expected[METRIC_MEMORY] / KIB);
    assert_holds(cpu_ms <= expected[METRIC_CPU] / 1000);
    assert_holds(cpu_ms + buckets_count(series) >= expected[METRIC_CPU] / 1000);
}

TEST(coarser_buckets_keep_totals_and_peaks)
{
    static const struct {
        uint32_t points;
        int64_t seconds;
    } shapes[] = {{720, 1}, {100, 10}, {17, 7}, {16, 1}, {16, 600}};

    for (seed = 1; seed <= READING_SEEDS; seed++) {
        for (size_t i = 0; i < LENGTH(shapes); i++)
            assert_buckets_keep_figures(shapes[i].points, shapes[i].seconds * SECOND_MS);
        arena_free(&scratch);
    }
}

RUN_TESTS(CASE(any_order_repetition_and_batching_gives_the_same_rows_and_summary),
          CASE(so_do_the_series_if_no_report_overtakes_an_acknowledged_one),
          CASE(coarser_buckets_keep_totals_and_peaks))
