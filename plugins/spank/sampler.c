// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sampler.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "common/util/clock.h"
#include "plugins/spank/log.h"
#include "plugins/spank/reporter.h"

// Only a stuck thread takes this long: it waits SENDER_WAIT_MS at most for the collector.
#define HOOK_WAIT_MS (5 * SECOND_MS)

// cgroup v1 does not signal a freeze, so there it is looked for this often.
#define FREEZER_POLL_MS SECOND_MS

enum stage { STAGE_FORKING, STAGE_RUNNING, STAGE_TASKS_ENDED, STAGE_EXITING };

struct sampler {
    struct step *step;
    struct meter meter;
    struct reporter reporter;

    int doorbell; // rung when `wanted` changes

    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t progressed;
    enum stage wanted, reached;
    uint32_t tasks_forked, tasks_ended;
    int wait_status;
    struct task_meter tasks[];
};

// Tells the hooks that the work of this stage is done. Returns the stage that they want.
static enum stage reach(struct sampler *sampler, enum stage stage)
{
    pthread_mutex_lock(&sampler->mutex);
    sampler->reached = stage;
    pthread_cond_broadcast(&sampler->progressed);
    enum stage wanted = sampler->wanted;
    pthread_mutex_unlock(&sampler->mutex);
    return wanted;
}

// Until the doorbell, a change of `watched` (which may be -1), or the deadline. Returns whether
// that has changed.
static bool sleep_until(const struct sampler *sampler, int watched, int64_t deadline)
{
    struct pollfd events[] = {{sampler->doorbell, POLLIN, 0}, {watched, POLLPRI, 0}};
    eventfd_t rings;

    if (poll(events, LENGTH(events), ms_until(deadline)) > 0 && events[0].revents)
        eventfd_read(sampler->doorbell, &rings);
    return events[1].revents != 0;
}

static void rest_at(struct sampler *sampler, enum stage stage)
{
    while (reach(sampler, stage) == stage)
        sleep_until(sampler, -1, INT64_MAX);
}

static enum stage tick_while_running(struct sampler *sampler)
{
    struct meter *meter = &sampler->meter;
    int64_t tick_ms = meter_next_tick(meter);
    bool may_have_frozen = true;
    enum stage stage;

    while ((stage = reach(sampler, STAGE_RUNNING)) == STAGE_RUNNING) {
        if (may_have_frozen || !meter->tree.is_v2)
            meter_check_freezer(meter);
        if (ms_until(tick_ms) == 0) {
            meter_read(meter, AT_TICK);
            tick_ms = meter_next_tick(meter);
        }
        int64_t delivery_ms = reporter_keep_up(&sampler->reporter),
                wake_ms = MIN(tick_ms, delivery_ms);
        if (meter->freezer_fd >= 0 && !meter->tree.is_v2)
            wake_ms = MIN(wake_ms, monotonic_ms() + FREEZER_POLL_MS);
        may_have_frozen = sleep_until(sampler, meter->tree.is_v2 ? meter->freezer_fd : -1, wake_ms);
    }
    return stage;
}

static void measure(struct sampler *sampler)
{
    sampler->reporter = (struct reporter){sampler->step, &sampler->meter, .output = {-1, -1}};
    enum stage stage = tick_while_running(sampler);

    pthread_mutex_lock(&sampler->mutex);
    bool tasks_ended = sampler->tasks_ended == sampler->step->task_count;
    int wait_status = sampler->wait_status;
    pthread_mutex_unlock(&sampler->mutex);

    meter_end_step(&sampler->meter, tasks_ended ? &wait_status : NULL);
    reporter_step_ended(&sampler->reporter);
    if (stage == STAGE_TASKS_ENDED) {
        rest_at(sampler, stage);
        meter_read_leftovers(&sampler->meter);
    }
    if (sampler->step->id == STEP_BATCH)
        reporter_job_ended(&sampler->reporter);
    reporter_stop(&sampler->reporter);
    meter_stop(&sampler->meter);
}

static void *run(void *argument)
{
    struct sampler *sampler = argument;

    pthread_setname_np(pthread_self(), "jobeff");
    // A step whose launch fails goes straight to the exit hook.
    rest_at(sampler, STAGE_FORKING);
    if (sampler->tasks_forked == sampler->step->task_count &&
        meter_start(&sampler->meter, sampler->step, sampler->tasks) == 0)
        measure(sampler);
    reach(sampler, STAGE_EXITING);
    return NULL;
}

struct sampler *sampler_create(struct step *step, struct failure *failure)
{
    struct sampler *sampler =
        calloc(1, sizeof *sampler + step->task_count * sizeof *sampler->tasks);

    if (sampler) {
        sampler->step = step;
        pthread_mutex_init(&sampler->mutex, NULL);
        monotonic_cond_init(&sampler->progressed);
        sampler->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (sampler->doorbell >= 0 && thread_start(run, sampler) == 0)
            return sampler;
    }
    failure_describe(failure, "cannot start the sampler: %m");
    free(sampler);
    return NULL;
}

// With the mutex held.
static void advance(struct sampler *sampler, enum stage stage)
{
    int64_t deadline = monotonic_ms() + HOOK_WAIT_MS;

    sampler->wanted = stage;
    eventfd_write(sampler->doorbell, 1);
    while (sampler->reached < stage &&
           cond_wait_until(&sampler->progressed, &sampler->mutex, deadline))
        continue;
    if (sampler->reached < stage)
        log_quietly("the sampler is stuck; the step goes on without it");
}

void sampler_task_forked(struct sampler *sampler, uint32_t id, pid_t pid)
{
    pthread_mutex_lock(&sampler->mutex);
    if (sampler->tasks_forked < sampler->step->task_count) {
        sampler->tasks[sampler->tasks_forked++] = (struct task_meter){.id = id, .pid = pid};
        if (sampler->tasks_forked == sampler->step->task_count)
            advance(sampler, STAGE_RUNNING);
    }
    pthread_mutex_unlock(&sampler->mutex);
}

void sampler_task_ended(struct sampler *sampler, int wait_status)
{
    pthread_mutex_lock(&sampler->mutex);
    // The first failure is the cause; Slurm may then kill the other tasks.
    if (sampler->wait_status == 0)
        sampler->wait_status = wait_status;
    if (++sampler->tasks_ended == sampler->step->task_count)
        advance(sampler, STAGE_TASKS_ENDED);
    pthread_mutex_unlock(&sampler->mutex);
}

void sampler_finish(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->mutex);
    advance(sampler, STAGE_EXITING);
    pthread_mutex_unlock(&sampler->mutex);
}
