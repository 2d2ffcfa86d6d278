// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/callable.h"

#include <pthread.h>

#include "plugins/spank/agent/protocol.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct callable *steps;

void callable_add(struct callable *step)
{
    pthread_mutex_lock(&mutex);
    step->next = steps;
    steps = step;
    pthread_mutex_unlock(&mutex);
}

void callable_remove(struct callable *step)
{
    struct callable **link = &steps;

    pthread_mutex_lock(&mutex);
    while (*link != step)
        link = &(*link)->next;
    *link = step->next;
    pthread_mutex_unlock(&mutex);
}

void callable_note_reading(struct callable *step)
{
    pthread_mutex_lock(&mutex);
    step->is_called = false;
    pthread_mutex_unlock(&mutex);
}

// With the mutex held. One call at a time, or a step that is stuck would have no room left for its
// answers.
static void call(struct callable *step)
{
    struct agent_answer message = {.is_call = true};

    if (!step->is_called)
        step->is_called =
            local_send(step->fd, &(struct iovec){&message, sizeof message}, 1, NULL) == 0;
}

void callable_call_job(uint32_t job_id, uint32_t uid)
{
    pthread_mutex_lock(&mutex);
    for (struct callable *step = steps; step; step = step->next)
        if (step->job_id == job_id && step->uid == uid)
            call(step);
    pthread_mutex_unlock(&mutex);
}

void callable_call_watcher(int freezer_watch)
{
    pthread_mutex_lock(&mutex);
    for (struct callable *step = steps; step; step = step->next)
        if (step->freezer_watch == freezer_watch)
            call(step);
    pthread_mutex_unlock(&mutex);
}

bool callable_has_watcher(int freezer_watch)
{
    bool has_one = false;

    pthread_mutex_lock(&mutex);
    for (const struct callable *step = steps; step; step = step->next)
        has_one |= step->freezer_watch == freezer_watch;
    pthread_mutex_unlock(&mutex);
    return has_one;
}
