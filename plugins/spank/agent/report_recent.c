// SPDX-License-Identifier: GPL-2.0-or-later
// What a running job has done on the node in its last minutes.
#include "common/wire/pace.h"
#include "plugins/spank/agent/report.h"

// Returns whether all of them are known.
static bool add_gpus(const struct ledger *ledger, Recent *recent)
{
    double busy = 0;

    for (const struct ledger_gpu *gpu = ledger->gpus; gpu < ledger->gpus + ledger->gpu_count;
         gpu++) {
        const struct activity activity = ledger_gpu_activity(ledger, gpu);
        bool is_read = !gpu->hides_work && ledger->end_ms - activity.latest.ms <= GPU_HUNG_MS;
        double share = is_read ? activity_rate(&activity) : NAN;

        busy += share;
        if (isnan(share))
            continue;
        recent->busy_ms = MAX(recent->busy_ms, activity.busy_ms - ledger->start_ms);
        SET_FIELD(recent, gpu_idle_ms,
                  MAX(recent->gpu_idle_ms, activity.latest.ms - activity.busy_ms));
    }
    if (ledger->gpu_count > 0 && !isnan(busy))
        SET_FIELD(recent, gpus_busy, busy);
    return !isnan(busy);
}

int report_add_recent(struct arena *arena, const struct ledger *ledger, Report *report)
{
    // The ledger of the first release has no interval, and kept none of this. A lost step's
    // processes may work on unseen.
    if (ledger->interval_ms == 0 || ledger->steps_lost > 0 || ledger->has_batch_wait_status)
        return 0;
    Recent *recent = report->recent = arena_message(arena, &recent__descriptor);
    if (!recent)
        return -1;

    bool has_cpu =
        values_has(&ledger->totals, METRIC_CPU) && !(ledger->incomplete & METRIC_BIT(METRIC_CPU));
    double cores = has_cpu ? activity_rate(&ledger->cpu_activity) / 1000 : NAN;
    bool may_use_others = ledger->gpus_cut || (report->lacks_gpus && ledger->node_has_gpus);

    recent->busy_ms =
        MAX(ledger->cpu_activity.busy_ms, ledger->io_activity.busy_ms) - ledger->start_ms;
    recent->has_busy_ms = add_gpus(ledger, recent) && !may_use_others && !isnan(cores);
    if (ledger->job_nodes > 0)
        SET_FIELD(recent, job_nodes, ledger->job_nodes);
    if (ledger->launcher_ms > 0)
        SET_FIELD(recent, launcher_ms, ledger->launcher_ms - ledger->start_ms);
    if (ledger->steps_running == 0 && !ledger->has_extern_step)
        return 0;
    SET_FIELD(recent, period_ms, ledger->interval_ms + MAX(ledger->delivery_ms, DELIVERY_MIN_MS));
    if (!isnan(cores))
        SET_FIELD(recent, cpu_cores, cores);
    if (values_has(&ledger->latest, METRIC_MEMORY) &&
        !(ledger->incomplete & METRIC_BIT(METRIC_MEMORY)))
        SET_FIELD(recent, memory_bytes, ledger->latest.of[METRIC_MEMORY]);
    return 0;
}
