// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sampler.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/thread.h"
#include "plugins/spank/ledger/folder.h"
#include "plugins/spank/meter.h"

// cgroup v1 does not signal a freeze. Without an agent that does, it is looked for this often.
#define FREEZER_POLL_MS SECOND_MS

// More than a reading needs, beside the texts of the cgroup's files.
#define STACK_RESERVE_BYTES (7 * KIB)

#define SAME_MOMENT_MS (2 * SECOND_MS)

enum stage { STAGE_FORKING, STAGE_RUNNING, STAGE_ENDED };

static struct {
    struct step *step; // NULL if there is no sampler
    pthread_t thread;
    int doorbell; // rung when `wanted` changes
    struct meter meter;
    enum join_result result;

    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t progressed;
    enum stage wanted, reached;
    bool has_rung, is_joined;
    uint32_t tasks_forked, tasks_ended;
    pid_t first_task;
    int wait_status;
    int64_t failed_ms; // when that came, if it is not 0
} sampler = {.mutex = PTHREAD_MUTEX_INITIALIZER};

// Tells the hooks that the work of this stage is done. Returns the stage that they want.
static enum stage reach(enum stage stage)
{
    pthread_mutex_lock(&sampler.mutex);
    sampler.reached = stage;
    pthread_cond_broadcast(&sampler.progressed);
    enum stage wanted = sampler.wanted;
    if (sampler.has_rung)
        eventfd_read(sampler.doorbell, &(eventfd_t){0});
    sampler.has_rung = false;
    pthread_mutex_unlock(&sampler.mutex);
    return wanted;
}

// Until the doorbell, a change of `watched`, a call on `agent`, or the deadline. Those two may be
// -1. Returns whether `watched` has changed.
static bool sleep_until(int watched, int agent, int64_t deadline)
{
    struct pollfd events[] = {
        {sampler.doorbell, POLLIN, 0}, {watched, POLLPRI, 0}, {agent, POLLIN, 0}};

    poll(events, LENGTH(events), ms_until(deadline));
    if (events[2].revents)
        connection_take_call(&sampler.meter.agent);
    return events[1].revents != 0;
}

// Touches the pages now, so that no later reading takes a page fault.
__attribute__((noinline)) static void reserve_stack(bool is_v2)
{
    char reserve[STACK_RESERVE_BYTES + cgroup_text_bytes(is_v2)];

    for (size_t i = 0; i < sizeof reserve; i += KIB)
        ((volatile char *)reserve)[i] = 0;
}

static void measure(struct meter *meter)
{
    int64_t tick_ms = meter_next_tick(meter);
    bool may_have_frozen = true, is_v2 = meter->step_cgroup.is_v2;

    reserve_stack(is_v2);
    while (reach(STAGE_RUNNING) == STAGE_RUNNING) {
        if (may_have_frozen || !is_v2)
            meter_check_freezer(meter);
        if (ms_until(tick_ms) == 0 || meter->agent.is_called) {
            meter_tick(meter);
            tick_ms = meter_next_tick(meter);
        }
        bool polls_freezer = meter->freezer_fd >= 0 && !is_v2 &&
                             (!meter->is_called_on_freeze || meter->agent.fd < 0);
        int64_t wake_ms = polls_freezer ? MIN(tick_ms, monotonic_ms() + FREEZER_POLL_MS) : tick_ms;
        may_have_frozen = sleep_until(is_v2 ? meter->freezer_fd : -1, meter->agent.fd,
                                      meter->agent.is_called ? 0 : wake_ms);
    }
    pthread_mutex_lock(&sampler.mutex);
    bool tasks_ended = sampler.tasks_ended == sampler.step->facts.task_count;
    int wait_status = sampler.wait_status;
    meter->entry.failed_ms = wait_status ? ledger_time(meter->file.ledger, sampler.failed_ms) : 0;
    pthread_mutex_unlock(&sampler.mutex);
    meter_end_step(meter, tasks_ended ? &wait_status : NULL);
}

