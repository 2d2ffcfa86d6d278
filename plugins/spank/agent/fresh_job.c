// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/fresh_job.h"

#include <glob.h>
#include <stdlib.h>

#include "common/util/clock.h"
#include "plugins/spank/agent/callable.h"
#include "plugins/spank/agent/ledger_copy.h"
#include "plugins/spank/agent/node_settings.h"
#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/agent/sender.h"

#define READING_WAIT_MS (2 * SECOND_MS)
#define READING_POLL_MS 10

// A host with several slurmds has a ledger for each. The others reach the collector as usual.
static int open_ledger(struct ledger_file *file, uint32_t job_id, uint32_t uid)
{
    const struct path pattern =
        ledger_path(&(struct job_files){RUN_DIR, "*", job_id}, LEDGER_LAYOUT);
    glob_t paths = {0};

    *file = (struct ledger_file){.fd = -1};
    glob(pattern.text, 0, NULL, &paths);
    for (size_t i = 0; !file->ledger && i < paths.gl_pathc; i++)
        if (ledger_open(file, paths.gl_pathv[i]) == 0 &&
            (file->ledger->job_id != job_id || file->ledger->uid != uid))
            ledger_file_close(file);
    globfree(&paths);
    return file->ledger ? 0 : -1;
}

bool fresh_job_exists(uint32_t job_id, uint32_t uid)
{
    struct ledger_file file;
    bool exists = open_ledger(&file, job_id, uid) == 0;

    ledger_file_close(&file);
    return exists;
}

static bool is_read_since(const struct ledger_file *file, int64_t since_ms, int64_t deadline)
{
    const struct ledger *ledger = file->ledger;
    bool is_read = true;

    if (!ledger_file_lock(file, deadline))
        return false;
    for (uint32_t i = 0; i < MIN(ledger->step_count, LEDGER_STEPS); i++)
        is_read &= ledger->steps[i].ended || ledger->steps[i].read_ms >= since_ms;
    ledger_file_unlock(file);
    return is_read;
}

// Calls again and again, as a step may be on its way from an agent that has just been replaced.
static void take_readings(const struct ledger_file *file)
{
    const struct ledger *ledger = file->ledger;
    int64_t now_ms = monotonic_ms(), deadline = now_ms + READING_WAIT_MS, call_ms = now_ms;

    do {
        if (ms_until(call_ms) == 0) {
            callable_call_job(ledger->job_id, ledger->uid);
            call_ms += SECOND_MS;
        }
    } while (pause_before(deadline, READING_POLL_MS) &&
             !is_read_since(file, ledger_time(ledger, now_ms), deadline));
}

static bool deliver(const struct ledger_file *file, Report *report, struct arena *arena)
{
    const Request *request = request_of_reports(arena, &report, 1);
    struct settings settings;
    struct buffer encoded = {0};
    struct failure failure; // the outbox logs it, when it fails too
    const Reply *reply = NULL;

    node_settings_load(&settings);
    if (request && *settings.collector.host && !sender_is_in_outage() &&
        sampling_policy_wants(&settings, file->ledger) &&
        buffer_append_message(&encoded, &request->base) == 0)
        reply = sender_ask(&settings.collector, &encoded, monotonic_ms() + SENDER_WAIT_MS, arena,
                           &failure);
    if (reply)
        sender_acknowledge(file, report->revision, reply);
    buffer_free(&encoded);
    return reply != NULL;
}

// Also with the part of the series that the collector already has.
static Report *whole_report(const struct ledger_file *file, struct arena *arena)
{
    ledger_take(file);
    struct ledger *copy = ledger_copy(file->ledger, file->size);
    ledger_file_unlock(file);
    if (!copy)
        return NULL;
    copy->acknowledged_revision = 0;
    Report *report = ledger_report(arena, copy, wall_ms(), monotonic_ms());
    free(copy);
    return report;
}

int fresh_job_answer(uint32_t job_id, uint32_t uid, struct buffer *answer)
{
    struct user_answer head = {0};
    struct arena arena = {0};
    struct ledger_file file;
    Report *whole = NULL;
    Run run = RUN__INIT;

    if (open_ledger(&file, job_id, uid) == 0) {
        take_readings(&file);
        Report *news =
            sender_report(&arena, &(struct job_files){RUN_DIR, file.ledger->node, job_id}, &file);
        whole = whole_report(&file, &arena);
        head.is_delivered = news && deliver(&file, news, &arena);
    }
    ledger_file_close(&file);
    run.reports = &whole;
    run.n_reports = whole != NULL;
    head.size = (uint32_t)run__get_packed_size(&run);
    int status = buffer_append(answer, &head, sizeof head) < 0
                     ? -1
                     : buffer_append_message(answer, &run.base);
    arena_free(&arena);
    return status;
}
