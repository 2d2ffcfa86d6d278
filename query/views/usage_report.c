// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/usage_report.h"

#include <string.h>
#include <time.h>

#include "common/store/store.h"
#include "query/base/comma_list.h"
#include "query/base/dates.h"
#include "query/base/die.h"
#include "query/source/clusters.h"
#include "query/views/rows.h"
#include "query/views/titles.h"

#define WORST_JOBS 10
#define BARS_MAX 92

enum figure {
    RUNS,
    CORE_HOURS,
    UNMEASURED,
    USED_CORES,
    CPU_EFFICIENCY,
    UNUSED_CORES,
    GPU_HOURS,
    GPU_UNMEASURED,
    USED_GPUS,
    UNUSED_GPUS,
    UNUSED_MEMORY,
    FAILED,
    TIMEOUTS,
    OOM_KILLS,
    LOST_CORES,
    FIGURE_COUNT
};

static const struct {
    const char *column, *label;
} figures[FIGURE_COUNT] = {
    [RUNS] = {"Runs", "Runs"},
    [CORE_HOURS] = {"CoreHrs", "Core-hours held"},
    [UNMEASURED] = {"Unmeasured", "Of those, not measured"},
    [USED_CORES] = {"UsedCoreHrs", "Core-hours used"},
    [CPU_EFFICIENCY] = {"CPUEff", "CPU use"},
    [UNUSED_CORES] = {"UnusedCoreHrs", "Core-hours unused"},
    [GPU_HOURS] = {"GPUHrs", "GPU-hours held"},
    [GPU_UNMEASURED] = {"GPUUnmeasured", "Of those, not measured"},
    [USED_GPUS] = {"UsedGPUHrs", "GPU-hours used"},
    [UNUSED_GPUS] = {"UnusedGPUHrs", "GPU-hours unused"},
    [UNUSED_MEMORY] = {"UnusedGiBHrs", "Memory unused, in GiB-hours"},
    [FAILED] = {"Failed", "Runs that failed"},
    [TIMEOUTS] = {"Timeouts", "Runs that timed out"},
    [OOM_KILLS] = {"OOM", "Runs with an OOM kill"},
    [LOST_CORES] = {"LostCoreHrs", "Core-hours of all those runs"},
};

struct sums {
    bool has_runs;
    double of[FIGURE_COUNT];
};

struct span_totals {
    Query query;
    struct sums whole, *periods;
};

static void take_sums(void *context, const struct cell *cells)
{
    struct span_totals *totals = context;
    const Query *query = &totals->query;
    const char *label = query->n_periods > 0 ? cells[FIGURE_COUNT].text : NULL;
    struct sums sums = {.has_runs = true};

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        sums.of[figure] = cells[figure].number;
    for (size_t i = 0; label && i < query->n_periods; i++)
        if (strcmp(query->periods[i]->label, label) == 0)
            totals->periods[i] = sums;
    // The last row is the grand total, or the only one.
    totals->whole = sums;
}

static struct span_totals ask_totals(const struct source *source, const Filter *filter,
                                     enum calendar_unit unit)
{
    static char period_key[] = "day", no_key[] = "";
    struct arena *arena = source->options->arena;
    struct span_totals totals = {.query = source_query(source)};
    Query *query = &totals.query;

    *query->filter = *filter;
    query->n_order = 0;
    query->has_limit = false;
    query->totals_by = unit == NO_UNIT ? no_key : period_key;
    query->fields = must(arena_array(arena, FIGURE_COUNT + 1, sizeof(void *)));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        query->fields[query->n_fields++] =
            must(arena_strdup(arena, column_in(total_columns, figures[figure].column)->field));
    if (unit != NO_UNIT) {
        query->fields[query->n_fields++] = period_key;
        SET_FIELD(query, grand_total, true);
        calendar_add_periods(arena, unit, query);
        totals.periods = must(arena_array(arena, query->n_periods + 1, sizeof *totals.periods));
    }
    source_each_row(source, query, take_sums, &totals);
    return totals;
}

