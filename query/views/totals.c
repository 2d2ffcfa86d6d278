// SPDX-License-Identifier: GPL-2.0-or-later
// What was held, left unused and lost within a period, by user, by node, by month and so on.
#include <string.h>
#include <time.h>

#include "query/base/comma_list.h"
#include "query/base/dates.h"
#include "query/output/terminal.h"
#include "query/views/rows.h"
#include "query/views/titles.h"
#include "query/views/usage_report.h"
#include "query/views/views.h"

#define FIGURES                                                                                    \
    "Runs,CoreHours,Unmeasured,CPUEff,UnusedCores,?GPUHours,?GPUUnmeasured,?UnusedGPUs,?GPUSM,"    \
    "MemHours,UnusedMem,?Waiting,Failed,Timeouts,OOM,Lost"
#define SPARE_FIGURES                                                                              \
    "Runs,GiBHrs,GPUSM,GPUHrs,Timeouts,OOM,Failed,CoreHrs,GPUUnmeasured,LostCoreHrs,Unmeasured"
#define REPORT_FIGURES                                                                             \
    "Runs,CoreHours,Unmeasured,CPUEff,UnusedCores,?Waiting,?GPUHours,?UnusedGPUs,UnusedMem,"       \
    "Failed,Timeouts,OOM,Lost"
#define SIGNS "Runs,CPUTaken,IOStall,Failed,WentDown,Compared,Slow,TimeRatio,Alarm"

#define ITEMS_SHOWN 12

static const char of_hours[] =
    "Hours are those within the period. Cores are Slurm's CPUs, and unused memory is that above "
    "each "
    "job's peak. A job that held whole nodes answers for all their cores. The cores of a job whose "
    "GPUs worked, or could not be read, do not count as unused, nor do those that spun while they "
    "waited. Hours without readings count as neither used nor unused. Lost hours are all those of "
    "runs that failed, timed out or had an OOM kill.";

static const char of_signs[] =
    "Compared runs are those on one node of a job that also completed three times elsewhere. "
    "The ratio is their run time here over that elsewhere. Slow runs, I/O stalls and failures "
    "raise an "
    "alarm only if the same jobs did better elsewhere, and by more than chance.";

struct totalling {
    struct rows rows;
    size_t alarm_place; // SIZE_MAX without that column
    size_t alarms;
};

static json_t *period_object(const Filter *filter)
{
    json_t *period = json_object();

    put(period, "since", json_string(format_iso_time((double)filter->since).chars));
    put(period, "until", json_string(format_iso_time((double)filter->until).chars));
    return period;
}

static void check_field(const struct options *options, const char *field)
{
    if (column_in(key_columns, field) && !list_has(options->totals_by, field))
        refuse(field, "is not what these totals are by");
    if (column_in(node_columns, field) && strcmp(options->totals_by, "node") != 0)
        refuse(field, "is for totals by node alone");
}

static void check_fields(const struct options *options, const Query *query)
{
    for (size_t i = 0; i < query->n_fields; i++)
        check_field(options, query->fields[i]);
    for (size_t i = 0; i < query->n_order; i++)
        check_field(options, query->order[i]->field);
    for (size_t i = 0; i < query->n_having; i++)
        check_field(options, query->having[i]->field);
}

// With a key of time, the rows go by their keys.
static Query query_of(const struct source *source)
{
    const struct options *options = source->options;
    Query query = source_query(source);

    query.totals_by = must(arena_strdup(options->arena, options->totals_by));
    query.having = options->row_conditions;
    query.n_having = options->row_condition_count;
    if (!options->sort && options->step == NO_UNIT)
        columns_order(options->arena, options->shows_sick_nodes ? "Alarm" : "UnusedCores", true,
                      &query);
    if (!query.filter->has_until)
        SET_FIELD(query.filter, until, time(NULL) + 1);
    if (options->step != NO_UNIT)
        calendar_add_periods(options->arena, options->step, &query);
    return query;
}

static void show_list(struct output *out, struct arena *arena, const char *label,
                      char *const *items, size_t count)
{
    const char *list = "";

    for (size_t i = 0; i < MIN(count, ITEMS_SHOWN); i++)
        list = must(arena_printf(arena, "%s%s%s", list, i > 0 ? ", " : "",
                                 printable(arena, items[i], SIZE_MAX)));
    if (count > 0)
        output_write(out, TEXT_LINE, "%s: %s%s", label, list,
                     count > ITEMS_SHOWN ? format_text(" and %zu more", count - ITEMS_SHOWN).chars
                                         : "");
}

