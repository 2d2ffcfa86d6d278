// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/programs.h"

#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"
#include "common/util/utf8.h"

// Waiting is unknown if the samples stand for less of the CPU time.
#define COVERED_SHARE 0.9

#define LARGE_SHARE 0.15
#define LARGE_SECONDS_MIN 5

// Of the job's tables, without the rest.
#define JOB_ROWS 32

static double sampled_ms(const struct node_summary *node, enum code_kind kind)
{
    double sum = 0;

    for (size_t i = 0; i < node->report_count; i++) {
        const Samples *samples = node->reports[i]->samples;
        for (size_t each = 0; samples && each < samples->n_kind_ms; each++)
            sum += kind == CODE_KINDS || kind == each ? (double)samples->kind_ms[each] : 0;
    }
    return sum;
}

// The samples are stretched to fit the CPU time, unless more are missing than chance explains. That
// time was not watched, and is left to the rest.
static double seconds_per_ms(const struct node_summary *node)
{
    double cpu = node_total(node, METRIC_CPU), ms = sampled_ms(node, CODE_KINDS);

    return !(ms > 0 && cpu > 0) ? 0 : ms / 1000 >= cpu - 2 * sqrt(cpu) - 1 ? cpu / ms : 0.001;
}

static void set_waiting(struct sampling *sampling, double cpu_seconds, double unwatched_seconds)
{
    bool is_enough =
        sampling->count >= SAMPLES_MIN && unwatched_seconds <= (1 - COVERED_SHARE) * cpu_seconds;

    sampling->waiting_seconds = is_enough ? 0 : NAN;
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++)
        sampling->waiting_seconds += code_is_waiting(kind) ? sampling->kind_seconds[kind] : 0;
    sampling->waiting_seconds = to_4_places(sampling->waiting_seconds);
}

static void add_rank(struct list *ranks, struct rank_summary added, bool may_be_listed)
{
    struct rank_summary *listed = ranks->items;

    for (size_t i = 0; may_be_listed && i < ranks->count; i++) {
        if (listed[i].rank == added.rank) {
            listed[i].cpu_seconds += added.cpu_seconds;
            listed[i].cpu_waiting_seconds += added.cpu_waiting_seconds;
            return;
        }
    }
    if (added.cpu_seconds > 0)
        *LIST_ADD(ranks, struct rank_summary) = added;
}

int summarize_sampling(struct arena *arena, struct node_summary *node)
{
    struct sampling *sampling = &node->sampling;
    double scale = seconds_per_ms(node), cpu = node_total(node, METRIC_CPU);
    size_t ranks = 0;

    *sampling = (struct sampling){NAN, .seconds = scale * sampled_ms(node, CODE_KINDS)};
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++)
        sampling->kind_seconds[kind] = scale * sampled_ms(node, kind);
    for (size_t i = 0; scale > 0 && i < node->report_count; i++) {
        const Samples *samples = node->reports[i]->samples;
        sampling->count = add_known(sampling->count, samples ? (double)samples->count : NAN);
        ranks += samples ? samples->n_ranks : 0;
    }
    set_waiting(sampling, cpu, cpu - sampling->seconds);
    if (ranks > 0 && list_reserve(arena, &node->ranks, ranks, sizeof(struct rank_summary)) < 0)
        return -1;
    for (size_t i = 0; ranks > 0 && i < node->report_count; i++) {
        const Samples *samples = node->reports[i]->samples;
        bool follows_others = node->ranks.count > 0;
        for (size_t each = 0; samples && each < samples->n_ranks; each++)
            add_rank(&node->ranks,
                     (struct rank_summary){
                         samples->ranks[each], to_4_places(scale * (double)samples->rank_ms[each]),
                         to_4_places(scale * (double)samples->rank_waiting_ms[each])},
                     follows_others);
    }
    return 0;
}