// As many whole months, weeks or days earlier, or else just as long. Of a period that is not over,
// it is the same part.
static Filter period_before(const Filter *filter, int64_t shown_until)
{
    Filter before = *filter;
    bool is_to_date = filter->until != calendar_start(DAYS, filter->until, 0);

    before.since = 2 * filter->since - filter->until;
    for (enum calendar_unit unit = MONTHS; unit >= DAYS; unit--) {
        int count = 1;
        while (count < PERIODS_MAX && calendar_start(unit, filter->since, count) < filter->until)
            count++;
        bool is_whole = calendar_start(unit, filter->since, count) == filter->until;
        if (calendar_start(unit, filter->since, 0) == filter->since && (is_whole || is_to_date)) {
            before.since = calendar_start(unit, filter->since, -count);
            if (is_whole && shown_until == filter->until) {
                before.until = filter->since;
                return before;
            }
            break;
        }
    }
    before.until = MIN(before.since + (shown_until - filter->since), filter->since);
    return before;
}

static struct text change_of(enum style style, double before, double now)
{
    double change = style == AS_PERCENT ? round(100 * now) - round(100 * before)
                    : now == before     ? 0
                                        : round(100 * (now / before - 1));

    return !isfinite(change)     ? format_text("-")
           : change == 0         ? format_text("same")
           : style == AS_PERCENT ? format_text("%s%s", change > 0 ? "+" : "-",
                                               format_count(fabs(change), "point").chars)
                                 : format_text("%+.0f percent", change);
}

static void show_change(struct output *out, struct arena *arena, const struct sums *now,
                        const struct span_totals *before)
{
    const Filter *filter = before->query.filter;
    struct table table = TABLE_OF(out, "", ">This period", "?>Period before", "?>Change");

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        struct column titled = *column_in(total_columns, figures[figure].column), *column = &titled;
        titled.title = figures[figure].label;
        double old = before->whole.has_runs ? before->whole.of[figure] : NAN,
               value = now->of[figure];
        bool is_doubt = figure == UNMEASURED || figure == GPU_UNMEASURED;
        if (isnan(fmax(old, value)) || (is_doubt && fmax(old, value) < 0.005))
            continue;
        TABLE_ADD(&table, figures[figure].label,
                  column_text(arena, column, (struct cell){NULL, value}),
                  column_text(arena, column, (struct cell){NULL, old}),
                  change_of(column->style, old, value).chars);
    }
    table_finish(&table);
    output_write(out, TEXT_PARAGRAPH,
                 before->whole.has_runs
                     ? "The period before is from %s to %s."
                     : "There are no such jobs in the period before, from %s to %s.",
                 format_local_time((double)filter->since).chars,
                 format_local_time((double)filter->until).chars);
}

// `held` is followed by its share that was not measured, and by the hours that were used.
static void show_trend(struct output *out, struct arena *arena, const struct span_totals *totals,
                       const char *title, enum figure held, enum figure unused)
{
    size_t count = totals->query.n_periods;
    struct trend_bar *bars = must(arena_array(arena, count, sizeof *bars));

    for (size_t i = 0; i < count; i++) {
        const double *of = totals->periods[i].of;
        bars[i].label = totals->query.periods[i]->label;
        if (!(of[held] > 0))
            continue;
        bars[i].unmeasured = of[held] * of[held + 1];
        bars[i].unused = of[unused];
        bars[i].used = of[held + 2];
        bars[i].excused =
            fmax(of[held] - bars[i].unmeasured - fmax(of[unused], 0) - fmax(bars[i].used, 0), 0);
    }
    if (totals->whole.of[held] > 0)
        output_trend(out, &(struct trend){title, bars, count});
}

static enum calendar_unit unit_of_trend(enum calendar_unit asked, const Filter *filter)
{
    enum calendar_unit unit = MAX(asked, HOURS);

    while (unit < MONTHS && calendar_start(unit, filter->since, BARS_MAX) < filter->until)
        unit++;
    return unit;
}