// Without the mark, the job's other steps would pass for all of it.
static void give_up(const struct step *step)
{
    if (sampler.result == JOIN_FAILED) {
        job_files_mark(&(struct job_files){RUN_DIR, step->node, step->facts.job_id}, MARK_MISSED);
        slurm_info("jobeff: this step is not measured, as %s",
                   agent_is_running() ? "jobeff-agent did not take it on"
                                      : "jobeff-agent does not run; restart slurmd");
    }
    if (step->facts.step_id == STEP_BATCH)
        close(step->launch_sockets[0]);
}

static void *run(void *unused)
{
    struct step *step = sampler.step;

    pthread_setname_np(pthread_self(), "jobeff");
    while (reach(STAGE_FORKING) == STAGE_FORKING)
        sleep_until(-1, -1, INT64_MAX);
    // A step whose launch fails goes straight to the exit hook.
    if (sampler.tasks_forked == step->facts.task_count) {
        step_add_confinement(step, sampler.first_task);
        sampler.result = meter_start(&sampler.meter, step, sampler.doorbell);
        if (sampler.result == JOIN_DONE)
            measure(&sampler.meter);
        else
            give_up(step);
    }
    reach(STAGE_ENDED);
    return unused;
}

int sampler_start(struct step *step, struct failure *failure)
{
    sampler.step = step;
    monotonic_cond_init(&sampler.progressed);
    sampler.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (sampler.doorbell >= 0 && thread_start_joinable(&sampler.thread, run, NULL) == 0)
        return 0;
    failure_describe(failure, "cannot start the sampler: %m");
    job_files_mark(&(struct job_files){RUN_DIR, step->node, step->facts.job_id}, MARK_MISSED);
    sampler.step = NULL;
    return -1;
}

// With the mutex held.
static void advance(enum stage stage)
{
    int64_t deadline = monotonic_ms() + HOOK_WAIT_MS;

    sampler.wanted = stage;
    sampler.has_rung = true;
    eventfd_write(sampler.doorbell, 1);
    while (sampler.reached < stage &&
           cond_wait_until(&sampler.progressed, &sampler.mutex, deadline))
        continue;
    // The thread has nothing left to do but return.
    if (sampler.reached == STAGE_ENDED && !sampler.is_joined)
        sampler.is_joined = pthread_join(sampler.thread, NULL) == 0;
}

void sampler_task_forked(pid_t pid)
{
    pthread_mutex_lock(&sampler.mutex);
    if (sampler.step && sampler.tasks_forked < sampler.step->facts.task_count) {
        sampler.first_task = sampler.tasks_forked == 0 ? pid : sampler.first_task;
        if (++sampler.tasks_forked == sampler.step->facts.task_count)
            advance(STAGE_RUNNING);
    }
    pthread_mutex_unlock(&sampler.mutex);
}

void sampler_task_ended(int wait_status)
{
    pthread_mutex_lock(&sampler.mutex);
    // The first failure is the cause; Slurm may then kill the other tasks. Under MPI_Abort it kills
    // them while the one that called it is still on its way out.
    bool follows_kill = sampler.wait_status == SIGKILL && wait_status != 0 &&
                        monotonic_ms() < sampler.failed_ms + SAME_MOMENT_MS;
    if (sampler.wait_status == 0 || (follows_kill && wait_status != SIGKILL)) {
        sampler.wait_status = wait_status;
        sampler.failed_ms = monotonic_ms();
    }
    if (sampler.step && ++sampler.tasks_ended == sampler.step->facts.task_count)
        advance(STAGE_ENDED);
    pthread_mutex_unlock(&sampler.mutex);
}

void sampler_finish(void)
{
    if (!sampler.step)
        return;
    pthread_mutex_lock(&sampler.mutex);
    advance(STAGE_ENDED);
    pthread_mutex_unlock(&sampler.mutex);
    // slurm_error would go into the user's output.
    if (!sampler.is_joined)
        slurm_info("jobeff: the sampler is stuck; the step goes on without it");
    else if (sampler.result == JOIN_DONE && !meter_stop(&sampler.meter))
        slurm_info("jobeff: jobeff-agent did not answer in time; the step goes on without it");
}
