// SPDX-License-Identifier: GPL-2.0-or-later
// What readers make of a store that another release has written.
#include "tests/unit/old_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/store/current.h"
#include "common/store/select.h"

static const struct viewer admin = {.sees_all = true};
static struct failure failure;

// The fields are separated by spaces.
static Query query_of(const char *fields, const char *totals_by)
{
    static Filter all = FILTER__INIT;
    static Order by_cpu = {PROTOBUF_C_MESSAGE_INIT(&order__descriptor), "cpu_seconds", true},
                 *order = &by_cpu;
    Query query = QUERY__INIT;

    query.filter = &all;
    query.totals_by = (char *)totals_by;
    query.order = &order;
    query.n_order = !totals_by;
    query.fields = arena_array(&scratch, ROW_FIELDS_MAX, sizeof(char *));
    for (char *rest = arena_strdup(&scratch, fields); rest;)
        query.fields[query.n_fields++] = strsep(&rest, " ");
    return query;
}

static void print_rows(FILE *out, struct store *store, Query query)
{
    const Reply *reply = store_reply(store, &query, admin);

    assert_true(reply->n_rows > 0);
    assert_null(reply->warning);
    for (Row **row = reply->rows; row < reply->rows + reply->n_rows; row++) {
        for (size_t i = 0; i < (*row)->n_texts; i++)
            fprintf(out, "%s ", (*row)->texts[i]);
        for (size_t i = 0; i < (*row)->n_numbers; i++)
            fprintf(out, "%.9g ", (*row)->numbers[i]);
    }
}

// A list, totals, every report, and the number of known values in the series.
static const char *answers_of(const char *path, enum store_mode mode)
{
    struct store *store = store_open(path, mode, &failure);
    char *text = arena_array(&scratch, MIB, 1);
    FILE *out = fmemopen(text, MIB, "w");
    Query runs = query_of("", NULL);

    if (!store)
        fail_msg("%s", failure.text);
    print_rows(out, store, query_of("job state end_time cpu_seconds gpu_count oom_kills", NULL));
    print_rows(out, store, query_of("user runs cpu_efficiency unused_core_hours", "user"));
    runs.n_fields = 0;
    SET_FIELD(&runs, series, true);
    const Reply *reply = store_reply(store, &runs, admin);
    assert_true(reply->n_series > 0);
    for (size_t i = 0; i < reply->n_series; i++)
        fprintf(out, "%zu of %zu ", reply->series[i]->samples[0]->n_values,
                reply->series[i]->n_samples);
    for (size_t i = 0; i < reply->n_runs; i++)
        fprintf(out, "%g ", summarize(&scratch, reply->runs[i], LATER_MS)->cpu_efficiency);
    fclose(out);
    store_close(store);
    return text;
}

// The names, sizes and checksums of the files in the folder "copy".
static const char *folder_contents(void)
{
    DIR *listing = opendir("copy");
    const char *text = "";

    assert_non_null(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        FILE *file = fopen(arena_printf(&scratch, "copy/%s", entry->d_name), "re");
        unsigned sum = 0, size = 0;
        for (int byte; (byte = getc(file)) != EOF; size++)
            sum = sum * 31 + (unsigned)byte;
        fclose(file);
        text = arena_printf(&scratch, "%s%s %u %u\n", text, entry->d_name, size, sum);
    }
    closedir(listing);
    return text;
}

// Runs without a record are UNKNOWN only once they are past, and the random jobs may not be yet.
static void make_stores(void)
{
    static const char drop[] = "DELETE FROM jobs WHERE submit_time IS NULL OR state = 'UNKNOWN'";

    make_old_store();
    select_text(drop);
    struct store *expected = store_open("expected", STORE_WRITE, &failure);
    sql_script(expected, drop);
    store_close(expected);
}

static void assert_copy_is_read_untouched(void)
{
    const char *before = folder_contents();

    assert_string_equal(answers_of("copy/db", STORE_READ_COPY), answers_of("expected", STORE_READ));
    assert_string_equal(folder_contents(), before);
}

TEST(an_old_copy_answers_as_an_upgraded_one_and_is_left_as_it_is)
{
    make_stores();
    copy_file("db", "copy/db");
    assert_copy_is_read_untouched();
    assert_int_equal(chmod("copy/db", 0444), 0);
    assert_copy_is_read_untouched();
}