bool usage_report_begin(const struct source *source, struct output *out, const Filter *filter)
{
    static const char *const units[] = {
        [HOURS] = "hour", [DAYS] = "day", [WEEKS] = "week", [MONTHS] = "month"};
    struct arena *arena = source->options->arena;
    Filter so_far = *filter;

    // A store's copy may come from a machine with another clock.
    if (time(NULL) > filter->since)
        so_far.until = MIN(filter->until, time(NULL) + 1);

    enum calendar_unit unit = unit_of_trend(source->options->step, &so_far);
    const struct span_totals now = ask_totals(source, &so_far, unit);
    if (!now.whole.has_runs)
        return false;
    const Filter earlier = period_before(filter, so_far.until);
    const struct span_totals before = ask_totals(source, &earlier, NO_UNIT);

    output_write(out, TEXT_HEADING, "In all");
    show_change(out, arena, &now.whole, &before);
    double days = (double)(so_far.until - so_far.since) / 86400,
           days_before = (double)(earlier.until - earlier.since) / 86400;
    if (before.whole.has_runs && fabs(days - days_before) >= 0.5)
        output_write(out, TEXT_PARAGRAPH, "It had %.0f days, and this one has %.0f.", days_before,
                     days);
    output_write(out, TEXT_HEADING, "The trend");
    show_trend(out, arena, &now, format_text("Core-hours in each %s", units[unit]).chars,
               CORE_HOURS, UNUSED_CORES);
    show_trend(out, arena, &now, format_text("GPU-hours in each %s", units[unit]).chars, GPU_HOURS,
               UNUSED_GPUS);
    output_write(out, TEXT_PARAGRAPH,
                 "Excused hours were neither used nor wasted, such as those of idle cores beside a "
                 "busy GPU.");
    output_write(out, TEXT_HEADING, "By %s", source->options->totals_by);
    return true;
}

struct worst {
    struct rows rows;
    struct output *out;
    const char *heading;
};

static const char *titles_of(struct arena *arena, const char *notes)
{
    const char *titles = NULL;

    for (enum rule rule = 0; notes && rule < RULE_COUNT; rule++)
        if (list_has(notes, rule_defaults[rule].name))
            titles = with_rule_title(arena, titles, rule);
    return titles;
}

// The column before the advice is the one that they are ranked by.
static void add_if_wasteful(void *context, const struct cell *cells)
{
    struct worst *worst = context;

    size_t last = worst->rows.columns.count - 1;
    struct cell shown[ROW_FIELDS_MAX];

    if (!(cells[last - 1].number > 0))
        return;
    memcpy(shown, cells, last * sizeof *cells);
    shown[last] = (struct cell){titles_of(worst->rows.options->arena, cells[last].text), NAN};
    if (worst->rows.count == 0)
        output_write(worst->out, TEXT_HEADING, "%s", worst->heading);
    rows_add(&worst->rows, shown);
}

void usage_report_end(const struct source *source, struct output *out, const Filter *filter)
{
    static const struct {
        const char *heading, *columns, *rank;
    } lists[] = {
        {"The jobs with the most unused cores", "NCPUS,CPUEff", "UnusedCPU"},
        {"The jobs with the most unused GPUs", "GPUs,GPUEff", "UnusedGPU"},
        {"The jobs with the most unused memory", "ReqMem,MaxRSS", "SpareGiBHrs"},
    };
    const struct options *options = source->options;
    struct arena *arena = options->arena;

    for (size_t i = 0; i < LENGTH(lists); i++) {
        const char *names = must(arena_printf(
            arena, "%sJobID,User,JobName,State,Elapsed,%s,%s,?Advice",
            clusters_are_several(source) ? "Cluster," : "", lists[i].columns, lists[i].rank));
        struct worst worst = {rows_begin(out, options,
                                         with_titles(columns_choose(arena, NULL, names, false)),
                                         "jobs"),
                              out, lists[i].heading};
        Query query = source_query(source);

        *query.filter = *filter;
        columns_order(arena, format_text("-%s", lists[i].rank).chars, false, &query);
        SET_FIELD(&query, limit, WORST_JOBS);
        rows_ask(&worst.rows, &query);
        source_each_row(source, &query, add_if_wasteful, &worst);
        rows_end(&worst.rows, NULL);
    }
    output_write(out, TEXT_PARAGRAPH,
                 "The figures of those jobs cover their whole runs, also outside the period.");
}
