// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "common/accounts.h"
#include "common/clock.h"
#include "common/errand.h"
#include "common/link/client.h"
#include "common/link/spool.h"
#include "plugins/jobcomp/collector/collector.h"

#define RESCAN_MS (5 * SECOND_MS) // retries after a failure, and stands in if inotify has run out
#define FORWARD_MS (10 * SECOND_MS)
#define CATCH_UP_MS 500

static struct {
    const struct collector *collector;
    char dir[PATH_MAX];
    int arrivals, doorbell;
    pthread_mutex_t mutex;
    pthread_cond_t pass_ended;
    uint64_t passes_begun, passes_ended;
} inbox = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static int forward(const Request *request, struct arena *arena, struct failure *failure)
{
    const struct client client = {&inbox.collector->settings.collector, &inbox.collector->site,
                                  monotonic_ms() + FORWARD_MS};
    struct buffer encoded = {0};
    int status = buffer_append_message(&encoded, &request->base) < 0 ? FAIL(failure, "%m") : 0;

    if (status == 0 && !client_ask(&client, arena, &encoded, failure))
        status = -1;
    buffer_free(&encoded);
    return status;
}

// Names are looked up here, where a slow directory holds up neither slurmctld nor the writer.
static void add_names(struct arena *arena, const Request *request)
{
    for (size_t i = 0; i < request->n_records; i++) {
        Record *record = request->records[i];
        record->user = user_name(arena, record->uid);
        record->group = group_name(arena, record->gid);
        if (record->has_canceller_uid)
            record->canceller = user_name(arena, record->canceller_uid);
    }
}

static int take(void *context, const struct buffer *requests, struct failure *failure)
{
    struct arena arena = {0};
    const Request *request =
        arena_unpack(&arena, &request__descriptor, requests->bytes, requests->size);
    int status = request ? 0 : FAIL(failure, "out of memory");

    (void)context;
    if (request) {
        add_names(&arena, request);
        status = inbox.collector->forwards
                     ? forward(request, &arena, failure)
                     : writer_deliver((struct delivery){.request = request}, failure);
    }
    arena_free(&arena);
    return status;
}

static void count_pass(uint64_t *counter)
{
    pthread_mutex_lock(&inbox.mutex);
    ++*counter;
    pthread_cond_broadcast(&inbox.pass_ended);
    pthread_mutex_unlock(&inbox.mutex);
}

static void await_news(void)
{
    struct pollfd news[] = {{inbox.arrivals, POLLIN, 0}, {inbox.doorbell, POLLIN, 0}};
    char events[4 * KIB];

    poll(news, LENGTH(news), RESCAN_MS);
    for (size_t i = 0; i < LENGTH(news); i++)
        while (news[i].revents && read(news[i].fd, events, sizeof events) > 0)
            continue;
}

static void *watch(void *unused)
{
    struct failure failure;

    for (;;) {
        count_pass(&inbox.passes_begun);
        if (spool_drain(inbox.dir, take, NULL, INT64_MAX, &failure) < 0)
            log_message("records wait in the spool: %s", failure.text);
        count_pass(&inbox.passes_ended);
        await_news();
    }
    return unused;
}

int inbox_start(const struct collector *collector, struct failure *failure)
{
    inbox.collector = collector;
    settings_beside_store(&collector->settings, CONTROLLER_SPOOL_NAME, inbox.dir);
    if (mkdir(inbox.dir, 0700) < 0 && errno != EEXIST)
        return FAIL(failure, "cannot make %s: %m", inbox.dir);

    monotonic_cond_init(&inbox.pass_ended);
    inbox.doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    inbox.arrivals = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    inotify_add_watch(inbox.arrivals, inbox.dir, IN_MOVED_TO);
    return thread_start(watch, NULL) < 0 ? FAIL(failure, "cannot start a thread: %m") : 0;
}

void inbox_forward_rest(const struct collector *collector, int64_t deadline)
{
    struct failure failure;

    inbox.collector = collector;
    settings_beside_store(&collector->settings, CONTROLLER_SPOOL_NAME, inbox.dir);
    while (spool_drain(inbox.dir, take, NULL, deadline, &failure) < 0 &&
           pause_before(deadline, RESCAN_MS))
        log_message("records wait to be handed over: %s", failure.text);
}

void inbox_catch_up(void)
{
    int64_t deadline = monotonic_ms() + CATCH_UP_MS;

    pthread_mutex_lock(&inbox.mutex);
    uint64_t next_pass = inbox.passes_begun + 1;
    eventfd_write(inbox.doorbell, 1);
    while (inbox.passes_ended < next_pass &&
           cond_wait_until(&inbox.pass_ended, &inbox.mutex, deadline))
        continue;
    pthread_mutex_unlock(&inbox.mutex);
}
