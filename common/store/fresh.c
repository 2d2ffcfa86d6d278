// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/fresh.h"

#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/store/functions.h"
#include "common/store/tables.h"
#include "common/util/parse.h"

#define PAUSE_STEP_MS (2 * SECOND_MS) // for each PAUSE_NODES nodes
#define PAUSE_MAX_MS (15 * SECOND_MS)

// Its node's name, which is empty for the job's row, and its texts follow the cells. A text's cell
// is its offset from the row's start.
struct fresh_row {
    int64_t run;
    const char *node;
    struct fresh_row *next; // of the same run
    uint32_t size, count;
    double cells[];
};

struct fresh {
    void *runs;
    TAILQ_HEAD(, fresh_run) list;

    pthread_mutex_t mutex; // guards the rest
    void *rows;
    bool is_lacking;
};

static int compare_runs(const void *left, const void *right)
{
    return COMPARE(((const struct run_id *)left)->run, ((const struct run_id *)right)->run);
}

static int compare_rows(const void *left, const void *right)
{
    const struct fresh_row *a = left, *b = right;
    return a->run != b->run ? COMPARE(a->run, b->run) : strcmp(a->node, b->node);
}

struct fresh *fresh_make(void)
{
    struct fresh *fresh = malloc(sizeof *fresh);

    if (fresh) {
        *fresh = (struct fresh){.mutex = PTHREAD_MUTEX_INITIALIZER};
        TAILQ_INIT(&fresh->list);
    }
    return fresh;
}

void fresh_free(struct fresh *fresh)
{
    fresh_forget_all(fresh);
    free(fresh);
}

static struct fresh_run *find_run(const struct fresh *fresh, int64_t run)
{
    struct fresh_run *const *found =
        tfind(&(struct run_id){.run = run}, &fresh->runs, compare_runs);
    return found ? *found : NULL;
}

struct fresh_run *fresh_note(struct fresh *fresh, struct run_id id)
{
    struct fresh_run *run = find_run(fresh, id.run);

    if (!run) {
        if (!(run = calloc(1, sizeof *run)))
            return NULL;
        run->id = id;
        if (!tsearch(run, &fresh->runs, compare_runs)) {
            free(run);
            return NULL;
        }
        TAILQ_INSERT_TAIL(&fresh->list, run, link);
    }
    run->id = id;
    run->is_due = true;
    run->written_ms = 0;
    return run;
}

bool fresh_has_turn(const struct fresh_run *run, int64_t now_ms)
{
    int64_t pause_ms = MIN((int64_t)(run->node_count / PAUSE_NODES) * PAUSE_STEP_MS, PAUSE_MAX_MS);

    return run->is_due && llabs(now_ms - run->derived_ms) >= pause_ms;
}

// NULL when memory runs out.
static struct fresh_row *make_row(int64_t run, const char *node, enum subject subject,
                                  const void *figures)
{
    size_t count = 0, size = sizeof(struct fresh_row) + strlen(node) + 1;
    struct field field;

    for (size_t cursor = 0; field_next(subject, figures, &cursor, &field); count++)
        size += sizeof(double) + (field.text ? strlen(field.text) + 1 : 0);
    struct fresh_row *row = malloc(size);
    if (!row)
        return NULL;
    char *text = (char *)(row->cells + count);
    *row = (struct fresh_row){run, text, .size = (uint32_t)size};
    text = stpcpy(text, node) + 1;
    for (size_t cursor = 0; field_next(subject, figures, &cursor, &field);) {
        row->cells[row->count++] = field.text ? (double)(text - (char *)row) : field.number;
        text = field.text ? stpcpy(text, field.text) + 1 : text;
    }
    return row;
}

// Gives the run those rows in the place of its own. Returns false if some had to be left out.
static bool replace_rows(struct fresh *fresh, struct fresh_run *run, struct fresh_row *rows)
{
    bool is_whole = true;

    pthread_mutex_lock(&fresh->mutex);
    for (struct fresh_row *row; (row = run->rows); free(row)) {
        run->rows = row->next;
        tdelete(row, &fresh->rows, compare_rows);
    }
    for (struct fresh_row *row; (row = rows);) {
        struct fresh_row *const *place = tsearch(row, &fresh->rows, compare_rows);
        rows = row->next;
        is_whole &= place != NULL;
        if (place && *place == row) {
            row->next = run->rows;
            run->rows = row;
        } else {
            free(row);
        }
    }
    pthread_mutex_unlock(&fresh->mutex);
    return is_whole;
}

static bool add_row(struct fresh_row **rows, struct fresh_row *row)
{
    if (row) {
        row->next = *rows;
        *rows = row;
    }
    return row != NULL;
}

void fresh_put(struct store *store, int64_t id, const struct summary *summary, bool is_written,
               int64_t now_ms)
{
    struct fresh_run *run = store->fresh ? find_run(store->fresh, id) : NULL;
    struct fresh_row *rows = NULL;

    if (!run)
        return;
    // An ended run keeps its job's row, for queries in whose snapshot it still runs.
    bool is_whole = add_row(&rows, make_row(id, "", SUBJECT_JOB, summary));
    for (size_t i = 0; summary_is_live(summary) && i < summary->node_count; i++)
        if (summary->nodes[i].report_count > 0)
            is_whole &= add_row(
                &rows, make_row(id, summary->nodes[i].name, SUBJECT_NODE, &summary->nodes[i]));
    if (!replace_rows(store->fresh, run, rows) || !is_whole)
        sql_fail(store, "out of memory");
    run->node_count = summary->node_count;
    run->derived_ms = now_ms;
    run->written_ms = is_written ? now_ms : 0;
    run->must_write &= !is_written;
    run->is_due = run->must_write;
}

