// SPDX-License-Identifier: GPL-2.0-or-later
// Attempt numbers rise with time. Where one does not, Slurm has reused the id for another job, or
// for the next run of a scrontab entry.
#include "common/store/attempts.h"

#include <math.h>
#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/store/messages.h"
#include "common/store/starts.h"

#define COLUMNS                                                                                    \
    "run, attempt, elapsed_seconds, cpu_seconds, cpu_allocated_seconds, cpu_measured_seconds,"     \
    " end_time IS NULL"
#define OWN_TIME "(SELECT " RUN_TIME " FROM jobs WHERE run = ?3)"
#define SUMS 4

struct attempt {
    int64_t run;
    double number, figures[SUMS];
    bool is_open;
};

// Adds rows for as long as their numbers go on in that direction from `last`, which is NULL if the
// first row is to be taken as it is.
static void follow(struct store *store, sqlite3_stmt *rows, int direction, const double *last,
                   struct buffer *attempts)
{
    for (double number = last ? *last : NAN; sql_step(store, rows); last = &number) {
        struct attempt attempt = {sqlite3_column_int64(rows, 0), .number = sql_double(rows, 1),
                                  .is_open = sqlite3_column_int(rows, 2 + SUMS)};
        if (last && !(direction * (attempt.number - number) > 0))
            break;
        for (int i = 0; i < SUMS; i++)
            attempt.figures[i] = sql_double(rows, 2 + i);
        if (buffer_append(attempts, &attempt, sizeof attempt) < 0)
            sql_fail(store, "out of memory");
        number = attempt.number;
    }
    sqlite3_reset(rows);
}

static void load(struct store *store, struct buffer *attempts, int64_t run, int64_t job_id,
                 int64_t uid)
{
    attempts->size = 0;
    follow(store,
           sql_bind(store,
                    STARTS_QUERY(store, COLUMNS,
                                 "WHERE time <= " OWN_TIME " AND (time < " OWN_TIME
                                 " OR run <= ?3) ORDER BY time DESC, run DESC"),
                    "iii", job_id, uid, run),
           -1, NULL, attempts);

    struct attempt *list = (struct attempt *)attempts->bytes;
    size_t count = attempts->size / sizeof *list;
    if (count == 0)
        return;
    const double own_number = list->number;
    for (size_t i = 0; i < count / 2; i++) {
        const struct attempt later = list[i];
        list[i] = list[count - 1 - i];
        list[count - 1 - i] = later;
    }
    follow(store,
           sql_bind(store,
                    STARTS_QUERY(store, COLUMNS,
                                 "WHERE time >= " OWN_TIME " AND (time > " OWN_TIME
                                 " OR run > ?3) ORDER BY time, run"),
                    "iii", job_id, uid, run),
           1, &own_number, attempts);
}

// The row of an attempt that still runs lacks what is in the journal.
static void bring_up_to_date(struct store *store, struct attempt *attempt, int64_t job_id,
                             int64_t uid)
{
    struct messages messages = {0};

    messages_load(store, &messages, job_id, uid, attempt->run);
    const Run run = messages_as_run(&messages);
    const struct summary *summary = !store->fault && messages.rows.size > 0
                                        ? summarize(&messages.arena, &run, store->answer_ms)
                                        : NULL;
    if (summary)
        memcpy(attempt->figures,
               (double[SUMS]){summary->elapsed_seconds, values_shown(&summary->totals, METRIC_CPU),
                              summary->cpu_allocated_seconds, summary->cpu_measured_seconds},
               sizeof attempt->figures);
    messages_free(&messages);
}

// Returns false unless the run is among them.
static bool add_up(const struct buffer *attempts, int64_t run, OtherAttempts *others)
{
    const struct attempt *list = (const struct attempt *)attempts->bytes;
    double sums[SUMS] = {NAN, NAN, NAN, NAN};
    bool is_passed = false;

    *others = (OtherAttempts)OTHER_ATTEMPTS__INIT;
    for (size_t i = 0; i < attempts->size / sizeof *list; i++) {
        if (list[i].run == run) {
            is_passed = true;
            continue;
        }
        ++*(is_passed ? &others->later : &others->earlier);
        for (size_t sum = 0; sum < SUMS; sum++)
            sums[sum] = add_known(sums[sum], list[i].figures[sum]);
    }
    others->elapsed_seconds = sums[0];
    others->cpu_seconds = sums[1];
    others->cpu_allocated_seconds = sums[2];
    others->cpu_measured_seconds = sums[3];
    return is_passed;
}

OtherAttempts attempts_find(struct store *store, struct attempts_cache *cache, int64_t run,
                            int64_t job_id, int64_t uid)
{
    OtherAttempts others;

    if (add_up(&cache->attempts, run, &others))
        return others;
    load(store, &cache->attempts, run, job_id, uid);
    struct attempt *list = (struct attempt *)cache->attempts.bytes;
    size_t count = cache->attempts.size / sizeof *list;
    for (size_t i = 0; count > 1 && i < count; i++)
        if (list[i].is_open)
            bring_up_to_date(store, &list[i], job_id, uid);
    return add_up(&cache->attempts, run, &others) ? others : (OtherAttempts)OTHER_ATTEMPTS__INIT;
}
