// SPDX-License-Identifier: GPL-2.0-or-later
// A list as a page, which its reader can sort and search.
#include "query/views/list_page.h"

#include "common/store/store.h"
#include "query/output/terminal.h"
#include "query/source/clusters.h"
#include "query/views/period.h"
#include "query/views/rows.h"
#include "query/views/titles.h"
#include "query/views/views.h"

// Without --limit. A browser would take many seconds over more.
#define RUNS_MAX 20000

#define USUAL_COLUMNS                                                                              \
    "State,?Advice,Start,Elapsed,?TimeEff,NCPUS,CPUEff,?Waiting,ReqMem,MemEff,?GPUEff"
#define RUNNING_COLUMNS                                                                            \
    "Idle,?Advice,Elapsed,NCPUS,CoresNow,CPUEff,ReqMem,MemNow,?GPUEff,?GPUsNow,?GPUIdle"

static char extra_fields[EXTRAS][sizeof "array_task_count"] = {
    "problem",       "exit_code",        "signal", "attempt", "array_job_id",
    "array_task_id", "array_task_count", "uid",    "cluster"};

struct listing {
    struct arena *arena;
    struct columns columns;
    size_t field_count; // the columns, and as many extras as a row has room for
    struct buffer runs; // of struct listed_run
    uint64_t filled;    // a bit for each column that has had a value
};

static const char *text_of(const struct listing *listing, const struct cell *cells,
                           const char *field)
{
    for (size_t i = 0; i < listing->columns.count; i++)
        if (column_is(&listing->columns.list[i], field))
            return cells[i].text;
    return NULL;
}

static void keep_run(void *context, const struct cell *given)
{
    struct listing *listing = context;
    size_t count = listing->columns.count;
    struct cell *cells = must(arena_array(listing->arena, count + EXTRAS, sizeof *cells));

    for (size_t i = 0; i < count + EXTRAS; i++) {
        cells[i] = i < listing->field_count ? given[i] : (struct cell){NULL, NAN};
        if (cells[i].text)
            cells[i].text = must(arena_strdup(listing->arena, cells[i].text));
        if (i < count && (cells[i].text || !isnan(cells[i].number)))
            listing->filled |= UINT64_C(1) << i;
    }
    const struct listed_run run = {cells, cells + count,
                                   .glance =
                                       glance_at(listing->arena, text_of(listing, cells, "state"),
                                                 text_of(listing, cells, "notes"), cells + count)};
    MUST_APPEND(&listing->runs, run);
}

static bool is_shown(const struct listing *listing, size_t index)
{
    return !listing->columns.list[index].is_optional || listing->filled >> index & 1;
}

static struct page_column page_column_of(struct arena *arena, const struct column *column)
{
    bool is_note = column_is(column, "notes");
    const char *heading = is_note ? "Worst note" : title_of(column);

    if (!heading)
        heading =
            must(arena_printf(arena, "%.*s", (int)strcspn(column->names, " "), column->names));
    return (struct page_column){heading, column->help, column->style >= AS_COUNT,
                                column->style >= AS_DATE || column_is(column, "state") || is_note};
}

static void add_line(const struct listing *listing, const struct page_list *list,
                     const struct listed_run *run, bool is_of_array)
{
    struct page_cell cells[ROW_FIELDS_MAX], *cell = cells;
    struct arena scratch = {0};

    for (size_t i = 0; i < listing->columns.count; i++) {
        const struct column *column = &listing->columns.list[i];
        if (is_shown(listing, i))
            *cell++ = is_of_array ? array_cell(&scratch, column, i, run->array)
                                  : run_cell(&scratch, column, run->cells[i], &run->glance);
    }
    page_list_add(list, &(struct page_row){cells, run->array ? run->array->id : NULL, is_of_array});
    arena_free(&scratch);
}

static void show_runs(struct output *out, const struct listing *listing,
                      const struct listed_run *runs, size_t count)
{
    struct page_column columns[ROW_FIELDS_MAX];
    struct page_list list = {out, columns, 0};
    bool has_arrays = false;

    for (size_t i = 0; i < listing->columns.count; i++)
        if (is_shown(listing, i))
            columns[list.count++] = page_column_of(listing->arena, &listing->columns.list[i]);
    page_list_begin(&list);
    for (const struct listed_run *run = runs; run < runs + count; run++) {
        if (run->array && run->array->first == run)
            add_line(listing, &list, run, true);
        add_line(listing, &list, run, false);
        has_arrays |= run->array != NULL;
    }
    page_list_end(&list);
    if (has_arrays)
        output_write(
            out, TEXT_PARAGRAPH,
            "An array's line has its tasks' first start, and the medians of their figures.");
}

static void ask_for_fields(struct listing *listing, Query *query)
{
    const struct columns *columns = &listing->columns;

    query->n_fields = listing->field_count = MIN(columns->count + EXTRAS, ROW_FIELDS_MAX);
    query->fields = must(arena_array(listing->arena, query->n_fields, sizeof(void *)));
    for (size_t i = 0; i < query->n_fields; i++)
        query->fields[i] = i < columns->count
                               ? must(arena_strdup(listing->arena, columns->list[i].field))
                               : extra_fields[i - columns->count];
}

int view_list_page(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    const char *defaults = rows_widen_defaults(
        options,
        must(arena_printf(
            options->arena, "%sJobID,%sJobName%%60,%s",
            clusters_are_several(source) ? "Cluster," : "", options->has_many_users ? "User," : "",
            filter_is_of_running(&options->filter) ? RUNNING_COLUMNS : USUAL_COLUMNS)));
    struct listing listing = {
        options->arena,
        .columns = columns_choose(options->arena, options->columns, defaults, false)};
    size_t most = options->limit > 0 ? options->limit : RUNS_MAX;
    Query query = source_query(source);

    ask_for_fields(&listing, &query);
    SET_FIELD(&query, limit, (uint32_t)MIN(most + 1, UINT32_MAX));
    size_t found = source_each_row(source, &query, keep_run, &listing), count = MIN(found, most);
    struct listed_run *runs = (struct listed_run *)listing.runs.bytes;
    if (found == 0)
        return source_no_match(source, NULL);

    // Whoever names the jobs, the columns or the order wants to see each run.
    if (options->job_count == 0 && !options->columns && !options->sort)
        fold_arrays(options->arena, runs, count);
    show_period(out, query.filter);
    if (filter_is_of_running(query.filter))
        output_mark_live(out);
    if (options->where)
        output_write(out, TEXT_PARAGRAPH, "Only jobs with %s.",
                     printable(options->arena, options->where, SIZE_MAX));
    if (found > count)
        output_write(out, TEXT_NOTE, "There are more: this page has only the %s %s.",
                     options->sort ? "first" : "latest", format_count((double)count, "run").chars);
    show_runs(out, &listing, runs, count);
    buffer_free(&listing.runs);
    return options->job_count > 1 ? source_check_ids(source) : EXIT_FOUND;
}
