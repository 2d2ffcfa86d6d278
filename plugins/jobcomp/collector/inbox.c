// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "common/wire/client.h"
#include "common/wire/spool_reader.h"
#include "plugins/jobcomp/collector/collector.h"

#define RESCAN_MS (5 * SECOND_MS) // for retries, and for what inotify does not tell
#define FORWARD_MS (10 * SECOND_MS)
#define CATCH_UP_MS 500

static struct {
    const struct collector *collector;
    struct spool spool;
    int arrivals, wake_fd;
    pthread_mutex_t mutex;
    pthread_cond_t pass_ended;
    uint64_t passes_begun, passes_ended;
} inbox = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static int take(void *context, const struct buffer *requests, struct failure *failure)
{
    struct client client = {&inbox.collector->settings.collector, &inbox.collector->site,
                            .deadline = monotonic_ms() + FORWARD_MS};
    struct arena arena = {0};

    (void)context;
    if (inbox.collector->forwards)
        return client_deliver(&client, requests, failure);
    const Request *request =
        arena_unpack(&arena, &request__descriptor, requests->bytes, requests->size);
    int status = request ? writer_deliver((struct delivery){.request = request}, failure)
                         : FAIL(failure, "out of memory");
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

static void await_records(void)
{
    struct pollfd sources[] = {{inbox.arrivals, POLLIN, 0}, {inbox.wake_fd, POLLIN, 0}};
    char events[4 * KIB];

    poll(sources, LENGTH(sources), RESCAN_MS);
    for (size_t i = 0; i < LENGTH(sources); i++)
        while (sources[i].revents && read(sources[i].fd, events, sizeof events) > 0)
            continue;
}

static void *watch(void *unused)
{
    struct failure failure;

    for (;;) {
        count_pass(&inbox.passes_begun);
        int status = spool_drain(&inbox.spool, take, NULL, INT64_MAX, &failure);
        if (status != 0)
            log_message(status < 0 ? "records wait in the spool: %s" : "warning: %s", failure.text);
        count_pass(&inbox.passes_ended);
        await_records();
    }
    return unused;
}

int inbox_start(const struct collector *collector, struct failure *failure)
{
    inbox.collector = collector;
    inbox.spool = controller_spool(geteuid());

    monotonic_cond_init(&inbox.pass_ended);
    inbox.wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    inbox.arrivals = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    mkdir(inbox.spool.dirs[ON_DISK], 0700);
    inotify_add_watch(inbox.arrivals, inbox.spool.dirs[ON_DISK], IN_MOVED_TO);
    return thread_start(watch, NULL) < 0 ? FAIL(failure, "cannot start a thread: %m") : 0;
}

void inbox_forward_rest(const struct collector *collector, int64_t deadline)
{
    struct failure failure;

    inbox.collector = collector;
    inbox.spool = controller_spool(geteuid());
    while (spool_drain(&inbox.spool, take, NULL, deadline, &failure) < 0 &&
           pause_before(deadline, RESCAN_MS))
        log_message("records wait to be handed over: %s", failure.text);
}

void inbox_catch_up(void)
{
    int64_t deadline = monotonic_ms() + CATCH_UP_MS;

    pthread_mutex_lock(&inbox.mutex);
    uint64_t next_pass = inbox.passes_begun + 1;
    eventfd_write(inbox.wake_fd, 1);
    while (inbox.passes_ended < next_pass &&
           cond_wait_until(&inbox.pass_ended, &inbox.mutex, deadline))
        continue;
    pthread_mutex_unlock(&inbox.mutex);
}
