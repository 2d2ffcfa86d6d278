// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/program_watch.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/util/clock.h"
#include "common/util/thread.h"
#include "plugins/spank/programs/tracker.h"

// The clocks run on for this long after the last step, to spare the next one their start.
#define LINGER_MS (5 * MINUTE_MS)

// A script's name and a rank can be read only while the process lives. So for a while after a brief
// one has taken a sample, new processes are looked for this often.
#define HURRY_MS MINUTE_MS
#define HURRIED_GAP_MS 100

// The thread rests for this many times as long as it has worked, so that no job can make it take
// more than a tenth of a core. What overflows meanwhile is lost.
#define REST_FACTOR 9
#define REST_MAX_MS SECOND_MS

#define LOOKUP_WAIT_MS 250
#define LOOKUPS_AT_ONCE 1024

// `mutex` guards all of it.
struct program_watch {
    struct tracked_step step; // first, so that the tracker's steps are watches
    bool is_closed;
    struct lookup *lookups; // that a thread is at, or NULL; that thread then frees a closed watch
    size_t lookup_count;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t looked_up;
static struct events *events; // NULL while there is no thread
static struct tracker tracker;
static int64_t last_step_ms, wake_ms;

static void *look_up(void *data)
{
    struct program_watch *watch = data;

    for (struct lookup *each = watch->lookups; each < watch->lookups + watch->lookup_count;
         each++) {
        char folder[32];
        snprintf(folder, sizeof folder, "/proc/%d", each->pid);
        lookup_process(folder, each);
        pthread_mutex_lock(&mutex);
        tracker_answer(&tracker, each);
        pthread_mutex_unlock(&mutex);
        buffer_free(&each->code);
    }
    pthread_mutex_lock(&mutex);
    free(watch->lookups);
    watch->lookups = NULL;
    if (watch->is_closed)
        free(watch);
    pthread_cond_broadcast(&looked_up);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

// With the mutex held. A step has one such thread at most, so one that hangs costs only that step's
// names.
static void start_lookups(struct program_watch *watch)
{
    size_t most = MIN(watch->step.process_count, LOOKUPS_AT_ONCE);

    if (watch->lookups || most == 0 || !(watch->lookups = malloc(most * sizeof *watch->lookups)))
        return;
    watch->lookup_count = tracker_ask(&watch->step, watch->lookups, most);
    if (watch->lookup_count > 0 && thread_start(look_up, watch) == 0)
        return;
    for (size_t i = 0; i < watch->lookup_count; i++)
        tracker_answer(&tracker, &watch->lookups[i]);
    free(watch->lookups);
    watch->lookups = NULL;
}

static bool is_hurried(const struct tracked_step *step)
{
    return step->brief_process_ms > 0 && monotonic_ms() < step->brief_process_ms + HURRY_MS;
}

// With the mutex held. Returns when the thread is to look again at the latest.
static int64_t drain(void)
{
    int64_t due_ms = monotonic_ms() + LINGER_MS;
    struct tracked_step *step;

    events_drain(events, tracker_take, &tracker);
    LIST_FOREACH (step, &tracker.steps, link) {
        if (is_hurried(step)) {
            start_lookups((struct program_watch *)step);
            due_ms = monotonic_ms() + HURRIED_GAP_MS;
        }
    }
    return due_ms;
}

static int64_t own_cpu_us(void)
{
    struct timespec used = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static void *run(void *unused)
{
    int64_t rested_us = own_cpu_us();

    pthread_setname_np(pthread_self(), "programs");
    pthread_mutex_lock(&mutex);
    while (!LIST_EMPTY(&tracker.steps) || monotonic_ms() < last_step_ms + LINGER_MS) {
        int64_t due_ms = wake_ms = drain();
        pthread_mutex_unlock(&mutex);
        int64_t rest_ms = (own_cpu_us() - rested_us) * REST_FACTOR / 1000;
        if (rest_ms > 0) {
            pause_before(INT64_MAX, MIN(rest_ms, REST_MAX_MS));
            rested_us = own_cpu_us();
        }
        events_wait(events, due_ms);
        pthread_mutex_lock(&mutex);
    }
    events_close(events);
    events = NULL;
    pthread_mutex_unlock(&mutex);
    return unused;
}

// With the mutex held, for a step's own thread.
static void catch_up(void)
{
    if (drain() < wake_ms - HURRIED_GAP_MS)
        events_wake(events);
}

static void prepare(void)
{
    monotonic_cond_init(&looked_up);
}

// With the mutex held.
static int start(struct failure *failure)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare);
    if (events)
        return 0;
    if (!(events = events_open(failure)))
        return -1;
    if (thread_start(run, NULL) == 0)
        return 0;
    failure_describe(failure, "a thread could not be started: %m");
    events_close(events);
    events = NULL;
    return -1;
}

struct program_watch *program_watch_open(const struct pids *members, bool has_begun,
                                         struct failure *failure)
{
    struct program_watch *watch = calloc(1, sizeof *watch);

    pthread_mutex_lock(&mutex);
    if (watch ? start(failure) : FAIL(failure, "the node is out of memory")) {
        free(watch);
        watch = NULL;
    } else {
        catch_up();
        tracker_add_step(&tracker, &watch->step);
        tracker_set_members(&tracker, &watch->step, members->list, members->count);
        if (has_begun)
            start_lookups(watch);
    }
    pthread_mutex_unlock(&mutex);
    return watch;
}

void program_watch_read(struct program_watch *watch, const struct process *processes, size_t count)
{
    int64_t deadline = monotonic_ms() + LOOKUP_WAIT_MS;
    pid_t pids[MEMBERS_MAX];

    if (!watch)
        return;
    count = MIN(count, LENGTH(pids));
    for (size_t i = 0; processes && i < count; i++)
        pids[i] = processes[i].pid;
    pthread_mutex_lock(&mutex);
    bool is_stuck = watch->lookups != NULL;
    catch_up();
    if (processes) {
        tracker_set_members(&tracker, &watch->step, pids, count);
        start_lookups(watch);
    }
    while (watch->lookups && !is_stuck && cond_wait_until(&looked_up, &mutex, deadline))
        continue;
    pthread_mutex_unlock(&mutex);
}

void program_watch_count(struct program_watch *watch, struct ledger *ledger)
{
    if (!watch)
        return;
    pthread_mutex_lock(&mutex);
    tracker_count_living(&watch->step);
    program_counts_move(&ledger->programs, &watch->step.counts);
    pthread_mutex_unlock(&mutex);
    ledger->revision++;
}

void program_watch_close(struct program_watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&mutex);
    tracker_remove_step(&tracker, &watch->step);
    last_step_ms = monotonic_ms();
    watch->is_closed = true;
    if (!watch->lookups)
        free(watch);
    pthread_mutex_unlock(&mutex);
}