static void show_ids(struct output *out, struct arena *arena, const char *label, const char *column,
                     const uint32_t *ids, size_t count)
{
    char **names = must(arena_array(arena, count + 1, sizeof *names));

    for (size_t i = 0; i < count; i++)
        names[i] = must(arena_strdup(arena, column_text(arena, column_in(key_columns, column),
                                                        (struct cell){NULL, ids[i]})));
    show_list(out, arena, label, names, count);
}

// Whoever a page is sent on to does not see the command.
static void show_filters(struct output *out, struct arena *arena, const Filter *filter)
{
    show_ids(out, arena, "Users", "user", filter->uids, filter->n_uids);
    show_ids(out, arena, "Groups", "group", filter->gids, filter->n_gids);
    show_list(out, arena, "Accounts", filter->accounts, filter->n_accounts);
    show_list(out, arena, "Partitions", filter->partitions, filter->n_partitions);
    show_list(out, arena, "QOS", filter->qos, filter->n_qos);
    show_list(out, arena, "States", filter->states, filter->n_states);
    show_list(out, arena, "Nodes", filter->nodes, filter->n_nodes);
    show_list(out, arena, "Names", filter->names, filter->n_names);
    show_list(out, arena, "Folders", filter->work_dirs, filter->n_work_dirs);
}

static void show_choice(struct output *out, const struct options *options, const Filter *filter)
{
    if (filter->has_since)
        output_write(out, TEXT_LINE, "From %s to %s",
                     format_local_time((double)filter->since).chars,
                     format_local_time((double)filter->until).chars);
    if (options->as_page)
        show_filters(out, options->arena, filter);
    if (options->where)
        output_write(out, TEXT_LINE, "Only jobs with %s",
                     printable(options->arena, options->where, SIZE_MAX));
    if (options->having)
        output_write(out, TEXT_LINE, "Only rows with %s",
                     printable(options->arena, options->having, SIZE_MAX));
}

static void add_row(void *context, const struct cell *cells)
{
    struct totalling *totalling = context;

    totalling->alarms += totalling->alarm_place != SIZE_MAX && cells[totalling->alarm_place].text;
    rows_add(&totalling->rows, cells);
}

static void show_verdict(struct output *out, const struct options *options,
                         const struct totalling *totalling)
{
    const struct text nodes = format_count((double)totalling->rows.count, "node");

    if (totalling->alarm_place == SIZE_MAX || options->having || options->limit > 0)
        return;
    output_gap(out);
    if (totalling->alarms > 0)
        output_write(out, TEXT_LINE, "Alarms on %zu of %s.", totalling->alarms, nodes.chars);
    else
        output_write(out, TEXT_LINE, "No alarm on %s.", nodes.chars);
}

static struct columns columns_of(const struct options *options, bool is_report)
{
    const char *figures = options->shows_sick_nodes ? SIGNS : is_report ? REPORT_FIGURES : FIGURES;
    const char *defaults = rows_widen_defaults(
        options, must(arena_printf(options->arena, "%s,%s", options->totals_by, figures)));
    const struct columns columns = columns_choose(options->arena, options->columns, defaults, true);

    return options->as_page ? with_titles(columns) : columns;
}

int view_totals(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    Query query = query_of(source);
    bool is_for_people =
        options->format == FORMAT_TEXT && !options->no_header && !options->delimiter;
    bool is_report =
        is_for_people && options->as_page && !options->shows_sick_nodes && query.filter->has_since;
    const struct columns columns = columns_of(options, is_report);
    struct totalling totalling = {rows_begin(out, options, columns, "totals"),
                                  .alarm_place = SIZE_MAX};

    rows_ask(&totalling.rows, &query);
    check_fields(options, &query);
    SET_FIELD(&query, grand_total, is_for_people && !options->shows_sick_nodes && !options->having);
    for (size_t i = 0; i < columns.count; i++)
        if (strcmp(columns.list[i].field, "alarm") == 0)
            totalling.alarm_place = i;
    totalling.rows.table.spare = options->columns            ? NULL
                                 : options->shows_sick_nodes ? "WentDown,Runs,Compared"
                                                             : SPARE_FIGURES;
    totalling.rows.table.follows_text = is_for_people;
    if (is_for_people)
        show_choice(out, options, query.filter);
    is_report = is_report && usage_report_begin(source, out, query.filter);

    // Periods that lie in the future are none.
    size_t count = options->step != NO_UNIT && query.n_periods == 0
                       ? 0
                       : source_each_row(source, &query, add_row, &totalling);
    rows_end(&totalling.rows, period_object(query.filter));
    if (is_report)
        usage_report_end(source, out, query.filter);
    if (is_for_people && count > 0) {
        show_verdict(out, options, &totalling);
        output_gap(out);
        output_write(out, TEXT_PARAGRAPH, "%s", options->shows_sick_nodes ? of_signs : of_hours);
    }
    return count > 0 ? EXIT_FOUND : source_no_match(source, NULL);
}
