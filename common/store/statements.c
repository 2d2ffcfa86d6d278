// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/statements.h"

#include "common/util/parse.h"

void statements_append_fields(sqlite3_str *sql, const struct table *table, const char *format)
{
    struct field field;

    for (size_t cursor = 0; table_next_field(table, &cursor, &field);)
        sqlite3_str_appendf(sql, format, field.name, field.name);
}

static void append_insert(sqlite3_str *sql, const struct table *table)
{
    sqlite3_str_appendf(sql, " INTO %s (%s%s", table->stored_name,
                        table->has_view ? "report" : "run", table->has_item ? ", item" : "");
    statements_append_fields(sql, table, ", \"%w\"");
    sqlite3_str_appendf(sql, ") VALUES (nullif(?, 0)%s", table->has_item ? ", ?" : "");
    statements_append_fields(sql, table, ", ?");
    sqlite3_str_appendall(sql, ")");
}

char *statements_put(struct store *store, const struct table *table)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    const char *before = "SET";
    struct field field;

    sqlite3_str_appendall(sql, "INSERT");
    append_insert(sql, table);
    sqlite3_str_appendf(sql, " ON CONFLICT (%s) DO UPDATE ", table->key);
    for (size_t cursor = 0; table_next_field(table, &cursor, &field); before = ",")
        sqlite3_str_appendf(sql, "%s \"%w\" = excluded.\"%w\"", before, field.name, field.name);
    sqlite3_str_appendall(sql, " WHERE 0");
    statements_append_fields(sql, table, " OR \"%w\" IS NOT excluded.\"%w\"");
    return sql_finish_text(store, sql, "");
}

// Takes the arguments of the put. It does nothing if an indexed column would change, or if no
// column would. While a job runs, this saves writing a page of each index.
static char *build_refresh(struct store *store)
{
    sqlite3_str *sql = sqlite3_str_new(store->db), *same = sqlite3_str_new(store->db),
                *differs = sqlite3_str_new(store->db);
    struct field field;
    const char *before = "UPDATE jobs SET";

    for (size_t cursor = 0, argument = 2; field_next(SUBJECT_JOB, NULL, &cursor, &field);
         argument++) {
        if (is_one_of(field.name, INDEXED_JOB_COLUMNS)) {
            sqlite3_str_appendf(same, " AND %s IS ?%d", field.name, (int)argument);
        } else {
            sqlite3_str_appendf(sql, "%s \"%w\" = ?%d", before, field.name, (int)argument);
            sqlite3_str_appendf(differs, " OR \"%w\" IS NOT ?%d", field.name, (int)argument);
            before = ",";
        }
    }
    sqlite3_str_appendf(sql, " WHERE run = ?1%z AND (0%z", sql_finish_text(store, same, ""),
                        sql_finish_text(store, differs, ")"));
    return sql_finish_text(store, sql, "");
}

// `format` has a %s for the table's name.
static char *build_for(struct store *store, const struct table *table, const char *format)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendf(sql, format, table->stored_name);
    return sql_finish_text(store, sql, "");
}

#define DELETE_OF_RUN "DELETE FROM %s WHERE report IN (SELECT report FROM reports WHERE run = ?1"

void statements_build(struct store *store, enum store_mode mode)
{
    const struct table samples = table_at(TABLE_SAMPLES);
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, "SELECT report");
    statements_append_fields(sql, &samples, ", \"%w\"");
    store->get_samples =
        sql_finish_text(store, sql,
                        " FROM samples WHERE report = (SELECT report FROM reports WHERE run = ?1"
                        " AND node = ?2 AND ledger = ?3) AND time < ?4");
    if (mode != STORE_WRITE)
        return;
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        const struct table table = table_at(subject);
        store->put[subject] = statements_put(store, &table);
        if (!table.has_view)
            continue;
        store->delete_of_run[subject] = build_for(store, &table, DELETE_OF_RUN ")");
        store->delete_of_node[subject] =
            build_for(store, &table, DELETE_OF_RUN " AND node = ?2 AND report != ?3)");
        store->trim[subject] =
            build_for(store, &table,
                      table.has_item ? "DELETE FROM %s WHERE report = ?1 AND item >= ?2"
                                     : "SELECT 1 FROM %s WHERE report = ?1 LIMIT 1 OFFSET ?2");
    }
    store->refresh_job = build_refresh(store);

    sql = sqlite3_str_new(store->db);
    sqlite3_str_appendall(sql, "INSERT OR REPLACE");
    append_insert(sql, &samples);
    store->put_sample = sql_finish_text(store, sql, "");
}

void statements_free(struct store *store)
{
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        sqlite3_free(store->put[subject]);
        sqlite3_free(store->delete_of_run[subject]);
        sqlite3_free(store->delete_of_node[subject]);
        sqlite3_free(store->trim[subject]);
    }
    sqlite3_free(store->put_sample);
    sqlite3_free(store->refresh_job);
    sqlite3_free(store->put_current_job);
    sqlite3_free(store->put_current_node);
    sqlite3_free(store->get_samples);
}
