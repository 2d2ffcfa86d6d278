// SPDX-License-Identifier: GPL-2.0-or-later
#include <langinfo.h>
#include <math.h>
#include <string.h>

#include "common/report/text.h"
#include "query/table.h"
#include "query/views.h"

#define LABEL_COLUMNS 11
#define CELL_CHARACTERS 20

// The kernel's mark is worth a line once it is this much above the peak.
#define CACHE_SHARE 1.1
#define CACHE_MARGIN_BYTES (32.0 * MIB)

struct page {
    struct arena *arena;
    bool utf8;
};

static const char *printable(const struct page *page, const char *text)
{
    return format_printable(page->arena, text, page->utf8, SIZE_MAX);
}

static struct text name_cell(const struct page *page, const char *text)
{
    return format_text("%s", format_printable(page->arena, text, page->utf8, CELL_CHARACTERS));
}

static void print_fact(const char *label, const char *value)
{
    if (strcmp(value, "-") != 0)
        printf("%-*s %s\n", LABEL_COLUMNS, label, value);
}

static void print_facts(const struct page *page, const struct summary *summary)
{
    putchar('\n');
    print_fact("State", printable(page, summary->state));
    print_fact("User", summary->user ? printable(page, summary->user)
                                     : format_text("uid %.0f", summary->uid).chars);
    print_fact("Account", printable(page, summary->account));
    print_fact("Partition", printable(page, summary->partition));
    print_fact("QOS", printable(page, summary->qos));
    print_fact("Submitted", format_local_time(summary->submit_time).chars);
    print_fact("Started", format_local_time(summary->start_time).chars);
    print_fact("Ended", format_local_time(summary->end_time).chars);
    if (!summary->complete)
        print_fact("Last read", format_local_time(summary->last_reading_time).chars);
    if (summary->time_unlimited)
        print_fact("Time limit", "unlimited");
    print_fact("Output", printable(page, summary->stdout_path));
}

static void print_remarks(const struct summary *summary)
{
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    double bound = values_shown(&summary->totals, METRIC_MEMORY_BOUND);
    double with_cache = values_shown(&summary->totals, METRIC_MEMORY_WITH_CACHE);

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
    if (strcmp(summary->state, "UNKNOWN") == 0)
        text_paragraph(stdout, 0, "Slurm's record of how it ended has not come.");
}

static void print_nodes(const struct page *page, const struct summary *summary)
{
    static const char *const headings[] = {"Node",         ">CPUs",      ">CPU time", ">CPU eff.",
                                           ">Memory peak", ">Allocated", ">Mem. eff."};
    struct libscols_table *table = table_new(headings, LENGTH(headings));

    for (size_t i = 0; i < summary->node_count; i++) {
        const struct node_summary *node = &summary->nodes[i];
        const struct text cells[LENGTH(headings)] = {
            name_cell(page, node->name),
            format_number(node->cpus),
            format_duration(values_shown(&node->totals, METRIC_CPU)),
            format_percent(node->cpu_efficiency),
            format_size(values_shown(&node->totals, METRIC_MEMORY_PEAK)),
            format_size(node->memory_allocated_bytes),
            format_percent(node->memory_efficiency),
        };
        table_add(table, cells);
    }
    table_print(table);
}

static void print_gpus(const struct page *page, const struct summary *summary)
{
    static const char *const headings[] = {"Node",  ">GPU",         "Model",
                                           ">Busy", ">Memory peak", ">Power"};
    struct libscols_table *table = table_new(headings, LENGTH(headings));

    for (const struct node_summary *node = summary->nodes;
         node < summary->nodes + summary->node_count; node++) {
        const struct gpu_summary *gpus = node->gpus.items;
        for (size_t i = 0; i < node->gpus.count; i++) {
            double watts = gpus[i].power_average_watts;
            const struct text cells[LENGTH(headings)] = {
                name_cell(page, node->name),
                format_number(gpus[i].gpu),
                name_cell(page, gpus[i].model),
                format_percent(gpus[i].utilization),
                format_size_of(gpus[i].memory_peak_bytes, gpus[i].memory_total_bytes),
                isnan(watts) ? format_number(watts) : format_text("%.0f W", watts),
            };
            table_add(table, cells);
        }
    }
    table_print(table);
}

// What the figures in the JSON and the store leave out.
static void print_omissions(const struct summary *summary)
{
    double steps = 0, tasks = 0;
    bool processes_cut = false, is_first = true;

    for (size_t i = 0; i < summary->not_measured_count; i++) {
        if (summary->not_measured[i].is_main)
            continue;
        if (is_first)
            putchar('\n');
        is_first = false;
        text_omission(stdout, &summary->not_measured[i]);
    }
    for (size_t i = 0; i < summary->node_count; i++) {
        steps += summary->nodes[i].steps_cut;
        tasks += summary->nodes[i].tasks_cut;
        processes_cut |= summary->nodes[i].processes_cut;
    }
    if (is_first && (steps + tasks > 0 || processes_cut))
        putchar('\n');
    if (steps + tasks > 0)
        text_paragraph(stdout, 2, "In the totals, but not listed: %.0f steps and %.0f tasks.",
                       steps, tasks);
    if (processes_cut)
        text_paragraph(stdout, 2,
                       "In the totals, but not listed: all but the busiest and largest processes.");
}

static void print_series(const struct page *page, const struct found_run *run)
{
    static const char *const headings[] = {"Node", "Time", ">Cores busy", ">Memory"};
    struct libscols_table *table = table_new(headings, LENGTH(headings));

    for (size_t i = 0; i < run->summary->node_count; i++) {
        const char *node = run->summary->nodes[i].name;
        struct sample_cursor cursor = {0};
        for (const Sample *sample; (sample = found_next_sample(run, node, &cursor));) {
            double cores = sample_value(sample, METRIC_CPU);
            const struct text cells[LENGTH(headings)] = {
                name_cell(page, node),
                format_local_time((double)sample->time),
                isnan(cores) ? format_number(cores) : format_text("%.2f", cores),
                format_size(sample_value(sample, METRIC_MEMORY)),
            };
            table_add(table, cells);
        }
    }
    table_print(table);
}

static void print_attempts(const struct attempts *attempts)
{
    putchar('\n');
    text_paragraph(stdout, 0, "All %zu attempts: %s elapsed, CPU time %s, CPU efficiency %s.",
                   attempts->count, format_duration(attempts->elapsed_seconds).chars,
                   format_duration(attempts->cpu_seconds).chars,
                   format_percent(attempts->cpu_efficiency).chars);
}

void view_text(const struct found *found, const struct options *options,
               const struct settings *settings)
{
    const struct page page = {found->arena, strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
    const struct text_style style = {.utf8 = page.utf8};

    for (size_t i = 0; i < found_count(found); i++) {
        const struct found_run *run = found_at(found, i);
        if (i > 0)
            putchar('\n');
        text_summary(stdout, run->summary, &style);
        print_remarks(run->summary);
        print_facts(&page, run->summary);
        if (run->summary->node_count > 1)
            print_nodes(&page, run->summary);
        print_gpus(&page, run->summary);
        if (options->series)
            print_series(&page, run);
        print_omissions(run->summary);
        if (run->attempts.count > 1 && run->attempts.oldest == run->summary)
            print_attempts(&run->attempts);
    }
    if (found_count(found) > 0 && *settings->help_url)
        printf("\nHelp: %s\n", printable(&page, settings->help_url));
}
