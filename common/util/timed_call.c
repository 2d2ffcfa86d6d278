// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/timed_call.h"

#include <stdlib.h>

#include "common/util/clock.h"

struct timed_call {
    void (*work)(void *data);
    void (*discard)(void *data);
    void *data;
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    bool over, released;
};

// One thread stays for the next call, as waking it costs less than starting another.
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t called;
    bool exists;
    struct timed_call *call; // that it has yet to take
} spare = {PTHREAD_MUTEX_INITIALIZER, .called = PTHREAD_COND_INITIALIZER};

static void destroy(struct timed_call *call)
{
    call->discard(call->data);
    pthread_cond_destroy(&call->ended);
    pthread_mutex_destroy(&call->mutex);
    free(call);
}

// Whichever of the thread and the caller is done last destroys the call.
static void let_go(struct timed_call *call, bool *own_flag)
{
    pthread_mutex_lock(&call->mutex);
    *own_flag = true;
    bool last = call->over && call->released;
    pthread_cond_signal(&call->ended);
    pthread_mutex_unlock(&call->mutex);
    if (last)
        destroy(call);
}

// Returns NULL if another thread is the spare one.
static struct timed_call *await_call(void)
{
    struct timed_call *call = NULL;

    pthread_mutex_lock(&spare.mutex);
    if (!spare.exists) {
        spare.exists = true;
        while (!spare.call)
            pthread_cond_wait(&spare.called, &spare.mutex);
        call = spare.call;
        spare.call = NULL;
        spare.exists = false;
    }
    pthread_mutex_unlock(&spare.mutex);
    return call;
}

static bool give_to_spare(struct timed_call *call)
{
    pthread_mutex_lock(&spare.mutex);
    bool is_free = spare.exists && !spare.call;
    if (is_free)
        spare.call = call;
    pthread_mutex_unlock(&spare.mutex);
    if (is_free)
        pthread_cond_signal(&spare.called);
    return is_free;
}

static void *run_calls(void *first)
{
    for (struct timed_call *call = first; call; call = await_call()) {
        call->work(call->data);
        let_go(call, &call->over);
    }
    return NULL;
}

struct timed_call *timed_call_start(void (*work)(void *data), void (*discard)(void *data),
                                    void *data)
{
    struct timed_call *call = malloc(sizeof *call);
    if (!call) {
        discard(data);
        return NULL;
    }
    *call = (struct timed_call){.work = work, .discard = discard, .data = data};
    pthread_mutex_init(&call->mutex, NULL);
    monotonic_cond_init(&call->ended);
    if (!give_to_spare(call) && thread_start(run_calls, call) < 0) {
        destroy(call);
        return NULL;
    }
    return call;
}

void *timed_call_wait(struct timed_call *call, int64_t deadline)
{
    if (!call)
        return NULL;
    pthread_mutex_lock(&call->mutex);
    while (!call->over && cond_wait_until(&call->ended, &call->mutex, deadline))
        continue;
    bool over = call->over;
    pthread_mutex_unlock(&call->mutex);
    return over ? call->data : NULL;
}

void timed_call_release(struct timed_call *call)
{
    if (call)
        let_go(call, &call->released);
}
