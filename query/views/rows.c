// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/rows.h"

#include <string.h>

#include "common/store/store.h"
#include "query/base/comma_list.h"
#include "query/base/dates.h"
#include "query/base/die.h"
#include "query/output/csv.h"
#include "query/output/terminal.h"

#define WIDENED_MAX 32

static bool is_table(const struct options *options)
{
    return options->format == FORMAT_TEXT && !options->delimiter;
}

// As sacct: in the unit that was asked for, or else in the largest of which it is a whole number.
static struct text sacct_size(double bytes, char unit)
{
    static const char units[] = SIZE_UNITS;
    double size = unit ? bytes / KIB : ceil(bytes / KIB);
    const char *own = units;

    for (; own[1] && (unit ? *own != unit : size > 0 && fmod(size, KIB) == 0); own++)
        size /= KIB;
    return format_text("%.*f%c", size == floor(size) ? 0 : 2, size, *own);
}

static const char *cell_text(struct arena *arena, const struct options *options,
                             const struct column *column, struct cell cell)
{
    const struct field field = column_field(column, cell);
    bool is_number = !field.text && !isnan(field.number);

    if (is_number && column->style == AS_SIZE && (options->unit || options->delimiter))
        return must(arena_strdup(arena, sacct_size(field.number, options->unit).chars));
    if (!options->delimiter)
        return column_text(arena, column, cell);
    if (is_number && column->style == AS_DATE)
        return must(arena_printf(arena, "%.19s", format_iso_time(field.number).chars));
    return is_number    ? column_text(arena, column, cell)
           : field.text ? printable(arena, field.text, SIZE_MAX)
                        : "";
}

// A delimiter within a cell is spelled out, so that every line has all its cells.
static void print_delimited(const struct options *options, const char *const *texts, size_t count)
{
    size_t length = strlen(options->delimiter);

    for (size_t i = 0; i < count; i++) {
        for (const char *text = texts[i]; *text; text++)
            printf(strncmp(text, options->delimiter, length) == 0 ? "\\x%02X" : "%c",
                   (unsigned char)*text);
        fputs(i + 1 < count || options->ends_with_delimiter ? options->delimiter : "", stdout);
    }
    putchar('\n');
}

struct rows rows_begin(struct output *out, const struct options *options, struct columns columns,
                       const char *list)
{
    struct rows rows = {options, columns, .json.list = list};
    const char *headings[ROW_FIELDS_MAX] = {0};

    if (!is_table(options))
        return rows;
    for (size_t i = 0; i < columns.count; i++)
        headings[i] = must(arena_strdup(options->arena, column_heading(&columns.list[i]).chars));
    rows.table = table_new(out, headings, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        rows.table.dates |= (uint64_t)(columns.list[i].style == AS_DATE) << i;
    rows.table.follows_text = false;
    if (options->no_header)
        table_hide_headings(&rows.table);
    return rows;
}

static const char *with_column(const struct options *options, const char *names, const char *name)
{
    bool of_totals = options->view == VIEW_TOTALS;
    const struct columns shown = columns_choose(options->arena, NULL, names, of_totals),
                         wanted = columns_choose(options->arena, NULL, name, of_totals);

    for (size_t i = 0; i < shown.count; i++)
        if (strcmp(shown.list[i].field, wanted.list->field) == 0)
            return names;
    return shown.count < WIDENED_MAX ? must(arena_printf(options->arena, "%s,%s", names, name))
                                     : names;
}

const char *rows_widen_defaults(const struct options *options, const char *defaults)
{
    bool of_totals = options->view == VIEW_TOTALS;
    Condition *const *conditions = of_totals ? options->row_conditions : options->filter.conditions;
    size_t count = of_totals ? options->row_condition_count : options->filter.n_conditions;

    if (!is_table(options) || options->columns || options->no_header)
        return defaults;
    for (size_t i = 0; i < count; i++)
        defaults = with_column(options, defaults, conditions[i]->field);
    for (char **key = options->sort ? split_list(options->arena, options->sort) : NULL; key && *key;
         key++)
        defaults = with_column(options, defaults, *key + strspn(*key, "+-"));
    return defaults;
}

void rows_ask(const struct rows *rows, Query *query)
{
    struct arena *arena = rows->options->arena;

    query->fields = must(arena_array(arena, rows->columns.count, sizeof(void *)));
    for (query->n_fields = 0; query->n_fields < rows->columns.count; query->n_fields++)
        query->fields[query->n_fields] =
            must(arena_strdup(arena, rows->columns.list[query->n_fields].field));
}

static void print_header(const struct rows *rows)
{
    const struct options *options = rows->options;
    const struct column *columns = rows->columns.list;
    const char *names[ROW_FIELDS_MAX];

    if (options->no_header || rows->count > 0)
        return;
    if (options->format == FORMAT_CSV) {
        for (size_t i = 0; i < rows->columns.count; i++)
            csv_text(columns[i].field);
        csv_end_row();
    } else if (options->delimiter) {
        for (size_t i = 0; i < rows->columns.count; i++)
            names[i] = must(arena_printf(options->arena, "%.*s",
                                         (int)strcspn(columns[i].names, " "), columns[i].names));
        print_delimited(options, names, rows->columns.count);
    }
}

void rows_add(void *context, const struct cell *cells)
{
    struct rows *rows = context;
    enum format format = rows->options->format;
    json_t *object = format == FORMAT_JSON ? json_object() : NULL;
    const char *texts[ROW_FIELDS_MAX];
    struct arena scratch = {0};

    print_header(rows);
    for (size_t i = 0; i < rows->columns.count; i++) {
        const struct field field = column_field(&rows->columns.list[i], cells[i]);
        if (format == FORMAT_TEXT)
            texts[i] = cell_text(&scratch, rows->options, &rows->columns.list[i], cells[i]);
        else if (format == FORMAT_CSV)
            csv_field(&field);
        else
            put(object, field.name, field_value(&field));
    }
    if (rows->options->delimiter)
        print_delimited(rows->options, texts, rows->columns.count);
    else if (format == FORMAT_TEXT)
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
    print_header(rows);
    if (is_table(rows->options))
        table_finish(&rows->table);
    if (rows->options->format == FORMAT_JSON)
        json_answer_end(&rows->json, rest);
    else
        json_decref(rest);
}
