// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/merge.h"

#include <stdlib.h>
#include <string.h>

#include "common/store/conditions.h"
#include "query/base/comma_list.h"
#include "query/base/die.h"

// A run is in the row of each of its periods, but in this field only in the first.
#define FIRST_RUNS "first_runs"

// Of totals, these are shares of another field. The other numbers add up.
static const struct {
    const char *field, *whole;
} shares[] = {
    {"core_hours_not_measured", "core_hours"},
    {"gpu_hours_not_measured", "gpu_hours"},
    {"cpu_efficiency", "measured_core_hours"},
    {"gpu_sm_activity", "gpu_sm_activity_hours"},
    {"gpu_sm_occupancy", "gpu_sm_occupancy_hours"},
    {"gpu_tensor_activity", "gpu_tensor_activity_hours"},
    {"gpu_memory_bandwidth", "gpu_memory_bandwidth_hours"},
};

static size_t place_of(const Query *query, const char *field)
{
    size_t place = 0;

    while (place < query->n_fields && strcmp(query->fields[place], field) != 0)
        place++;
    return place;
}

static const char *whole_of(const char *field)
{
    for (size_t i = 0; i < LENGTH(shares); i++)
        if (strcmp(shares[i].field, field) == 0)
            return shares[i].whole;
    return NULL;
}

static void ask_also(struct merge *merge, const char *field)
{
    Query *wider = &merge->wider;

    if (place_of(wider, field) < wider->n_fields)
        return;
    if (wider->n_fields == ROW_FIELDS_MAX)
        refuse(NULL,
               "over several clusters, a list may have 64 columns with those that it is sorted by");
    wider->fields[wider->n_fields++] = must(arena_strdup(&merge->arena, field));
}

static char **last_keys(struct arena *arena, const Query *query)
{
    static char *none[] = {NULL};

    if (query->totals_by)
        return *query->totals_by ? split_list(arena, query->totals_by) : none;
    return split_list(arena, query->filter->n_jobs > 0 ? "start_time" : "end_time");
}

void merge_begin(struct merge *merge, const Query *query)
{
    Query *wider = &merge->wider;

    *merge = (struct merge){query, .wider = *query};
    wider->fields = must(arena_array(&merge->arena, ROW_FIELDS_MAX, sizeof(void *)));
    memcpy(wider->fields, query->fields, query->n_fields * sizeof(void *));
    for (size_t i = 0; i < query->n_order; i++)
        ask_also(merge, query->order[i]->field);
    merge->last_keys = last_keys(&merge->arena, query);
    for (char **key = merge->last_keys; *key; key++)
        ask_also(merge, *key);
    if (!query->totals_by) {
        ask_also(merge, "end_time");
        return;
    }
    wider->has_limit = wider->has_grand_total = wider->grand_total = false;
    wider->n_having = 0;
    for (size_t i = 0; i < query->n_having; i++)
        ask_also(merge, query->having[i]->field);
    if (query->n_periods > 0)
        ask_also(merge, FIRST_RUNS);
    for (size_t i = 0; i < wider->n_fields; i++)
        if (whole_of(wider->fields[i]))
            ask_also(merge, whole_of(wider->fields[i]));
}

static struct cell *copy_row(struct merge *merge, const struct cell *cells)
{
    struct cell *row = must(arena_array(&merge->arena, merge->wider.n_fields, sizeof *row));

    for (size_t i = 0; i < merge->wider.n_fields; i++)
        row[i] =
            (struct cell){cells[i].text ? must(arena_strdup(&merge->arena, cells[i].text)) : NULL,
                          cells[i].number};
    return row;
}

void merge_add(void *context, const struct cell *cells)
{
    struct merge *merge = context;
    struct cell *row = copy_row(merge, cells);

    for (size_t i = 0; i < merge->wider.n_fields; i++) {
        if (strcmp(merge->wider.fields[i], "cluster") == 0)
            row[i].text = merge->cluster;
        row[i] = cell_with_name(merge->wider.fields[i], row[i]);
    }
    must_succeed(buffer_append(&merge->rows, &row, sizeof(void *)));
}

static bool is_unknown(struct cell cell)
{
    return !cell.text && isnan(cell.number);
}

// Of "CODE:SIGNAL".
static long exit_rank(const char *text)
{
    char *signal;
    long code = strtol(text, &signal, 10);

    return code + 256 * strtol(signal + (*signal == ':'), NULL, 10);
}

// As the store ranks them.
static int compare_cells(const char *field, struct cell a, struct cell b)
{
    if (a.text && b.text && strcmp(field, "exit") == 0)
        return COMPARE(exit_rank(a.text), exit_rank(b.text));
    if (a.text && b.text)
        return strcmp(field, "job") == 0 ? strverscmp(a.text, b.text) : strcmp(a.text, b.text);
    if (is_unknown(a) || is_unknown(b))
        return COMPARE(is_unknown(a), is_unknown(b));
    return a.text || b.text ? COMPARE(a.text != NULL, b.text != NULL) : COMPARE(a.number, b.number);
}

