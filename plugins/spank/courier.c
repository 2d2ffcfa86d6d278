// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/courier.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/link/client.h"
#include "common/link/spool.h"
#include "plugins/spank/ledger_file.h"
#include "plugins/spank/log.h"

#define OUTAGE_FILE LEDGER_DIR "/outage"
#define OUTAGE_MS (30 * SECOND_MS)
#define DISPATCH_MS (20 * SECOND_MS)

// An errand's data. The step is static in the plugin, so it outlasts any errand.
struct parcel {
    const struct step *step;
    int64_t deadline;
    struct buffer request;
    struct arena arena;
    Reply *reply;
    struct failure failure;
};

bool courier_has_collector(const struct step *step)
{
    return *step->settings.collector.host;
}

bool courier_keeps_readings(const struct step *step)
{
    return courier_has_collector(step) || site_keeps_history(step->slurm_conf);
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

static Reply *ask(struct parcel *parcel, const struct buffer *request, struct failure *failure)
{
    struct site site;
    const struct client client = {&parcel->step->settings.collector, &site,
                                  .deadline = parcel->deadline};

    if (find_site(parcel->step->slurm_conf, &site, failure) < 0)
        return NULL;
    Reply *reply = client_ask(&client, &parcel->arena, request, failure);
    if (reply)
        unlink(OUTAGE_FILE);
    return reply;
}

static void send_request(void *data)
{
    struct parcel *parcel = data;
    parcel->reply = ask(parcel, &parcel->request, &parcel->failure);
}

static int send_spooled(void *data, const struct buffer *requests, struct failure *failure)
{
    return ask(data, requests, failure) ? 0 : -1;
}

static void send_spool(void *data)
{
    const struct parcel *parcel = data;
    const struct spool spool = node_spool(geteuid());
    struct failure failure;

    if (spool_drain(&spool, send_spooled, data, parcel->deadline, &failure) > 0)
        log_quietly(failure.text);
}

static void send_both(void *data)
{
    const struct parcel *parcel = data;
    send_request(data);
    if (parcel->reply)
        send_spool(data);
}

static void discard(void *data)
{
    struct parcel *parcel = data;
    buffer_free(&parcel->request);
    arena_free(&parcel->arena);
    free(parcel);
}

static struct errand *start(void (*work)(void *), const struct step *step, const Request *request,
                            int64_t deadline)
{
    struct parcel *parcel = malloc(sizeof *parcel);
    if (!parcel)
        return NULL;
    *parcel = (struct parcel){.step = step, .deadline = deadline};
    if (!request || buffer_append_message(&parcel->request, &request->base) == 0)
        return errand_start(work, discard, parcel);
    discard(parcel);
    return NULL;
}

Reply *courier_ask(const struct step *step, const Request *request, int64_t deadline,
                   struct arena *arena, struct failure *failure)
{
    if (is_in_outage()) {
        failure_describe(failure, "the collector did not answer a moment ago");
        return NULL;
    }

    bool has_full_wait = ms_until(deadline) > COURIER_WAIT_MS / 2;
    struct errand *errand = start(send_request, step, request, deadline);
    struct parcel *parcel = errand_wait(errand, deadline);
    Reply *reply = parcel ? parcel->reply : NULL;

    if (reply)
        arena_adopt(arena, &parcel->arena);
    else if (parcel)
        *failure = parcel->failure;
    else
        failure_describe(failure, "the collector or MUNGE did not answer in time");
    // A quick refusal costs the next step nothing.
    if (!reply && has_full_wait && ms_until(deadline) < COURIER_WAIT_MS / 2)
        note_outage();
    errand_release(errand);
    return reply;
}

void courier_flush(const struct step *step, int64_t deadline)
{
    struct errand *errand = start(send_spool, step, NULL, deadline);
    errand_wait(errand, deadline);
    errand_release(errand);
}

int courier_spool(const Request *request)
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

struct errand *courier_dispatch(const struct step *step, const Request *request)
{
    return start(send_both, step, request, monotonic_ms() + DISPATCH_MS);
}

bool courier_is_back(struct errand *dispatched, const Reply **reply)
{
    const struct parcel *parcel = errand_wait(dispatched, 0);

    *reply = parcel ? parcel->reply : NULL;
    return parcel != NULL;
}