TEST(so_does_one_that_was_copied_with_its_log)
{
    sqlite3 *db;

    make_stores();
    select_text("CREATE TABLE hidden AS SELECT * FROM jobs; DELETE FROM jobs");
    sqlite3_open("db", &db);
    assert_int_equal(sqlite3_exec(db, "INSERT INTO jobs SELECT * FROM hidden", NULL, NULL, NULL),
                     0);
    copy_file("db", "copy/db");
    copy_file("db-wal", "copy/db-wal");
    sqlite3_close(db);
    assert_copy_is_read_untouched();
}

TEST(answers_are_the_same_before_during_and_after_the_upgrade)
{
    struct upgrade upgrade;

    make_stores();
    const char *expected = answers_of("expected", STORE_READ);
    assert_string_equal(answers_of("db", STORE_READ), expected);
    struct store *writer = open_for_upgrade();
    do
        assert_string_equal(answers_of("db", STORE_READ), expected);
    while (store_upgrade(writer, LATER_MS, 0, &upgrade, &failure) == UPGRADE_GOES_ON);
    assert_string_equal(answers_of("db", STORE_READ_COPY), expected);
    store_close(writer);
}

TEST(rows_that_are_derived_for_a_query_are_only_the_viewers_own)
{
    make_stores();
    const Query query = query_of("job", NULL);
    struct store *store = store_open("db", STORE_READ, &failure);

    assert_true(store_reply(store, &query, (struct viewer){.uid = OWNER})->n_rows > 0);
    assert_int_equal(store_reply(store, &query, (struct viewer){.uid = OWNER + 1})->n_rows, 0);
    store_close(store);
}

TEST(too_many_old_rows_are_given_as_stored_with_a_warning)
{
    make_stores();
    select_text(arena_printf(&scratch, "UPDATE jobs SET nodes_held = %d", CURRENT_NODES_MAX));
    const Query query = query_of("cpu_seconds gpu_count", NULL);
    struct store *store = store_open("db", STORE_READ_COPY, &failure);
    const Reply *reply = store_reply(store, &query, admin);

    assert_non_null(reply->warning);
    assert_true(reply->rows[0]->numbers[0] > 9e5 && isnan(reply->rows[0]->numbers[1]));
    store_close(store);
}

TEST(a_missing_column_costs_no_index)
{
    make_stores();
    const Query query = query_of("job gpu_count", NULL);
    struct store *store = store_open("db", STORE_READ_COPY, &failure);
    sqlite3_str *list = sqlite3_str_new(store->db);
    select_append_list(&(struct question){store, &query, {.uid = OWNER}, "jobs", "nodes"}, list);
    char *sql = sql_finish_text(store, list, "");
    sqlite3_stmt *plan =
        sql_prepare_once(store, arena_printf(&scratch, "EXPLAIN QUERY PLAN %s", sql));

    assert_true(sql_step(store, plan));
    assert_contains((const char *)sqlite3_column_text(plan, 3), "USING INDEX jobs_by_user");
    sqlite3_finalize(plan);
    sqlite3_free(sql);
    store_close(store);
}

static int discard(void *context, const Reply *piece, struct failure *unused)
{
    (void)context, (void)piece, (void)unused;
    return 0;
}

TEST(a_file_that_is_written_while_it_is_read_without_locks_gives_an_error)
{
    make_stores();
    const Query query = query_of("job", NULL);
    assert_int_equal(utimensat(AT_FDCWD, "db", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    struct store *store = store_open("db", STORE_READ_COPY, &failure);

    store_close(open_for_upgrade());
    assert_int_equal(store_answer(store, &query, admin, discard, NULL, &failure), -1);
    assert_contains(failure.text, "written to while it was being read");
    store_close(store);
}

RUN_TESTS(CASE(an_old_copy_answers_as_an_upgraded_one_and_is_left_as_it_is),
          CASE(so_does_one_that_was_copied_with_its_log),
          CASE(answers_are_the_same_before_during_and_after_the_upgrade),
          CASE(rows_that_are_derived_for_a_query_are_only_the_viewers_own),
          CASE(too_many_old_rows_are_given_as_stored_with_a_warning),
          CASE(a_missing_column_costs_no_index),
          CASE(a_file_that_is_written_while_it_is_read_without_locks_gives_an_error))
