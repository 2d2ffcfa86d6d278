// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/columns.h"

#include <stdio.h>
#include <string.h>

#include "common/store/tables.h"

// Where the columns end in a table's text. NULL if another program has laid it out anew.
static const char *end_of_columns(const char *definition)
{
    const char *end = strstr(definition, "\n  PRIMARY KEY (");
    return end ? end : strstr(definition, "\n  UNIQUE (");
}

static bool has_column(struct store *store, const char *table, const char *name)
{
    sqlite3_stmt *row = sql_bind(
        store, "SELECT 1 FROM pragma_table_info(?1, 'main') WHERE name = ?2 COLLATE NOCASE", "tt",
        table, name);
    bool is_there = sql_step(store, row);

    sqlite3_reset(row);
    return is_there;
}

// jobeff's columns each begin a line. ALTER TABLE puts a site's in the middle of one.
static bool has_our_column(struct store *store, const char *table, const char *definition,
                           const char *name)
{
    char plain[80], quoted[80];

    if (!end_of_columns(definition))
        return has_column(store, table, name);
    snprintf(plain, sizeof plain, "\n  %s ", name);
    snprintf(quoted, sizeof quoted, "\n  \"%s\" ", name);
    return strstr(definition, plain) || strstr(definition, quoted);
}

// ALTER TABLE puts the new column between the last one and its comment. So the text is then
// replaced by one that means the same. Rolling back to a savepoint makes this handle read it again.
static void alter_table(struct store *store, const char *table, const char *line)
{
    char *before = sql_definition(store, table);
    const char *end = before ? end_of_columns(before) : NULL;

    sql_run_formatted(store, "ALTER TABLE %s ADD COLUMN %.*s", table, (int)strcspn(line, ","),
                      line);
    if (end) {
        sql_run_formatted(store,
                          "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = '%.*q%q%q'"
                          " WHERE type = 'table' AND name = %Q; PRAGMA writable_schema = OFF;"
                          " SAVEPOINT reload; ROLLBACK TO reload; RELEASE reload",
                          (int)(end - before), before, line, end, table);
    }
    sqlite3_free(before);
}

static void add_column(struct store *store, const char *table, const struct field *field,
                       bool is_of_series)
{
    char *line = table_column_line(field, is_of_series);

    if (has_column(store, table, field->name))
        sql_run_formatted(store, "ALTER TABLE %s RENAME COLUMN \"%w\" TO site_%s", table,
                          field->name, field->name);
    if (line)
        alter_table(store, table, line);
    else
        sql_fail(store, "out of memory");
    sqlite3_free(line);
}

void columns_add(struct store *store, const char *table, const struct field *field)
{
    char *definition = sql_definition(store, table);

    if (definition && !has_our_column(store, table, definition, field->name))
        add_column(store, table, field, false);
    sqlite3_free(definition);
}

// The view keeps the columns that it has, and its triggers, which dropping it would take along.
static void add_to_view(struct store *store, const struct table *table, const struct field *field)
{
    static const char triggers[] =
        "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE";
    char *before = sql_definition(store, table->name);
    const char *end = before ? strstr(before, VIEW_SOURCE) : NULL;
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendf(sql, "DROP VIEW IF EXISTS %s;", table->name);
    if (end)
        sqlite3_str_appendf(sql, "%.*s%z%s\n;", (int)(end - before), before,
                            table_view_line(field, table->is_series), end);
    else
        table_append_view(sql, table);
    for (sqlite3_stmt *row = sql_bind(store, triggers, "t", table->name); sql_step(store, row);)
        sqlite3_str_appendf(sql, "%s;", sqlite3_column_text(row, 0));
    sql_run_built(store, sql);
    sqlite3_free(before);
}

// A site's table of that name is renamed, as a site's column is.
static void create_table(struct store *store, const struct table *table)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    char *taken = sql_definition(store, table->name);

    if (taken)
        sqlite3_str_appendf(sql, "ALTER TABLE %s RENAME TO site_%s;", table->name, table->name);
    table_append(sql, table);
    table_append_view(sql, table);
    sql_run_built(store, sql);
    sqlite3_free(taken);
}

void columns_add_missing(struct store *store)
{
    struct field field;

    for (int number = 0; number < TABLE_COUNT; number++) {
        const struct table table = table_at(number);
        char *definition = sql_definition(store, table.stored_name);
        if (!definition)
            create_table(store, &table);
        for (size_t cursor = 0; definition && table_next_field(&table, &cursor, &field);) {
            if (has_our_column(store, table.stored_name, definition, field.name))
                continue;
            add_column(store, table.stored_name, &field, table.is_series);
            if (table.has_view)
                add_to_view(store, &table, &field);
        }
        sqlite3_free(definition);
    }
}

// A temporary view hides the table or view of the same name. Queries still use the indexes.
static void stand_in(struct store *store, const struct table *table)
{
    char *definition = sql_definition(store, table->stored_name);
    sqlite3_str *sql = sqlite3_str_new(store->db);
    const char *key_prefix = definition ? "" : "NULL AS ";
    bool lacks_any = false;
    struct field field;

    sqlite3_str_appendf(sql, "CREATE TEMP VIEW %s AS SELECT %srun", table->name, key_prefix);
    if (table->has_view)
        sqlite3_str_appendf(sql, ", %snode", key_prefix);
    if (table->number == TABLE_SAMPLES)
        sqlite3_str_appendf(sql, ", %sreport", key_prefix);
    if (table->has_item)
        sqlite3_str_appendf(sql, ", %sitem", key_prefix);
    for (size_t cursor = 0; table_next_field(table, &cursor, &field);) {
        bool is_there =
            definition && has_our_column(store, table->stored_name, definition, field.name);
        sqlite3_str_appendf(sql, ", %s\"%w\"", is_there ? "" : "NULL AS ", field.name);
        lacks_any |= !is_there;
    }
    sqlite3_str_appendf(sql, definition ? " FROM main.%s" : " WHERE 0", table->name);
    if (lacks_any)
        sql_run_built(store, sql);
    else
        sqlite3_free(sqlite3_str_finish(sql));
    sqlite3_free(definition);
}

void columns_stand_in(struct store *store)
{
    for (int number = 0; number < TABLE_COUNT; number++) {
        const struct table table = table_at(number);
        stand_in(store, &table);
    }
}
