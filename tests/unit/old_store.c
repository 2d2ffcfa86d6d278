// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/old_store.h"

#include "common/store/statements.h"
#include "common/util/parse.h"

static void add_random_job(struct store *store, uint32_t id)
{
    Request *request = request_of_job(make_random_job(id, id % 3 == 0));
    struct failure failure;

    for (size_t i = 0; i < request->n_records; i++)
        request->records[i]->job_id = id;
    for (size_t i = 0; i < request->n_reports; i++)
        request->reports[i]->job_id = id;
    assert_int_equal(store_add(store, &(struct delivery){request, 0}, 1, LATER_MS, &failure), 0);
}

static void append_removal(sqlite3_str *sql, const struct field *field, bool is_of_series)
{
    char *column = table_column_line(field, is_of_series),
         *in_view = table_view_line(field, is_of_series);

    sqlite3_str_appendf(sql, "UPDATE old SET sql = replace(replace(sql, %Q, ''), %Q, '');", column,
                        in_view);
    sqlite3_free(column);
    sqlite3_free(in_view);
}

static const char *run_built(sqlite3_str *sql)
{
    char *text = sqlite3_str_finish(sql);
    const char *rows = select_text(text);

    sqlite3_free(text);
    return rows;
}

static void create_old_tables(void)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    struct field field;

    sqlite3_str_appendall(sql, "ATTACH 'expected' AS new; CREATE TEMP TABLE old AS SELECT sql FROM"
                               " new.sqlite_master WHERE sql NOT NULL AND name != 'upgrades' AND"
                               " name NOT LIKE 'sqlite%' AND name NOT LIKE 'gpu_samples%' AND"
                               " tbl_name != 'outcomes';");
    append_removal(sql, &record_derivation, false);
    for (int number = 0; number < TABLE_COUNT; number++) {
        const struct table table = table_at(number);
        for (size_t cursor = 0; table_next_field(&table, &cursor, &field);)
            if (is_one_of(field.name, "oom_kills gpu_count cpu_user_cores"))
                append_removal(sql, &field, table.is_series);
    }
    sqlite3_str_appendall(sql, "SELECT sql FROM old");
    select_text(arena_printf(&scratch, "BEGIN; %s COMMIT", run_built(sql)));
}

static void copy_rows(void)
{
    select_text(select_text(
        "SELECT 'ATTACH ''expected'' AS new; BEGIN'; SELECT printf('INSERT INTO main.%s SELECT %s"
        " FROM new.%s', name, (SELECT group_concat('[' || name || ']') FROM"
        " pragma_table_info(tables.name)), name) FROM sqlite_master AS tables WHERE type = 'table'"
        " AND name NOT LIKE 'sqlite%'; SELECT 'COMMIT'"));
}

void make_old_store(void)
{
    struct failure failure;
    struct store *store = store_open("expected", STORE_WRITE, &failure);

    assert_non_null(store);
    for (uint32_t id = 1; id <= OLD_JOBS; id++)
        add_random_job(store, id);
    // No release can work a series of the node out again.
    sql_script(store, "UPDATE samples_data SET cpu_user_cores = NULL");
    assert_true(sql_number(store, "SELECT count(*) FROM gpu_samples") > 0);
    assert_true(sql_number(store, "SELECT count(*) FROM jobs") > OLD_JOBS);
    store_close(store);

    create_old_tables();
    copy_rows();
    select_text(
        "PRAGMA application_id = 0x6a656666; PRAGMA user_version = 2;"
        "UPDATE jobs SET cpu_seconds = 1e6 - run, cpu_unused_seconds = 1, end_time = end_time + "
        "run % 2;"
        "UPDATE nodes SET cpus = 99; INSERT INTO nodes (run, name) SELECT run, 'gone' FROM jobs;"
        "UPDATE steps_data SET cpu_seconds = 1e6; DELETE FROM tasks_data WHERE item = 0;"
        "INSERT INTO steps_data (report, item) SELECT report, 999 FROM reports;"
        "INSERT INTO core_samples_data (report, cpu, time) SELECT report, 0, 1 FROM reports"
        " WHERE job_id % 2; PRAGMA journal_mode = WAL");
}

struct store *open_for_upgrade(void)
{
    struct failure failure;
    struct store *store = store_open("db", STORE_WRITE, &failure);

    if (!store)
        fail_msg("%s", failure.text);
    return store;
}

int finish_upgrade(struct store *store, int64_t budget_ms)
{
    struct upgrade upgrade;
    struct failure failure;
    int count = 0;

    for (enum upgrade_status status;
         (status = store_upgrade(store, LATER_MS, budget_ms, &upgrade, &failure)) != UPGRADE_NONE;
         count++)
        if (status != UPGRADE_GOES_ON && status != UPGRADE_ENDED)
            fail_msg("%s", failure.text);
    return count;
}

static void append_select(sqlite3_str *sql, const struct table *table, const char *schema)
{
    sqlite3_str_appendf(sql, " SELECT '%s', run%s", table->name, table->has_view ? ", node" : "");
    statements_append_fields(sql, table, ", [%w]");
    sqlite3_str_appendf(sql, " FROM %s.%s", schema, table->name);
}

void assert_rows_as_expected(void)
{
    static const char *const schemas[] = {"main", "new"};
    sqlite3_str *sql = sqlite3_str_new(NULL);

    sqlite3_str_appendall(sql, "PRAGMA integrity_check; ATTACH 'expected' AS new;");
    for (int number = 0; number < TABLE_COUNT; number++) {
        const struct table table = table_at(number);
        for (size_t i = 0; i < LENGTH(schemas); i++) {
            append_select(sql, &table, schemas[i]);
            sqlite3_str_appendall(sql, " EXCEPT");
            append_select(sql, &table, schemas[1 - i]);
            sqlite3_str_appendall(sql, " LIMIT 1;");
        }
    }
    assert_string_equal(run_built(sql), "ok;");
}