void summarize_job_sampling(struct summary *summary)
{
    struct sampling *sum = &summary->sampling;
    double cpu = values_shown(&summary->totals, METRIC_CPU);

    *sum = (struct sampling){.count = NAN};
    FOR_EACH_NODE (node, summary) {
        sum->count = add_known(sum->count, node->sampling.count);
        sum->seconds += node->sampling.seconds;
        for (enum code_kind kind = 0; kind < CODE_KINDS; kind++)
            sum->kind_seconds[kind] += node->sampling.kind_seconds[kind];
    }
    set_waiting(sum, cpu, cpu - sum->seconds);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct usage_summary *)left)->name,
                  ((const struct usage_summary *)right)->name);
}

static int most_time_first(const void *left, const void *right)
{
    const struct usage_summary *a = left, *b = right;

    return a->cpu_seconds != b->cpu_seconds ? COMPARE(b->cpu_seconds, a->cpu_seconds)
                                            : by_name(left, right);
}

// Joins the rows of one name, keeps the largest, and adds the rest. The list has room for that.
static void finish_table(struct list *table, double cpu_seconds, const struct sampling *sampling)
{
    struct usage_summary *rows = table->items;
    struct usage_summary rest = {REST_NAME, cpu_seconds, sampling->waiting_seconds};
    size_t count = 0;

    qsort(rows, table->count, sizeof *rows, by_name);
    for (size_t i = 0; i < table->count; i++) {
        if (count > 0 && by_name(&rows[count - 1], &rows[i]) == 0) {
            rows[count - 1].cpu_seconds += rows[i].cpu_seconds;
            rows[count - 1].cpu_waiting_seconds += rows[i].cpu_waiting_seconds;
        } else if (strcmp(rows[i].name, REST_NAME) != 0) {
            rows[count++] = rows[i];
        }
    }
    qsort(rows, count, sizeof *rows, most_time_first);
    table->count = MIN(count, JOB_ROWS);
    for (size_t i = 0; i < table->count; i++) {
        rows[i].cpu_seconds = to_4_places(rows[i].cpu_seconds);
        rows[i].cpu_waiting_seconds = to_4_places(rows[i].cpu_waiting_seconds);
        rest.cpu_seconds -= rows[i].cpu_seconds;
        rest.cpu_waiting_seconds -= rows[i].cpu_waiting_seconds;
    }
    // Below a hundredth of a second, it is only the rounding.
    rest.cpu_seconds = to_4_places(rest.cpu_seconds);
    rest.cpu_waiting_seconds =
        rest.cpu_waiting_seconds < 0.01 ? 0 : to_4_places(rest.cpu_waiting_seconds);
    if (rest.cpu_seconds >= 0.01 && sampling->count > 0)
        *LIST_ADD(table, struct usage_summary) = rest;
}

static int node_table(struct arena *arena, const struct node_summary *node, bool of_programs,
                      struct list *table)
{
    double scale = seconds_per_ms(node);
    size_t count = 0;

    for (size_t i = 0; i < node->report_count; i++)
        count += of_programs ? node->reports[i]->n_programs : node->reports[i]->n_libraries;
    if (list_reserve(arena, table, count + 1, sizeof(struct usage_summary)) < 0)
        return -1;
    for (size_t i = 0; scale > 0 && i < node->report_count; i++) {
        const Report *report = node->reports[i];
        for (size_t row = 0; row < (of_programs ? report->n_programs : report->n_libraries);
             row++) {
            const Usage *usage = (of_programs ? report->programs : report->libraries)[row];
            const char *name = utf8_repair(arena, usage->name);
            if (name)
                *LIST_ADD(table, struct usage_summary) = (struct usage_summary){
                    name, scale * (double)usage->ms, scale * (double)usage->waiting_ms};
        }
    }
    finish_table(table, node_total(node, METRIC_CPU), &node->sampling);
    return 0;
}

int summarize_programs(struct arena *arena, struct node_summary *node)
{
    return node_table(arena, node, true, &node->programs) |
           node_table(arena, node, false, &node->libraries);
}

static int job_table(struct arena *arena, const struct summary *summary, bool of_programs,
                     struct list *table)
{
    size_t count = 0;

