// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger's cores and GPUs.
#include "plugins/spank/ledger/ledger.h"

// Turns the time that a core's ticks were busy into that share of the time that has passed.
static uint64_t on_the_clock(struct ledger_core *core, uint64_t busy_ms, uint64_t all_ms,
                             int64_t passed_ms)
{
    int32_t ticked_ms = (int32_t)((uint32_t)all_ms - core->last_all_ms);

    core->last_all_ms = (uint32_t)all_ms;
    // The count of I/O wait can go back.
    return busy_ms == 0 ? 0
                        : busy_ms * (uint64_t)passed_ms / MAX((uint64_t)MAX(ticked_ms, 0), busy_ms);
}

void ledger_count_cores(struct ledger *ledger, const uint64_t *busy_ms, const uint64_t *all_ms,
                        int64_t now_ms)
{
    cell_t gained[LEDGER_CORES_MAX];

    if (ledger->cores_read_ms == 0)
        ledger->cores_first_ms = ledger->cores_read_ms = now_ms;
    if (now_ms < ledger->cores_read_ms)
        return;
    for (uint32_t i = 0; i < ledger->shape.cores; i++) {
        struct ledger_core *core = &ledger_cores(ledger)[i];
        uint64_t high = MAX(core->last_ms, busy_ms[i]);
        uint64_t gain = now_ms == ledger->cores_first_ms ? 0 : high - core->last_ms;
        if (all_ms)
            gain = on_the_clock(core, gain, all_ms[i], now_ms - ledger->cores_read_ms);
        core->last_ms = high;
        core->busy_ms += gain;
        gained[i] = cell_of(gain);
    }
    series_add(ledger_series(ledger, SERIES_CORES),
               &(struct series_change){ledger->cores_read_ms, now_ms, 0, ledger->shape.cores,
                                       gained, ++ledger->revision});
    ledger->cores_read_ms = now_ms;
}

struct ledger_gpu *ledger_hold_gpu(struct ledger *ledger, uint32_t index)
{
    for (uint32_t i = 0; i < ledger->gpu_count; i++)
        if (ledger->gpus[i].last.index == index)
            return &ledger->gpus[i];
    if (ledger->gpu_count == LEDGER_GPUS) {
        ledger_note_not_measured(ledger, REASON_MAIN, "GPUs beyond 16 on one node");
        return NULL;
    }
    ledger->revision++;
    ledger->gpus[ledger->gpu_count].last.index = index;
    return &ledger->gpus[ledger->gpu_count++];
}

// The device's own energy counter where it has one, and otherwise its power over the time.
static cell_t energy_since(const struct gpu_sample *last, const struct gpu_sample *sample,
                           int64_t ms)
{
    if (last->energy_mj != CELL_UNKNOWN && sample->energy_mj > last->energy_mj)
        return cell_of(sample->energy_mj - last->energy_mj);
    if (sample->power_mw == CELL_UNKNOWN)
        return CELL_UNKNOWN;
    return cell_of((sample->power_mw - 1) * (uint64_t)ms / 1000);
}

static void count_gpu(struct ledger *ledger, struct ledger_gpu *gpu, const cell_t *cells,
                      int64_t from_ms, int64_t to_ms)
{
    struct series *series = ledger_series(ledger, SERIES_GPUS);
    uint32_t first_column = (uint32_t)(gpu - ledger->gpus) * GPU_COLUMNS;

    series_add(series, &(struct series_change){from_ms, to_ms, first_column, GPU_COLUMNS, cells,
                                               ++ledger->revision});
    for (enum gpu_column column = 0; column < GPU_COLUMNS; column++)
        gpu->totals[column] =
            cell_join(series->shape.kinds[column], gpu->totals[column], cells[column]);
}

void ledger_watch_gpu(struct ledger *ledger, uint32_t index, int64_t since_ms)
{
    const cell_t idle[GPU_COLUMNS] = {[GPU_BUSY_MS] = cell_of(0)};
    struct ledger_gpu *gpu = ledger_hold_gpu(ledger, index);

    // No step held it until now, so it was idle, and its energy was not the job's doing.
    if (gpu && gpu->watchers++ == 0 && gpu->read_ms < since_ms) {
        count_gpu(ledger, gpu, idle, MAX(gpu->read_ms, ledger->start_ms), since_ms);
        gpu->last.energy_mj = CELL_UNKNOWN;
        gpu->read_ms = since_ms;
    }
}

void ledger_unwatch_gpu(struct ledger *ledger, uint32_t index)
{
    struct ledger_gpu *gpu = ledger_hold_gpu(ledger, index);
    if (gpu)
        gpu->watchers--;
}

void ledger_count_gpu(struct ledger *ledger, const struct gpu_sample *sample, int64_t now_ms)
{
    struct ledger_gpu *gpu = ledger_hold_gpu(ledger, sample->index);
    if (!gpu || now_ms < gpu->read_ms)
        return;

    int64_t from_ms = gpu->read_ms, ms = now_ms - from_ms;
    const cell_t cells[GPU_COLUMNS] = {
        [GPU_BUSY_MS] = cell_of((sample->percent * (uint64_t)ms + 50) / 100),
        [GPU_MEMORY] = sample->memory_used,
        [GPU_ENERGY_MJ] = energy_since(&gpu->last, sample, ms),
        [GPU_POWER_MW] = sample->power_mw,
    };
    count_gpu(ledger, gpu, cells, from_ms, now_ms);
    gpu->last = *sample;
    gpu->read_ms = now_ms;
    gpu->sampled_ms += ms;
}
