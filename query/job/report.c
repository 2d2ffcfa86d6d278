// SPDX-License-Identifier: GPL-2.0-or-later
// The default view: how it ended, what it used, what to change, and then the facts.
#include <string.h>

#include "common/report/notes.h"
#include "common/report/text.h"
#include "query/dates.h"
#include "query/job/job.h"
#include "query/leave.h"
#include "query/table.h"
#include "query/terminal.h"

// The kernel's mark is worth a line once it is this much above the peak.
#define CACHE_SHARE 1.1
#define CACHE_MARGIN_BYTES (32.0 * MIB)

#define FACTS_MAX 10
#define VALUE_COLUMNS 28

struct facts {
    const char *labels[FACTS_MAX], *values[FACTS_MAX];
    size_t count;
};

static void add_fact(struct arena *arena, struct facts *facts, const char *label, const char *value)
{
    if (strcmp(value, "-") != 0) {
        facts->labels[facts->count] = label;
        facts->values[facts->count++] = must(arena_strdup(arena, value));
    }
}

static struct facts who_and_what(struct arena *arena, const struct summary *summary)
{
    struct facts facts = {0};
    double memory = summary->memory_allocated_bytes;

    add_fact(arena, &facts, "State", printable(arena, summary->state, VALUE_COLUMNS));
    add_fact(arena, &facts, "User",
             summary->user ? printable(arena, summary->user, VALUE_COLUMNS)
                           : format_text("uid %.0f", summary->uid).chars);
    add_fact(arena, &facts, "Account", printable(arena, summary->account, VALUE_COLUMNS));
    add_fact(arena, &facts, "Partition", printable(arena, summary->partition, VALUE_COLUMNS));
    add_fact(arena, &facts, "QOS", printable(arena, summary->qos, VALUE_COLUMNS));
    add_fact(arena, &facts, "Cluster", printable(arena, summary->cluster, VALUE_COLUMNS));
    if (!isnan(summary->cpus))
        add_fact(
            arena, &facts, "Held",
            format_text("%s%s%s on %s", format_count(summary->cpus, "CPU").chars,
                        summary->gpu_count > 0 ? ", " : "",
                        summary->gpu_count > 0 ? format_count(summary->gpu_count, "GPU").chars : "",
                        format_count(summary->nodes_held, "node").chars)
                .chars);
    add_fact(arena, &facts, "Memory",
             summary->cpus > 1 && !isnan(memory)
                 ? format_text("%s, %s per CPU", format_size(memory).chars,
                               format_size(memory / summary->cpus).chars)
                       .chars
                 : format_size(memory).chars);
    return facts;
}

static struct facts when(struct arena *arena, const struct summary *summary)
{
    struct facts facts = {0};
    double used = values_shown(&summary->totals, METRIC_CPU);

    add_fact(arena, &facts, "Submitted", format_local_time(summary->submit_time).chars);
    add_fact(arena, &facts, "Queue wait",
             format_duration(summary->start_time - summary->submit_time).chars);
    add_fact(arena, &facts, "Started", format_local_time(summary->start_time).chars);
    add_fact(arena, &facts, "Ended", format_local_time(summary->end_time).chars);
    if (!summary->complete)
        add_fact(arena, &facts, "Last read", format_local_time(summary->last_reading_time).chars);
    add_fact(arena, &facts, "Run time", format_duration(summary->elapsed_seconds).chars);
    add_fact(arena, &facts, "Time limit",
             summary->time_unlimited ? "unlimited"
                                     : format_duration(summary->time_limit_seconds).chars);
    if (!isnan(summary->cpu_efficiency))
        add_fact(arena, &facts, "CPU time",
                 format_text("%s of %s", format_duration(used).chars,
                             format_duration(summary->cpu_measured_seconds).chars)
                     .chars);
    return facts;
}

static const char *cell_at(const char *const *cells, const struct facts *facts, size_t index)
{
    return index < facts->count ? cells[index] : "";
}

static void print_facts(struct arena *arena, const struct summary *summary)
{
    const struct facts left = who_and_what(arena, summary), right = when(arena, summary);
    struct table table = TABLE_OF("Partition", "", "", "");

    table_hide_headings(&table);
    for (size_t i = 0; i < MAX(left.count, right.count); i++)
        TABLE_ADD(&table, format_text("%-9s", cell_at(left.labels, &left, i)).chars,
                  cell_at(left.values, &left, i),
                  format_text("  %s", cell_at(right.labels, &right, i)).chars,
                  cell_at(right.values, &right, i));
    table_finish(&table);
    if (summary->stdout_path)
        printf("Output     %s\n", printable(arena, summary->stdout_path, SIZE_MAX));
}