    FOR_EACH_NODE (node, summary)
        count += (of_programs ? node->programs : node->libraries).count;
    if (list_reserve(arena, table, count + 1, sizeof(struct usage_summary)) < 0)
        return -1;
    FOR_EACH_NODE (node, summary) {
        const struct list *own = of_programs ? &node->programs : &node->libraries;
        for (size_t i = 0; i < own->count; i++)
            *LIST_ADD(table, struct usage_summary) = ((const struct usage_summary *)own->items)[i];
    }
    finish_table(table, values_shown(&summary->totals, METRIC_CPU), &summary->sampling);
    return 0;
}

int summarize_job_programs(struct arena *arena, const struct summary *summary,
                           struct list *programs, struct list *libraries)
{
    return job_table(arena, summary, true, programs) | job_table(arena, summary, false, libraries);
}

static const char *busiest_process(const Run *run)
{
    const Process *busiest = NULL;

    for (size_t i = 0; i < run->n_reports; i++) {
        const Report *report = run->reports[i];
        if (report->n_processes > 0 && (!busiest || report->processes[0]->cpu_ms > busiest->cpu_ms))
            busiest = report->processes[0];
    }
    return busiest && busiest->cpu_ms > 0 ? busiest->name : NULL;
}

const char *run_main_program(const Run *run)
{
    struct usage_summary sums[2 * JOB_ROWS];
    const struct usage_summary *most = NULL;
    size_t count = 0;

    for (size_t r = 0; r < run->n_reports; r++) {
        for (size_t i = 0; i < run->reports[r]->n_programs; i++) {
            const Usage *usage = run->reports[r]->programs[i];
            struct usage_summary *sum = sums;
            while (sum < sums + count && strcmp(sum->name, usage->name) != 0)
                sum++;
            if (sum == sums + LENGTH(sums) || strcmp(usage->name, REST_NAME) == 0)
                continue;
            if (sum == sums + count)
                sums[count++] = (struct usage_summary){.name = usage->name};
            sum->cpu_seconds += (double)usage->ms / 1000;
            most = !most || most_time_first(sum, most) < 0 ? sum : most;
        }
    }
    return most ? most->name : busiest_process(run);
}

double large_waiting_share(double waiting_seconds, double cpu_seconds)
{
    return waiting_seconds >= fmax(LARGE_SHARE * cpu_seconds, LARGE_SECONDS_MIN)
               ? waiting_seconds / cpu_seconds
               : NAN;
}

double summary_large_waiting(const struct summary *summary)
{
    return large_waiting_share(summary->sampling.waiting_seconds,
                               values_shown(&summary->totals, METRIC_CPU));
}

enum code_kind sampling_main_wait(const struct sampling *sampling)
{
    enum code_kind most = CODE_MPI;

    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++)
        if (code_is_waiting(kind) && sampling->kind_seconds[kind] > sampling->kind_seconds[most])
            most = kind;
    return most;
}

// With two more samples on each side, so that a share of 0 or 1 has an error too.
double share_error(double share, double samples)
{
    double middle = (fmin(share, 1) * samples + 2) / (samples + 4);

    return 2 * sqrt(middle * (1 - middle) / (samples + 4));
}

static double work_of(const struct rank_summary *rank)
{
    return rank->cpu_seconds - rank->cpu_waiting_seconds;
}

struct rank_spread summary_rank_spread(const struct summary *summary)
{
    struct rank_spread spread = {0};

    FOR_EACH_NODE (node, summary) {
        FOR_EACH_RANK (rank, node) {
            if (spread.count++ == 0)
                spread.least = spread.most = spread.busiest = spread.idlest = rank;
            if (rank->cpu_seconds < spread.idlest->cpu_seconds)
                spread.idlest = rank;
            spread.waiters += rank_waiting_share(rank) > 0.5;
            if (rank_waiting_share(rank) < rank_waiting_share(spread.least))
                spread.least = rank;
            if (rank_waiting_share(rank) > rank_waiting_share(spread.most))
                spread.most = rank;
            if (work_of(rank) > work_of(spread.busiest))
                spread.busiest = rank;
            spread.cpu_seconds += rank->cpu_seconds;
            spread.waiting_seconds += rank->cpu_waiting_seconds;
        }
    }
    return spread;
}
