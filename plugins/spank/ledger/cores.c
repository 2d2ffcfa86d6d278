// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger's cores.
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
