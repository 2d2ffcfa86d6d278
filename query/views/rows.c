// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/rows.h"

#include "common/store/store.h"
#include "query/base/die.h"
#include "query/output/csv.h"

struct rows rows_begin(struct output *out, const struct options *options, struct columns columns,
                       const char *list)
{
    struct rows rows = {options, columns, .json.list = list};
    const char *headings[ROW_FIELDS_MAX];

    if (options->format != FORMAT_TEXT)
        return rows;
    for (size_t i = 0; i < columns.count; i++)
        headings[i] = must(arena_strdup(options->arena, column_heading(&columns.list[i]).chars));
    rows.table = table_new(out, headings, columns.count);
    rows.table.follows_text = false;
    if (options->no_header)
        table_hide_headings(&rows.table);
    return rows;
}

void rows_ask(const struct rows *rows, Query *query)
{
    struct arena *arena = rows->options->arena;

    query->fields = must(arena_array(arena, rows->columns.count, sizeof(void *)));
    for (query->n_fields = 0; query->n_fields < rows->columns.count; query->n_fields++)
        query->fields[query->n_fields] =
            must(arena_strdup(arena, rows->columns.list[query->n_fields].field));
}

static void print_csv_header(const struct rows *rows)
{
    if (rows->options->format != FORMAT_CSV || rows->options->no_header || rows->count > 0)
        return;
    for (size_t i = 0; i < rows->columns.count; i++)
        csv_text(rows->columns.list[i].field);
    csv_end_row();
}

void rows_add(void *context, const struct cell *cells)
{
    struct rows *rows = context;
    enum format format = rows->options->format;
    json_t *object = format == FORMAT_JSON ? json_object() : NULL;
    const char *texts[ROW_FIELDS_MAX];
    struct arena scratch = {0};

    print_csv_header(rows);
    for (size_t i = 0; i < rows->columns.count; i++) {
        const struct field field = column_field(&rows->columns.list[i], cells[i]);
        if (format == FORMAT_TEXT)
            texts[i] = column_text(&scratch, &rows->columns.list[i], cells[i]);
        else if (format == FORMAT_CSV)
            csv_field(&field);
        else
            put(object, field.name, field_value(&field));
    }
    if (format == FORMAT_TEXT)
        table_add(&rows->table, texts);
    else if (format == FORMAT_CSV)
        csv_end_row();
    else
        json_answer_add(&rows->json, object);
    rows->count++;
    arena_free(&scratch);
}

void rows_end(struct rows *rows, json_t *rest)
{
    print_csv_header(rows);
    if (rows->options->format == FORMAT_TEXT)
        table_finish(&rows->table);
    if (rows->options->format == FORMAT_JSON)
        json_answer_end(&rows->json, rest);
    else
        json_decref(rest);
}
