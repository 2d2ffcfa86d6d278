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

void callable_call_job(uint32_t job_id, uint32_t uid)
{
    struct agent_answer call = {.is_call = true};

    pthread_mutex_lock(&mutex);
    // One call at a time, or a step that is stuck would have no room left for its answers.
    for (struct callable *step = steps; step; step = step->next)
        if (step->job_id == job_id && step->uid == uid && !step->is_called)
            step->is_called =
                local_send(step->fd, &(struct iovec){&call, sizeof call}, 1, NULL) == 0;
    pthread_mutex_unlock(&mutex);
}
