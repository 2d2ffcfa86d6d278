// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/epilog.h"

#include <stdlib.h>

#include "common/util/clock.h"
#include "common/util/random.h"
#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/agent/sender.h"
#include "plugins/spank/ledger/file.h"
#include "plugins/spank/log.h"

#define EPILOG_MS (SENDER_WAIT_MS + 3 * SECOND_MS) // leaves time to spool

static void deliver(const struct step *job, const Request *request, struct arena *arena)
{
    int64_t deadline = monotonic_ms() + SENDER_WAIT_MS;
    struct failure failure;

    if (sender_ask(job, request, deadline, arena, &failure)) {
        sender_flush(job, deadline);
        return;
    }
    failure_describe(&failure, "spooling the readings of job %u: %s", job->job_id, failure.text);
    log_quietly(failure.text);
    sender_spool(request);
}

static void send_closing(struct step *job, const struct ledger_key *key)
{
    Report closing = REPORT__INIT, *reports[2] = {&closing};
    Request request = REQUEST__INIT;
    struct arena arena = {0};
    const char *refusal = sampling_policy_refusal(job, getenv("SLURM_JOB_PARTITION"));
    struct ledger_file file;
    int status = 0;

    closing.id = random_id();
    closing.job_id = job->job_id;
    closing.uid = job->uid;
    closing.node = job->node;
    closing.start_ms = wall_ms();
    closing.gpus_held = job->gpus.indexes;
    closing.n_gpus_held = job->gpus.count;
    SET_FIELD(&closing, closing, true);
    SET_FIELD(&closing, watching_ms, ledger_dir_watching_ms(key->dir));
    request.reports = reports;
    request.n_reports = 1;

    if (refusal) {
        closing.not_sampled = arena_strdup(&arena, refusal);
        status = closing.not_sampled ? 0 : -1;
    } else if (ledger_file_open(&file, key) == 0) {
        // Whoever keeps it now is stuck, and changes nothing.
        ledger_file_lock_by(&file, monotonic_ms() + SECOND_MS);
        reports[request.n_reports++] =
            ledger_report(&arena, file.ledger, wall_ms(), monotonic_ms());
        status = reports[1] ? 0 : -1;
        ledger_file_close(&file);
    }
    if (status == 0)
        deliver(job, &request, &arena);
    arena_free(&arena);
}

static void close_job(void *data)
{
    struct step *job = data;
    const struct ledger_key key = {.dir = LEDGER_DIR, .node = job->node, .job_id = job->job_id};

    if (sender_keeps_readings(job))
        send_closing(job, &key);
    // Even if it could be neither sent nor spooled: a long outage must not fill /run.
    ledger_file_remove(&key);
}

static void keep(void *data)
{
    (void)data;
}

void epilog_run(struct step *job)
{
    struct timed_call *timed_call = timed_call_start(close_job, keep, job);
    timed_call_wait(timed_call, monotonic_ms() + EPILOG_MS);
    timed_call_release(timed_call);
}
