// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/periods.h"

#include <stdlib.h>
#include <string.h>

#include "common/store/functions.h"

static size_t first_ending_after(const struct periods *periods, double time)
{
    size_t low = 0, high = periods->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((double)periods->list[middle]->until <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_stretch(struct periods *periods, double from, double to, double cores)
{
    periods->all_cpu_seconds += cores * (to - from);
    for (size_t i = first_ending_after(periods, from);
         i < periods->count && (double)periods->list[i]->since < to; i++)
        periods->cpu_seconds[i] += cores * (fmin(to, (double)periods->list[i]->until) -
                                            fmax(from, (double)periods->list[i]->since));
}

static void read_series(struct periods *periods, int64_t run, const char *node, double last)
{
    static const char
        of_run[] = "SELECT time, seconds, cpu_cores FROM samples WHERE run = ?1",
        of_node[] = "SELECT time, seconds, cpu_cores FROM samples WHERE run = ?1 AND node = ?2";
    struct store *store = periods->store;
    double first = NAN, covered = NAN;

    periods->run = run;
    free(periods->node);
    periods->node = node ? strdup(node) : NULL;
    periods->all_cpu_seconds = 0;
    memset(periods->cpu_seconds, 0, periods->count * sizeof *periods->cpu_seconds);
    for (sqlite3_stmt *row = node ? sql_bind(store, of_node, "it", run, node)
                                  : sql_bind(store, of_run, "i", run);
         sql_step(store, row);) {
        double from = sqlite3_column_double(row, 0), to = from + sqlite3_column_double(row, 1);
        double cores = sqlite3_column_double(row, 2);

        add_stretch(periods, from, to, cores);
        first = fmin(first, from);
        covered = fmax(covered, to);
    }
    if (last > covered && covered > first)
        add_stretch(periods, covered, last, periods->all_cpu_seconds / (covered - first));
}

// A run's periods are asked for one after the other, so its series is read once.
static void call_cpu_share(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct periods *periods = sqlite3_user_data(call);
    int64_t run = sqlite3_value_int64(arguments[0]);
    const char *node = function_text(arguments[1]);

    (void)count;
    if (run != periods->run || (node && !(periods->node && strcmp(node, periods->node) == 0)))
        read_series(periods, run, node, function_number(arguments[3]));
    sqlite3_result_double(call, periods->cpu_seconds[sqlite3_value_int(arguments[2])] /
                                    periods->all_cpu_seconds);
}

static void fill_table(struct periods *periods)
{
    struct store *store = periods->store;

    sql_script(store, "DROP TABLE IF EXISTS temp.periods; CREATE TABLE temp.periods"
                      " (until INTEGER PRIMARY KEY, since, number, label)");
    for (size_t i = 0; i < periods->count; i++) {
        const Period *period = periods->list[i];
        if (period->since < 0 || period->since >= period->until ||
            period->until > UINT32_MAX * 16LL ||
            (i > 0 && period->since != periods->list[i - 1]->until))
            sql_fail(store, "the periods do not follow each other");
        else
            periods->longest_seconds = MAX(periods->longest_seconds, period->until - period->since);
        SQL_RUN(store, "INSERT INTO temp.periods VALUES (?1, ?2, ?3, ?4)", "iiit", period->until,
                period->since, (int64_t)i, period->label);
    }
}

void periods_begin(struct periods *periods, const struct question *question)
{
    const Query *query = question->query;
    const Filter *filter = query->filter;

    *periods = (struct periods){question->store, &periods->whole_pointer, 1, .whole = PERIOD__INIT,
                                .whole_pointer = &periods->whole};
    periods->whole.since = filter->since;
    periods->whole.until = filter->has_until ? filter->until : INT64_MAX / 2;
    if (query->n_periods > PERIODS_MAX) {
        sql_fail(periods->store, "totals may have 4,000 periods at most");
    } else if (query->n_periods > 0) {
        periods->list = query->periods;
        periods->count = query->n_periods;
        fill_table(periods);
    }
    if (!(periods->cpu_seconds = calloc(periods->count, sizeof *periods->cpu_seconds)))
        sql_fail(periods->store, "out of memory");
    function_define(periods->store, "cpu_share", 4, call_cpu_share, periods);
}

void periods_free(struct periods *periods)
{
    free(periods->node);
    free(periods->cpu_seconds);
}
