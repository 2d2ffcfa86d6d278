// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/sender.h"

#include <stdlib.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "common/wire/client.h"
#include "common/wire/pace.h"
#include "plugins/spank/agent/ledger_copy.h"

#define OUTAGE_MS (30 * SECOND_MS)

static _Atomic int64_t outage_until_ms;

// A timed call's data.
struct sending {
    struct address collector;
    int64_t deadline;
    struct buffer requests;
    struct arena arena;
    Reply *reply;
    struct failure failure;
};

const char *missed_steps(const struct job_files *job)
{
    return job_files_have_mark(job, MARK_MISSED) ? "CPU and memory, as jobeff's agent on the node "
                                                   "did not take on a step; slurmd's log says why"
                                                 : NULL;
}

static void note_missed_steps(struct ledger *ledger, const char *reason)
{
    if (reason) {
        ledger->incomplete = UINT64_MAX;
        ledger_note_not_measured(ledger, REASON_MAIN, reason);
    }
}

Report *sender_report(struct arena *arena, const struct job_files *job, struct ledger_file *file)
{
    const char *missed = missed_steps(job);

    // Whoever keeps the lock is stuck, and the copy is checked.
    if (ledger_take(file) && ledger_is_valid(file->ledger, file->size)) {
        ledger_end_lost_steps(file);
        note_missed_steps(file->ledger, missed);
    }
    struct ledger *copy = ledger_copy(file->ledger, file->size);
    ledger_file_unlock(file);
    if (!copy)
        return NULL;
    note_missed_steps(copy, missed);
    Report *report = ledger_report(arena, copy, wall_ms(), monotonic_ms());
    free(copy);
    return report;
}

void sender_acknowledge(const struct ledger_file *file, uint64_t revision, const Reply *reply)
{
    if (ledger_take(file)) {
        file->ledger->acknowledged_revision = MAX(file->ledger->acknowledged_revision, revision);
        file->ledger->delivery_ms = MIN(reply->delivery_ms, DELIVERY_MAX_MS);
        ledger_file_unlock(file);
    }
}

bool sender_is_in_outage(void)
{
    return ms_until(outage_until_ms) > 0;
}

// What has worked is kept until it fails. The lock is not held over a look-up, which may hang.
static void send_requests(void *data)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct knowledge {
        bool has_worked;
        struct site site;
        struct route route;
    } kept;
    struct sending *sending = data;

    pthread_mutex_lock(&mutex);
    struct knowledge known = kept;
    pthread_mutex_unlock(&mutex);
    const struct client client = {&sending->collector, &known.site, sending->deadline,
                                  .route = &known.route};
    if (known.has_worked || site_load(&known.site, slurm_conf_path(), &sending->failure) == 0)
        sending->reply =
            client_ask(&client, &sending->arena, &sending->requests, &sending->failure);
    known.has_worked = sending->reply != NULL;
    known.route.size = known.has_worked ? known.route.size : 0;
    pthread_mutex_lock(&mutex);
    kept = known;
    pthread_mutex_unlock(&mutex);
}

static void discard(void *data)
{
    struct sending *sending = data;

    buffer_free(&sending->requests);
    arena_free(&sending->arena);
    free(sending);
}

static struct timed_call *start(const struct address *collector, const struct buffer *requests,
                                int64_t deadline)
{
    struct sending *sending = malloc(sizeof *sending);

    if (!sending)
        return NULL;
    *sending = (struct sending){*collector, .deadline = deadline};
    if (buffer_append(&sending->requests, requests->bytes, requests->size) == 0)
        return timed_call_start(send_requests, discard, sending);
    discard(sending);
    return NULL;
}

Reply *sender_ask(const struct address *collector, const struct buffer *requests, int64_t deadline,
                  struct arena *arena, struct failure *failure)
{
    int64_t start_ms = monotonic_ms();
    struct timed_call *call = start(collector, requests, deadline);
    struct sending *sending = timed_call_wait(call, deadline);
    Reply *reply = sending ? sending->reply : NULL;

    if (reply)
        arena_adopt(arena, &sending->arena);
    else if (sending)
        *failure = sending->failure;
    else
        failure_describe(
            failure, "the collector, or the daemon that signs messages, did not answer in time");
    // A quick refusal costs the next step nothing.
    if (reply || monotonic_ms() - start_ms > SENDER_WAIT_MS / 2)
        outage_until_ms = reply ? 0 : monotonic_ms() + OUTAGE_MS;
    timed_call_release(call);
    return reply;
}
