// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger's figures of the job as a whole.
#include "plugins/spank/ledger/ledger.h"

#include <stdio.h>
#include <string.h>

int64_t ledger_time(const struct ledger *ledger, int64_t monotonic_ms)
{
    return ledger->start_ms + monotonic_ms - ledger->start_monotonic_ms;
}

void ledger_count(struct ledger *ledger, const struct values *change, int64_t from_ms,
                  int64_t to_ms)
{
    struct series *series = ledger_series(ledger, SERIES_NODE);
    uint32_t columns = MIN(series->shape.columns, METRIC_COUNT);
    cell_t cells[METRIC_COUNT] = {CELL_UNKNOWN};

    FOR_EACH_METRIC (metric) {
        if (!values_has(change, metric) || !metrics[metric].series.name)
            continue;
        cells[metric] = cell_of(change->of[metric]);
        values_set(&ledger->latest, metric, change->of[metric]);
    }
    series_add(series,
               &(struct series_change){from_ms, to_ms, 0, columns, cells, ++ledger->revision});
    values_join(&ledger->totals, change);
    ledger->end_ms = MAX(ledger->end_ms, to_ms);
    if (values_has(change, METRIC_CPU))
        activity_count(&ledger->cpu_activity, change->of[METRIC_CPU], to_ms, IDLE_CORES * 1000);
    if (values_has(change, METRIC_READ))
        activity_count(&ledger->io_activity, change->of[METRIC_READ] + change->of[METRIC_WRITTEN],
                       to_ms, IDLE_BYTES_PER_SECOND / 1000);

    if (change->of[METRIC_OOM_KILLS] > 0) {
        ledger->first_oom_ms = ledger->first_oom_ms ? ledger->first_oom_ms : to_ms;
        ledger->last_oom_ms = to_ms;
    }
}

void ledger_count_job(struct ledger *ledger, enum controller controller, uint64_t inode,
                      struct values reading, const struct memory_reading *memory, int64_t now_ms)
{
    struct job_cgroup *cgroup = &ledger->cgroups[controller];

    // A step reads the job's cgroup before its tasks start. So whatever a cgroup that is new to
    // this ledger has counted so far is Slurm's own doing, or an earlier attempt's.
    if (cgroup->inode != inode) {
        // The reading also stands for the moment that it took to find the cgroup.
        *cgroup = (struct job_cgroup){inode, MAX(ledger->start_ms, now_ms - SECOND_MS), reading};
        if (memory)
            ledger->memory = (struct memory_watch){.previous = *memory};
    }

    struct values change = values_advance(&cgroup->last, &reading);
    if (memory) {
        double mean = ((double)ledger->memory.previous.need + (double)memory->need) / 2;
        double seconds = (double)MAX(now_ms - cgroup->read_ms, 0) / 1000;
        values_set(&change, METRIC_MEMORY_OVER_TIME,
                   (uint64_t)(mean * seconds / MEMORY_OVER_TIME_BYTE_SECONDS));
        memory_observe(&ledger->memory, memory, &change);
        ledger->longest_memory_gap_ms =
            MAX(ledger->longest_memory_gap_ms, now_ms - cgroup->read_ms);
    }
    FOR_EACH_METRIC (metric)
        if (ledger->is_secondary && metrics[metric].kind == COUNTER)
            change.of[metric] = 0;
    ledger_count(ledger, &change, cgroup->read_ms, now_ms);
    cgroup->read_ms = now_ms;
}

void ledger_set_suspended(struct ledger *ledger, bool suspended, int64_t since_ms)
{
    if (suspended == (ledger->suspended_since_ms != 0))
        return;
    if (!suspended) {
        ledger->suspended_ms += MAX(since_ms - ledger->suspended_since_ms, 0);
        // It did not choose to be idle.
        activity_restart(&ledger->cpu_activity, since_ms);
        for (uint32_t i = 0; i < ledger->gpu_count; i++)
            activity_restart(&ledger->gpus[i].activity, since_ms);
    }
    ledger->suspended_since_ms = suspended ? MAX(since_ms, ledger->start_ms) : 0;
    ledger->revision++;
}

void ledger_limit_metrics(struct ledger *ledger, uint32_t metric_count)
{
    if (metric_count < METRICS_MAX)
        ledger->incomplete |= UINT64_MAX << metric_count;
}

void ledger_mark_incomplete(struct ledger *ledger, uint64_t metric_bits, const char *reason)
{
    ledger->incomplete |= metric_bits;
    ledger_note_not_measured(ledger, REASON_DETAIL, reason);
}

void ledger_note_not_measured(struct ledger *ledger, enum severity severity, const char *text)
{
    for (struct reason *reason = ledger->not_measured;
         reason < ledger->not_measured + LEDGER_REASONS; reason++) {
        if (!reason->text[0]) {
            reason->severity = severity;
            snprintf(reason->text, sizeof reason->text, "%s", text);
            ledger->revision++;
        }
        if (strncmp(reason->text, text, sizeof reason->text - 1) == 0)
            return;
    }
}
