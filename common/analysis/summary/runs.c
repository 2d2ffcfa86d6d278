// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/runs.h"

#include <stdlib.h>
#include <string.h>

#include "common/util/node_list.h"

// A step that was being launched as its job ended starts this much later at most.
#define LATE_START_MS (10 * SECOND_MS)

struct attempt {
    int64_t start_ms;
    int64_t end_ms;         // INT64_MAX until its record comes
    const Record *record;   // NULL if it has only reports so far
    struct node_list nodes; // sorted; empty if unknown
    bool started, requeued, has_batch_step;
    size_t record_count, report_count;
};

struct sorting {
    struct arena *arena;
    Record **records;
    Report **reports; // by time
    size_t record_count, report_count;
    size_t *record_attempts, *report_attempts; // indexes into attempts
    size_t *earlier_closing; // for each report: its node's closing before it, or NONE
    struct attempt *attempts;
    size_t attempt_count;
};

#define NONE SIZE_MAX

static int compare_reports(const void *left, const void *right)
{
    const Report *a = *(Report *const *)left, *b = *(Report *const *)right;
    if (a->start_ms != b->start_ms)
        return COMPARE(a->start_ms, b->start_ms);
    return a->closing != b->closing ? COMPARE(a->closing, b->closing) : COMPARE(a->id, b->id);
}

static int compare_by_node(const void *left, const void *right, void *reports)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = strcmp(((Report **)reports)[a]->node, ((Report **)reports)[b]->node);
    return order ? order : COMPARE(a, b);
}

static int link_closings(struct arena *arena, struct sorting *sorting)
{
    size_t *order = arena_array(arena, sorting->report_count, sizeof *order), closing = NONE;
    if (!order)
        return -1;
    for (size_t i = 0; i < sorting->report_count; i++)
        order[i] = i;
    qsort_r(order, sorting->report_count, sizeof *order, compare_by_node, sorting->reports);
    for (size_t i = 0; i < sorting->report_count; i++) {
        const Report *report = sorting->reports[order[i]];
        if (closing != NONE && strcmp(sorting->reports[closing]->node, report->node) != 0)
            closing = NONE;
        sorting->earlier_closing[order[i]] = closing;
        if (report->closing)
            closing = order[i];
    }
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Of the allocations of a run that was resized, the largest counts.
static void learn_nodes(const struct sorting *sorting, struct attempt *attempt,
                        const Record *record)
{
    struct node_list nodes;

    if (record->node_list && node_list_expand(sorting->arena, record->node_list, &nodes) == 0 &&
        nodes.count > attempt->nodes.count) {
        qsort(nodes.names, nodes.count, sizeof *nodes.names, compare_names);
        attempt->nodes = nodes;
    }
}

static bool may_hold(const struct attempt *attempt, const char *node)
{
    return !node || attempt->nodes.count == 0 ||
           bsearch(&node, attempt->nodes.names, attempt->nodes.count, sizeof node, compare_names);
}

static size_t place_record(struct sorting *sorting, const Record *record)
{
    size_t index = 0;
    while (index < sorting->attempt_count &&
           (sorting->attempts[index].record->submit_time != record->submit_time ||
            sorting->attempts[index].record->restart_count != record->restart_count))
        index++;

    struct attempt *attempt = &sorting->attempts[index];
    if (index == sorting->attempt_count) {
        sorting->attempt_count++;
        *attempt = (struct attempt){
            .start_ms = record_start_ms(record),
            .end_ms = INT64_MAX,
            .record = record,
            .started = record->has_start_time,
        };
    }
    learn_nodes(sorting, attempt, record);
    if (!record->resizing) {
        attempt->end_ms = (record->end_time + 1) * SECOND_MS;
        attempt->requeued = record->requeued;
    }
    return index;
}

// Whether the report must belong to a later attempt: this one already has the node's closing, or
// another batch step.
static bool is_of_later_attempt(const struct sorting *sorting, size_t attempt, size_t report)
{
    size_t closing = sorting->earlier_closing[report];
    if (closing != NONE && sorting->report_attempts[closing] == attempt)
        return true;
    return sorting->reports[report]->has_batch_step && sorting->attempts[attempt].has_batch_step;
}

// The run that started last among those that had started by then, and held the node if one is
// given.
static size_t latest_attempt(const struct sorting *sorting, int64_t by_ms, const char *node)
{
    size_t latest = NONE;

    for (size_t i = 0; i < sorting->attempt_count; i++) {
        const struct attempt *attempt = &sorting->attempts[i];
        if (attempt->started && attempt->start_ms <= by_ms && may_hold(attempt, node) &&
            (latest == NONE || attempt->start_ms >= sorting->attempts[latest].start_ms))
            latest = i;
    }
    return latest;
}

// How long after a run's end the report can have begun, if it is that run's.
static int64_t grace_ms(const struct attempt *attempt, const Report *report, bool has_later_run)
{
    if (report->closing)
        return has_later_run ? MINUTE_MS : INT64_MAX;
    return has_later_run || (attempt->requeued && report->has_batch_step) ? 0 : LATE_START_MS;
}

static size_t place_report(struct sorting *sorting, size_t index)
{
    const Report *report = sorting->reports[index];
    // A node that was down runs its epilog when it returns, perhaps during a later attempt.
    const char *node = report->closing ? report->node : NULL;
    size_t newest = latest_attempt(sorting, report->start_ms + CLOCK_SLACK_MS, node);
    // Clocks differ, so near the start of a run the previous run is tried first.
    const int64_t clock_errors[] = {-CLOCK_SLACK_MS, 0, CLOCK_SLACK_MS};

    for (size_t i = 0; i < LENGTH(clock_errors); i++) {
        size_t candidate = latest_attempt(sorting, report->start_ms + clock_errors[i], node);
        if (candidate == NONE || is_of_later_attempt(sorting, candidate, index))
            continue;
        const struct attempt *attempt = &sorting->attempts[candidate];
        bool has_later_run = candidate != newest;
        bool is_in_time =
            report->start_ms <= attempt->end_ms ||
            report->start_ms - attempt->end_ms <= grace_ms(attempt, report, has_later_run);
        if (is_in_time && (attempt->record || !has_later_run))
            return candidate;
    }
    // An epilog can run twice, so a closing alone starts no new run.
    if (report->closing && newest != NONE)
        return newest;
    sorting->attempts[sorting->attempt_count] =
        (struct attempt){.start_ms = report->start_ms, .end_ms = INT64_MAX, .started = true};
    return sorting->attempt_count++;
}

static int64_t start_of(const Run *run)
{
    if (run->n_records == 0)
        return run->reports[0]->start_ms;
    const Record *record = run->records[0];
    return record_start_ms(record);
}

static int compare_runs(const void *left, const void *right)
{
    return COMPARE(start_of(left), start_of(right));
}

static int collect(struct arena *arena, const struct sorting *sorting, struct runs *runs)
{
    runs->count = sorting->attempt_count;
    if (!(runs->list = arena_array(arena, runs->count, sizeof(Run))))
        return -1;
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = &runs->list[i];
        run__init(run);
        run->records = arena_array(arena, sorting->attempts[i].record_count, sizeof(void *));
        run->reports = arena_array(arena, sorting->attempts[i].report_count, sizeof(void *));
        if (!run->records || !run->reports)
            return -1;
    }
    for (size_t i = 0; i < sorting->record_count; i++) {
        Run *run = &runs->list[sorting->record_attempts[i]];
        run->records[run->n_records++] = sorting->records[i];
    }
    for (size_t i = 0; i < sorting->report_count; i++) {
        Run *run = &runs->list[sorting->report_attempts[i]];
        run->reports[run->n_reports++] = sorting->reports[i];
    }
    qsort(runs->list, runs->count, sizeof(Run), compare_runs);
    return 0;
}