static void print_remarks(const struct found_run *run)
{
    const struct summary *summary = run->summary;
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    double bound = values_shown(&summary->totals, METRIC_MEMORY_BOUND);
    double with_cache = values_shown(&summary->totals, METRIC_MEMORY_WITH_CACHE);

    if (summary_is_live(summary) && !isnan(summary->last_reading_time))
        printf("These figures are %s old.\n",
               format_count(floor(fmax(run->now - summary->last_reading_time, 0)), "second").chars);
    if (summary_oom_node(summary))
        return;
    if (summary->memory_peak_is_estimate)
        text_paragraph(stdout, 0,
                       "The memory peak fell between readings: they saw %s, and it was %s at most.",
                       format_size(values_shown(&summary->totals, METRIC_MEMORY)).chars,
                       format_size(bound).chars);
    else if (bound > peak * CACHE_SHARE + CACHE_MARGIN_BYTES)
        text_paragraph(stdout, 0, "A memory spike between readings cannot be ruled out, up to %s.",
                       format_size(bound).chars);
    if (with_cache > peak * CACHE_SHARE + CACHE_MARGIN_BYTES)
        text_paragraph(stdout, 0,
                       "With page cache the peak was %s, which seff may show. The kernel frees "
                       "cache when memory is needed.",
                       format_size(with_cache).chars);
}

// What the details leave out.
static void print_omissions(const struct summary *summary)
{
    double steps = 0, tasks = 0;
    bool processes_cut = false;

    putchar('\n');
    for (size_t i = 0; i < summary->not_measured_count; i++)
        if (!summary->not_measured[i].is_main)
            text_omission(stdout, &summary->not_measured[i]);
    FOR_EACH_NODE (node, summary) {
        steps += node->steps_cut;
        tasks += node->tasks_cut;
        processes_cut |= node->processes_cut;
    }
    if (steps + tasks > 0)
        text_paragraph(stdout, 2, "In the totals, but not listed: %.0f steps and %.0f tasks.",
                       steps, tasks);
    if (processes_cut)
        text_paragraph(stdout, 2,
                       "In the totals, but not listed: all but the busiest and largest processes.");
}

static void print_attempts(const struct attempts *attempts)
{
    putchar('\n');
    text_paragraph(stdout, 0, "All %zu attempts: %s elapsed, CPU time %s, CPU efficiency %s.",
                   attempts->later + 1, format_duration(attempts->elapsed_seconds).chars,
                   format_duration(attempts->cpu_seconds).chars,
                   format_percent(attempts->cpu_efficiency).chars);
}

static void print_details(const struct found_run *run, unsigned parts, const char *step)
{
    found_add_details(run);
    if (parts & PART_BIT(PART_STEPS))
        job_steps(run, step);
    if (parts & PART_BIT(PART_TASKS))
        job_tasks(run, step);
    if (parts & PART_BIT(PART_CORES))
        job_cores(run);
    if (parts & PART_BIT(PART_PROCESSES))
        job_processes(run, step);
    if (parts & PART_BIT(PART_COUNTERS))
        job_counters(run);
}

void job_report(const struct found_run *run, const struct options *options, const char *step)
{
    const unsigned details = PART_BIT(PART_STEPS) | PART_BIT(PART_TASKS) | PART_BIT(PART_CORES) |
                             PART_BIT(PART_PROCESSES) | PART_BIT(PART_COUNTERS);
    const struct summary *summary = run->summary;
    bool is_like_top = options->watch_ms > 0 && summary_is_live(summary);
    unsigned parts = is_like_top && !options->parts ? PART_BIT(PART_PROCESSES) : options->parts;

    text_summary(stdout, summary, &(struct text_style){.utf8 = terminal.utf8});
    print_remarks(run);
    if (summary_state_is(summary, "UNKNOWN"))
        text_paragraph(stdout, 0, "Slurm's record of how it ended has not come.");
    if (parts & PART_BIT(PART_PLOT)) {
        job_plot(run, options);
    } else {
        text_advice(stdout, summary, &run->advice, true);
        if (!is_like_top)
            print_facts(run->arena, summary);
    }
    if (parts & PART_BIT(PART_NODES) || (summary->node_count > 1 && !(parts & PART_BIT(PART_PLOT))))
        job_nodes(run, parts & PART_BIT(PART_NODES));
    if (parts & PART_BIT(PART_GPUS) || !(parts & PART_BIT(PART_PLOT)))
        job_gpus(run, parts & PART_BIT(PART_GPUS));
    if (parts & details)
        print_details(run, parts, step);
    if (parts & PART_BIT(PART_SERIES))
        job_series(run, options);
    if (options->parts & details)
        print_omissions(summary);
    if (summary->attempts.later > 0 && summary->attempts.earlier == 0)
        print_attempts(&summary->attempts);
}
