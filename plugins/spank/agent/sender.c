// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/sender.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/wire/client.h"
#include "common/wire/spool.h"
#include "plugins/spank/ledger/file.h"
#include "plugins/spank/log.h"

#define OUTAGE_FILE LEDGER_DIR "/outage"
#define OUTAGE_MS (30 * SECOND_MS)
#define DISPATCH_MS (20 * SECOND_MS)

// An errand's data. The step is static in the plugin, so it outlasts any errand.
struct sending {
    const struct step *step;
    int64_t deadline;
    struct buffer request;
    struct arena arena;
    Reply *reply;
    struct failure failure;
};

bool sender_has_collector(const struct step *step)
{
    return *step->settings.collector.host;
}

bool sender_keeps_readings(const struct step *step)
{
    return sender_has_collector(step) || site_keeps_history(step->slurm_conf);
}

static bool is_in_outage(void)
{
    struct stat status;
    return stat(OUTAGE_FILE, &status) == 0 &&
           llabs(wall_ms() - status.st_mtime * SECOND_MS) < OUTAGE_MS;
}

static void note_outage(void)
{
    int fd = open(OUTAGE_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

// Read once for each slurmstepd. The lock is not held meanwhile, since a look-up may hang.
static int find_site(const char *slurm_conf, struct site *site, struct failure *failure)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct site known;
    static bool is_known;

    pthread_mutex_lock(&mutex);
    bool was_known = is_known;
    *site = known;
    pthread_mutex_unlock(&mutex);
    if (was_known)
        return 0;
    if (site_load(site, slurm_conf, failure) < 0)
        return -1;

    pthread_mutex_lock(&mutex);
    known = *site;
    is_known = true;
    pthread_mutex_unlock(&mutex);
    return 0;
}

static Reply *ask(struct sending *sending, const struct buffer *request, struct failure *failure)
{
    struct site site;
    const struct client client = {&sending->step->settings.collector, &site,
                                  .deadline = sending->deadline};

    if (find_site(sending->step->slurm_conf, &site, failure) < 0)
        return NULL;
    Reply *reply = client_ask(&client, &sending->arena, request, failure);
    if (reply)
        unlink(OUTAGE_FILE);
    return reply;
}

static void send_request(void *data)
{
    struct sending *sending = data;
    sending->reply = ask(sending, &sending->request, &sending->failure);
}

static int send_spooled(void *data, const struct buffer *requests, struct failure *failure)
{
    return ask(data, requests, failure) ? 0 : -1;
}

static void send_spool(void *data)
{
    const struct sending *sending = data;
    const struct spool spool = node_spool(geteuid());
    struct failure failure;

    if (spool_drain(&spool, send_spooled, data, sending->deadline, &failure) > 0)
        log_quietly(failure.text);
}

static void send_both(void *data)
{
    const struct sending *sending = data;
    send_request(data);
    if (sending->reply)
        send_spool(data);
}

static void discard(void *data)
{
    struct sending *sending = data;
    buffer_free(&sending->request);
    arena_free(&sending->arena);
    free(sending);
}

static struct timed_call *start(void (*work)(void *), const struct step *step,
                                const Request *request, int64_t deadline)
{
    struct sending *sending = malloc(sizeof *sending);
    if (!sending)
        return NULL;
    *sending = (struct sending){.step = step, .deadline = deadline};
    if (!request || buffer_append_message(&sending->request, &request->base) == 0)
        return timed_call_start(work, discard, sending);
    discard(sending);
    return NULL;
}

Reply *sender_ask(const struct step *step, const Request *request, int64_t deadline,
                  struct arena *arena, struct failure *failure)
{
    if (is_in_outage()) {
        failure_describe(failure, "the collector did not answer a moment ago");
        return NULL;
    }

    bool has_full_wait = ms_until(deadline) > SENDER_WAIT_MS / 2;
    struct timed_call *timed_call = start(send_request, step, request, deadline);
    struct sending *sending = timed_call_wait(timed_call, deadline);
    Reply *reply = sending ? sending->reply : NULL;

    if (reply)
        arena_adopt(arena, &sending->arena);
    else if (sending)
        *failure = sending->failure;
    else
        failure_describe(failure, "the collector or MUNGE did not answer in time");
    // A quick refusal costs the next step nothing.
    if (!reply && has_full_wait && ms_until(deadline) < SENDER_WAIT_MS / 2)
        note_outage();
    timed_call_release(timed_call);
    return reply;
}

void sender_flush(const struct step *step, int64_t deadline)
{
    struct timed_call *timed_call = start(send_spool, step, NULL, deadline);
    timed_call_wait(timed_call, deadline);
    timed_call_release(timed_call);
}

int sender_spool(const Request *request)
{
    const struct spool spool = node_spool(geteuid());
    struct failure failure;
    int status = spool_put(&spool, request, &failure);

    if (status < 0)
        failure_describe(&failure, "readings are lost: %s", failure.text);
    if (status != 0)
        log_quietly(failure.text);
    return MIN(status, 0);
}

struct timed_call *sender_dispatch(const struct step *step, const Request *request)
{
    return start(send_both, step, request, monotonic_ms() + DISPATCH_MS);
}

bool sender_is_back(struct timed_call *dispatched, const Reply **reply)
{
    const struct sending *sending = timed_call_wait(dispatched, 0);

    *reply = sending ? sending->reply : NULL;
    return sending != NULL;
}
