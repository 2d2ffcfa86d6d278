// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/gpu_meter.h"

#include <stdlib.h>
#include <string.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"

// How long a scan waits for a call. An answer that comes later is taken at the next tick.
#define ANSWER_WAIT_MS 300

// A call that has taken this long is given up. Starting the driver of a cold node takes seconds.
#define HUNG_MS MINUTE_MS

// At the end, a shorter stretch than this since the call began counts as measured.
#define LATE_MS (3 * SECOND_MS)

static const struct gpu_driver *const driver = &nvidia_driver;

struct call {
    struct gpu_grant grant;
    struct gpu_devices devices;
    bool opens, is_open;
    int count; // -1 on failure
    int64_t monotonic_ms;
    struct gpu_sample samples[LEDGER_GPUS];
    struct failure failure;
};

static void call_driver(void *data)
{
    struct call *call = data;

    call->is_open = !call->opens || driver->open(&call->grant, &call->devices, &call->failure) == 0;
    call->count = !call->is_open ? -1
                  : call->opens  ? 0
                  : driver->read(&call->devices, call->samples, &call->failure) < 0
                      ? -1
                      : call->devices.count;
    call->monotonic_ms = monotonic_ms();
}

static void close_driver(void *unused)
{
    (void)unused;
    driver->close();
}

static void note(const struct gpu_meter *meter, enum severity severity, const char *reason)
{
    if (ledger_take(meter->file)) {
        ledger_note_not_measured(meter->file->ledger, severity, reason);
        ledger_file_unlock(meter->file);
    }
}

static void give_up(struct gpu_meter *meter, const char *why)
{
    struct ledger *ledger = meter->file->ledger;
    struct failure reason;

    meter->has_failed = true;
    failure_describe(&reason, "GPUs, as %s", why);
    note(meter, REASON_MAIN, reason.text);
    if (!ledger_take(meter->file))
        return;
    for (uint32_t i = 0; i < meter->grant.count; i++) {
        struct ledger_gpu *gpu = ledger_hold_gpu(ledger, meter->grant.indexes[i]);
        if (gpu)
            gpu->incomplete = true;
    }
    ledger_file_unlock(meter->file);
}

enum turn { FIRST_SAMPLE = 1, LAST_SAMPLE = 2 };

static void count_latest(const struct gpu_meter *meter, int64_t monotonic, unsigned turn)
{
    struct ledger *ledger = meter->file->ledger;

    if (!ledger_take(meter->file))
        return;
    for (int i = 0; i < meter->latest_count; i++) {
        struct gpu_sample sample = meter->latest[i];
        if (turn & FIRST_SAMPLE)
            ledger_watch_gpu(ledger, sample.index, meter->start_ms);
        if (turn & LAST_SAMPLE) {
            sample.energy_mj = CELL_UNKNOWN; // it is a repeat, so its counter has no news
            ledger_unwatch_gpu(ledger, sample.index);
        }
        ledger_count_gpu(ledger, &sample, ledger_time(ledger, monotonic));
    }
    ledger_file_unlock(meter->file);
}

static void ask(struct gpu_meter *meter)
{
    struct call *call = calloc(1, sizeof *call);

    if (!call)
        return;
    call->grant = meter->grant;
    call->devices = meter->devices;
    call->opens = !meter->is_open;
    meter->called_ms = monotonic_ms();
    meter->timed_call = timed_call_start(call_driver, free, call);
}

static void take_answer(struct gpu_meter *meter, int64_t wait_ms)
{
    const struct call *call = timed_call_wait(meter->timed_call, monotonic_ms() + wait_ms);
    if (!call)
        return;

    meter->is_open = call->is_open;
    meter->devices = call->devices;
    if (call->count < 0) {
        give_up(meter, call->failure.text);
    } else if (call->count > 0) {
        unsigned turn = *meter->is_watching ? 0 : FIRST_SAMPLE;
        *meter->is_watching = true;
        meter->latest_count = call->count;
        memcpy(meter->latest, call->samples, sizeof meter->latest);
        count_latest(meter, call->monotonic_ms, turn);
    }
    timed_call_release(meter->timed_call);
    meter->timed_call = NULL;
}

void gpu_meter_start(struct gpu_meter *meter, const struct ledger_file *file,
                     const struct gpu_grant *grant, const char *refusal, bool *is_watching)
{
    *meter =
        (struct gpu_meter){file, *grant, .start_ms = ledger_time(file->ledger, monotonic_ms())};
    meter->is_watching = is_watching;
    if (ledger_take(file)) {
        for (uint32_t i = 0; i < grant->count; i++)
            ledger_hold_gpu(file->ledger, grant->indexes[i]);
        ledger_file_unlock(file);
    }
    if (refusal)
        give_up(meter, refusal);
    else
        ask(meter);
}

void gpu_meter_tick(struct gpu_meter *meter)
{
    if (!meter->file || meter->has_failed)
        return;
    take_answer(meter, 0);
    if (!meter->timed_call && !meter->has_failed) {
        ask(meter);
        take_answer(meter, ANSWER_WAIT_MS);
    } else if (meter->timed_call && monotonic_ms() > meter->called_ms + HUNG_MS) {
        give_up(meter, "their driver did not answer");
    }
}

void gpu_meter_finish(struct gpu_meter *meter)
{
    if (!meter->file)
        return;
    if (!meter->has_failed)
        take_answer(meter, ANSWER_WAIT_MS);
    // A step that is over before its first tick still gets a reading: the driver's lags a little.
    if (meter->latest_count == 0)
        gpu_meter_tick(meter);

    bool is_stuck = meter->timed_call && monotonic_ms() > meter->called_ms + LATE_MS;
    if (!meter->has_failed && is_stuck)
        give_up(meter, "their driver did not answer in time");
    else if (!meter->has_failed && meter->latest_count == 0)
        note(meter, REASON_DETAIL, "GPUs during steps that ended before their driver had started");
    else if (!meter->has_failed)
        count_latest(meter, monotonic_ms(), LAST_SAMPLE);
    gpu_meter_close(meter);
}

void gpu_meter_close(struct gpu_meter *meter)
{
    if (meter->is_open && !meter->timed_call)
        meter->timed_call = timed_call_start(close_driver, free, NULL);
    timed_call_release(meter->timed_call);
    *meter = (struct gpu_meter){0};
}