void fresh_note_written(struct fresh *fresh, int64_t id, int64_t now_ms)
{
    struct fresh_run *run = find_run(fresh, id);

    if (run) {
        run->is_due = run->must_write = false;
        run->written_ms = now_ms;
    }
}

static void forget(struct fresh *fresh, struct fresh_run *run)
{
    replace_rows(fresh, run, NULL);
    TAILQ_REMOVE(&fresh->list, run, link);
    tdelete(run, &fresh->runs, compare_runs);
    free(run);
}

void fresh_drop(struct store *store, int64_t id)
{
    struct fresh_run *run = store->fresh ? find_run(store->fresh, id) : NULL;

    if (run)
        forget(store->fresh, run);
}

struct fresh_run *fresh_next(const struct fresh *fresh, const struct fresh_run *before)
{
    return before ? TAILQ_NEXT(before, link) : TAILQ_FIRST(&fresh->list);
}

void fresh_forget(struct fresh *fresh, int64_t now_ms, int64_t linger_ms)
{
    for (struct fresh_run *run = TAILQ_FIRST(&fresh->list), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (run->written_ms != 0 && llabs(now_ms - run->written_ms) >= linger_ms)
            forget(fresh, run);
    }
}

void fresh_forget_all(struct fresh *fresh)
{
    for (struct fresh_run *run = TAILQ_FIRST(&fresh->list), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        forget(fresh, run);
    }
}

void fresh_set_lacking(struct fresh *fresh, bool is_lacking)
{
    pthread_mutex_lock(&fresh->mutex);
    fresh->is_lacking = is_lacking;
    pthread_mutex_unlock(&fresh->mutex);
}

// The copy stays until another row is asked for, so a row's figures are all of one moment.
static const struct fresh_row *copy_row(struct fresh_reader *reader, const struct fresh_row *key)
{
    struct buffer *copy = &reader->copies[*key->node ? SUBJECT_NODE : SUBJECT_JOB];
    struct fresh_row *row = (struct fresh_row *)copy->bytes;

    if (copy->size > 0 && compare_rows(row, key) == 0)
        return row;
    copy->size = 0;
    pthread_mutex_lock(&reader->fresh->mutex);
    struct fresh_row *const *found = tfind(key, &reader->fresh->rows, compare_rows);
    bool is_copied = found && buffer_append(copy, *found, (*found)->size) == 0;
    pthread_mutex_unlock(&reader->fresh->mutex);
    if (!is_copied)
        return NULL;
    row = (struct fresh_row *)copy->bytes;
    row->node = (const char *)(row->cells + row->count);
    return row;
}

// fresh(run, node, column, its type, its stored value)
static void call_fresh(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const struct fresh_row key = {.run = sqlite3_value_int64(arguments[0]),
                                  .node = function_text(arguments[1])};
    const struct fresh_row *row = key.node ? copy_row(sqlite3_user_data(call), &key) : NULL;
    double cell = row ? row->cells[sqlite3_value_int(arguments[2])] : NAN;
    int type = sqlite3_value_int(arguments[3]);

    (void)count;
    if (!row)
        sqlite3_result_value(call, arguments[4]);
    else if (!isfinite(cell))
        sqlite3_result_null(call);
    else if (type == FIELD_TEXT) // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
        sqlite3_result_text(call, (const char *)row + (size_t)cell, -1, SQLITE_TRANSIENT);
    else if (type != FIELD_REAL && cell == floor(cell) && fabs(cell) < 0x1p63)
        sqlite3_result_int64(call, (int64_t)cell); // as an INTEGER column would store it
    else
        sqlite3_result_double(call, cell);
}

// SQLite merges this into the query, and drops the columns that are not used. Indexes still serve,
// as their columns are always written.
static char *build_source(struct store *store, enum subject subject)
{
    bool is_job = subject == SUBJECT_JOB;
    sqlite3_str *sql = sqlite3_str_new(store->db);
    struct field field;
    int column = 0;

    sqlite3_str_appendall(sql, "(SELECT run");
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field); column++) {
        if (is_one_of(field.name, is_job ? INDEXED_JOB_COLUMNS : "name"))
            sqlite3_str_appendf(sql, ", %s", field.name);
        else
            sqlite3_str_appendf(
                sql, ", CASE WHEN %s THEN \"%w\" ELSE fresh(run, %s, %d, %d, \"%w\") END AS \"%w\"",
                is_job ? "end_time NOT NULL" : "complete", field.name, is_job ? "''" : "name",
                column, field.type, field.name, field.name);
    }
    return sql_finish_text(store, sql, is_job ? " FROM jobs)" : " FROM nodes)");
}

void fresh_begin(struct fresh_reader *reader, struct question *question)
{
    struct store *store = question->store;
    bool has_rows = false;

    reader->fresh = store->fresh;
    if (reader->fresh) {
        pthread_mutex_lock(&reader->fresh->mutex);
        has_rows = reader->fresh->rows != NULL;
        reader->is_lacking = reader->fresh->is_lacking;
        pthread_mutex_unlock(&reader->fresh->mutex);
    }
    if (!has_rows)
        return;
    function_define(store, "fresh", 5, call_fresh, reader);
    question->jobs = reader->sources[SUBJECT_JOB] = build_source(store, SUBJECT_JOB);
    question->nodes = reader->sources[SUBJECT_NODE] = build_source(store, SUBJECT_NODE);
}

void fresh_end(struct fresh_reader *reader)
{
    for (size_t i = 0; i < LENGTH(reader->sources); i++) {
        sqlite3_free(reader->sources[i]);
        buffer_free(&reader->copies[i]);
    }
}