int runs_assign(struct arena *arena, const Run *messages, struct runs *runs)
{
    struct sorting sorting = {
        .arena = arena,
        .records = messages->records,
        .record_count = messages->n_records,
        .report_count = messages->n_reports,
        .reports = arena_array(arena, messages->n_reports, sizeof(void *)),
        .record_attempts = arena_array(arena, messages->n_records, sizeof(size_t)),
        .report_attempts = arena_array(arena, messages->n_reports, sizeof(size_t)),
        .earlier_closing = arena_array(arena, messages->n_reports, sizeof(size_t)),
        .attempts =
            arena_array(arena, messages->n_records + messages->n_reports, sizeof(struct attempt)),
    };
    if (!sorting.reports || !sorting.record_attempts || !sorting.report_attempts ||
        !sorting.earlier_closing || !sorting.attempts)
        return -1;

    for (size_t i = 0; i < messages->n_reports; i++)
        sorting.reports[i] = messages->reports[i];
    qsort(sorting.reports, messages->n_reports, sizeof(void *), compare_reports);
    if (link_closings(arena, &sorting) < 0)
        return -1;

    for (size_t i = 0; i < messages->n_records; i++) {
        sorting.record_attempts[i] = place_record(&sorting, messages->records[i]);
        sorting.attempts[sorting.record_attempts[i]].record_count++;
    }
    for (size_t i = 0; i < messages->n_reports; i++) {
        sorting.report_attempts[i] = place_report(&sorting, i);
        struct attempt *attempt = &sorting.attempts[sorting.report_attempts[i]];
        attempt->has_batch_step |= sorting.reports[i]->has_batch_step;
        attempt->report_count++;
        if (!attempt->record && sorting.reports[i]->has_batch_step &&
            sorting.reports[i]->environment_record)
            learn_nodes(&sorting, attempt, sorting.reports[i]->environment_record);
    }
    return collect(arena, &sorting, runs);
}
