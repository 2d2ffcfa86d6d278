// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger's GPUs. Each moment since its start is idle, read or missed for each of them.
#include <string.h>

#include "plugins/spank/ledger/ledger.h"

struct gpu_sample gpu_sample_unknown(void)
{
    struct gpu_sample sample = {.busy = NAN};

    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
        sample.efforts[effort] = NAN;
    return sample;
}

static void count(struct ledger *ledger, struct ledger_gpu *gpu, const cell_t cells[GPU_COLUMNS],
                  int64_t from_ms, int64_t to_ms)
{
    struct series *series = ledger_series(ledger, SERIES_GPUS);
    uint32_t slot = (uint32_t)(gpu - ledger->gpus), columns = ledger->shape.gpu_columns;

    ledger->revision++;
    if (slot < ledger->shape.gpus)
        series_add(series,
                   &(struct series_change){from_ms, to_ms, slot * columns,
                                           MIN(columns, GPU_COLUMNS), cells, ledger->revision});
    for (enum gpu_column column = 0; column < GPU_COLUMNS; column++)
        gpu->totals[column] =
            cell_join(series->shape.kinds[column], gpu->totals[column], cells[column]);
}

// Its energy in that time was not the job's doing.
static void count_idle(struct ledger *ledger, struct ledger_gpu *gpu, int64_t until_ms)
{
    if (until_ms <= gpu->read_ms)
        return;
    const cell_t cells[GPU_COLUMNS] = {
        [GPU_BUSY_MS] = cell_of(0), [GPU_KNOWN_MS] = cell_of((uint64_t)(until_ms - gpu->read_ms))};
    count(ledger, gpu, cells, gpu->read_ms, until_ms);
    activity_count(&gpu->activity, 0, until_ms, GPU_WORK_SHARE);
    gpu->energy_mj = CELL_UNKNOWN;
    gpu->read_ms = until_ms;
}

struct ledger_gpu *ledger_hold_gpu(struct ledger *ledger, uint32_t index, int64_t idle_until_ms)
{
    for (uint32_t i = 0; i < ledger->gpu_count; i++)
        if (ledger->gpus[i].index == index)
            return &ledger->gpus[i];
    ledger->revision++;
    if (ledger->gpu_count == LEDGER_GPUS) {
        ledger->gpus_cut = true;
        return NULL;
    }
    struct ledger_gpu *gpu = &ledger->gpus[ledger->gpu_count++];
    gpu->index = index;
    gpu->read_ms = ledger->start_ms;
    activity_restart(&gpu->activity, ledger->start_ms);
    count_idle(ledger, gpu, idle_until_ms);
    return gpu;
}

void ledger_watch_gpus(struct ledger *ledger, int64_t since_ms)
{
    for (uint32_t i = 0; !ledger->watches_gpus && i < ledger->gpu_count; i++)
        count_idle(ledger, &ledger->gpus[i], since_ms);
    ledger->watches_gpus = true;
}

struct activity ledger_gpu_activity(const struct ledger *ledger, const struct ledger_gpu *gpu)
{
    struct activity activity = gpu->activity;

    if (!ledger->watches_gpus)
        activity_count(&activity, 0, ledger->end_ms, GPU_WORK_SHARE);
    return activity;
}

void ledger_miss_gpus(struct ledger *ledger, int64_t now_ms)
{
    const struct gpu_sample nothing = gpu_sample_unknown();

    for (uint32_t i = 0; i < ledger->gpu_count; i++)
        ledger_count_gpu(ledger, &ledger->gpus[i], &nothing, now_ms);
}

void ledger_unwatch_gpus(struct ledger *ledger, int64_t now_ms)
{
    ledger_miss_gpus(ledger, now_ms);
    ledger->watches_gpus = false;
}

// The device's own energy counter where it has one, and otherwise its power over the time.
static cell_t energy_since(const struct ledger_gpu *gpu, const struct gpu_sample *sample,
                           int64_t ms)
{
    if (gpu->energy_mj != CELL_UNKNOWN && sample->energy_mj >= gpu->energy_mj)
        return cell_of(sample->energy_mj - gpu->energy_mj);
    if (sample->power_mw == CELL_UNKNOWN)
        return CELL_UNKNOWN;
    return cell_of((sample->power_mw - 1) * (uint64_t)ms / 1000);
}

static cell_t share_of(double share, int64_t ms)
{
    return isnan(share) || ms == 0 ? CELL_UNKNOWN : cell_of((uint64_t)llround(share * (double)ms));
}

// The driver's clock and the ledger's are read a moment apart.
static int64_t covered_ms(int64_t claimed_ms, int64_t passed_ms)
{
    return claimed_ms > 0 && claimed_ms + 100 >= passed_ms ? passed_ms : claimed_ms;
}

void ledger_count_gpu(struct ledger *ledger, struct ledger_gpu *gpu,
                      const struct gpu_sample *sample, int64_t now_ms)
{
    int64_t ms = now_ms - gpu->read_ms;

    if (!ledger->watches_gpus || ms < 0)
        return;
    int64_t known_ms = isnan(sample->busy) ? 0 : covered_ms(sample->busy_ms, ms);
    int64_t effort_ms = covered_ms(sample->effort_ms, ms);
    cell_t levels[GPU_COLUMNS] = {[GPU_MEMORY] = sample->memory_used,
                                  [GPU_ENERGY_MJ] = energy_since(gpu, sample, ms),
                                  [GPU_POWER_MW] = sample->power_mw};
    const cell_t busy[GPU_COLUMNS] = {
        [GPU_BUSY_MS] = share_of(sample->busy, known_ms), [GPU_KNOWN_MS] = share_of(1, known_ms)};

    if (levels[GPU_ENERGY_MJ] != CELL_UNKNOWN)
        levels[GPU_ENERGY_KNOWN_MS] = cell_of((uint64_t)ms);
    levels[GPU_EFFORT_KNOWN_MS] = share_of(1, effort_ms);
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
        levels[GPU_EFFORT_MS + effort] = share_of(sample->efforts[effort], effort_ms);
    count(ledger, gpu, levels, gpu->read_ms, now_ms);
    count(ledger, gpu, busy, now_ms - known_ms, now_ms);
    if (known_ms < ms)
        activity_restart(&gpu->activity, now_ms - known_ms);
    if (known_ms > 0)
        activity_count(&gpu->activity, busy[GPU_BUSY_MS] - 1, now_ms, GPU_WORK_SHARE);
    gpu->read_ms = now_ms;
    gpu->sampled_ms += ms;
    gpu->missed_ms += ms - known_ms;
    gpu->spot_ms += known_ms - MIN(covered_ms(sample->exact_ms, ms), known_ms);
    gpu->hides_work |= sample->hides_work;
    gpu->memory_used = sample->memory_used;
    gpu->energy_mj = sample->energy_mj;
    gpu->memory_total = MAX(gpu->memory_total, sample->memory_total);
    if (*sample->uuid || *sample->model) {
        memcpy(gpu->uuid, sample->uuid, sizeof gpu->uuid);
        memcpy(gpu->model, sample->model, sizeof gpu->model);
    }
}