// A job that never started counts from its end.
static struct cell key_of(const struct merge *merge, const char *field, const struct cell *row)
{
    struct cell key = row[place_of(&merge->wider, field)];

    return is_unknown(key) && !merge->query->totals_by ? row[place_of(&merge->wider, "end_time")]
                                                       : key;
}

static int compare_by_last_keys(const void *left, const void *right, void *context)
{
    const struct merge *merge = context;
    int order = 0;

    for (char **key = merge->last_keys; order == 0 && *key; key++)
        order = compare_cells(*key, key_of(merge, *key, *(struct cell *const *)left),
                              key_of(merge, *key, *(struct cell *const *)right));
    // Jobs that still run come first, and then the latest.
    return merge->query->totals_by ? order : -order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct merge *merge = context;

    for (size_t i = 0; i < merge->query->n_order; i++) {
        const Order *key = merge->query->order[i];
        size_t place = place_of(&merge->wider, key->field);
        struct cell a = (*(struct cell *const *)left)[place],
                    b = (*(struct cell *const *)right)[place];
        int order = compare_cells(key->field, a, b);
        if (order != 0)
            return key->descending && !is_unknown(a) && !is_unknown(b) ? -order : order;
    }
    return compare_by_last_keys(left, right, context);
}

// An unknown counts for nothing, but a sum of unknowns is unknown.
static struct cell *add_up(struct merge *merge, struct cell *const *rows, size_t count)
{
    const Query *wider = &merge->wider;
    struct cell *sum = copy_row(merge, rows[0]);

    for (size_t field = 0; field < wider->n_fields; field++) {
        const char *whole = whole_of(wider->fields[field]);
        double total = NAN, weights = 0;
        if (list_has(wider->totals_by, wider->fields[field]))
            continue;
        for (size_t i = 0; i < count; i++) {
            double weight = whole ? rows[i][place_of(wider, whole)].number : 1;
            if (isnan(weight * rows[i][field].number))
                continue;
            total = (isnan(total) ? 0 : total) + weight * rows[i][field].number;
            weights += weight;
        }
        sum[field].number = whole ? total / weights : total;
    }
    return sum;
}

// Returns how many rows are left.
static size_t join_totals(struct merge *merge, struct cell **rows, size_t count)
{
    size_t kept = 0;

    qsort_r(rows, count, sizeof(void *), compare_by_last_keys, merge);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && compare_by_last_keys(&rows[first], &rows[end], merge) == 0;)
            end++;
        rows[kept++] = add_up(merge, rows + first, end - first);
    }
    return kept;
}

static bool is_wanted(const struct merge *merge, const struct cell *row)
{
    bool holds = true;

    for (size_t i = 0; i < merge->query->n_having; i++) {
        const Condition *condition = merge->query->having[i];
        const struct cell cell = row[place_of(&merge->wider, condition->field)];
        holds &= condition_holds(condition, cell.text, cell.number);
    }
    return holds;
}

static const struct cell *grand_total(struct merge *merge, struct cell *const *rows, size_t count)
{
    const Query *query = merge->query;
    struct cell *all = add_up(merge, rows, count);

    for (size_t i = 0; i < query->n_fields; i++) {
        if (list_has(query->totals_by, query->fields[i]))
            all[i].text = ALL_ROWS;
        if (query->n_periods > 0 && strcmp(query->fields[i], "runs") == 0)
            all[i] = all[place_of(&merge->wider, FIRST_RUNS)];
    }
    return all;
}

size_t merge_end(struct merge *merge, row_fn *take, void *context)
{
    const Query *query = merge->query;
    struct cell **rows = (struct cell **)merge->rows.bytes;
    size_t count = merge->rows.size / sizeof(void *), shown = 0;

    if (count > 0 && query->totals_by)
        count = join_totals(merge, rows, count);
    if (count > 0)
        qsort_r(rows, count, sizeof(void *), compare_rows, merge);
    for (size_t i = 0; i < count && (!query->has_limit || shown < query->limit); i++) {
        if (!is_wanted(merge, rows[i]))
            continue;
        take(context, rows[i]);
        shown++;
    }
    // A job is in the row of each of its modules, so those rows do not add up.
    if (query->totals_by && query->grand_total && count > 1 &&
        !list_has(query->totals_by, "module")) {
        take(context, grand_total(merge, rows, count));
        shown++;
    }
    buffer_free(&merge->rows);
    arena_free(&merge->arena);
    return shown;
}
