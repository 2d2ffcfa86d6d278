// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/timed_call.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/util/clock.h"

// getaddrinfo and NSS modules want far more than jobeff's own frames. Untouched pages are free.
#define STACK_BYTES MIB

struct timed_call {
    void (*work)(void *data);
    void (*discard)(void *data);
    void *data;
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    bool over, released;
};

int thread_start(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, previous;

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int status = pthread_create(&thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    errno = status;
    return status == 0 ? 0 : -1;
}

static void destroy(struct timed_call *timed_call)
{
    timed_call->discard(timed_call->data);
    pthread_cond_destroy(&timed_call->ended);
    pthread_mutex_destroy(&timed_call->mutex);
    free(timed_call);
}

// Whichever of the thread and the caller is done last destroys the errand.
static void let_go(struct timed_call *timed_call, bool *own_flag)
{
    pthread_mutex_lock(&timed_call->mutex);
    *own_flag = true;
    bool last = timed_call->over && timed_call->released;
    pthread_cond_signal(&timed_call->ended);
    pthread_mutex_unlock(&timed_call->mutex);
    if (last)
        destroy(timed_call);
}

static void *run_call(void *argument)
{
    struct timed_call *timed_call = argument;
    timed_call->work(timed_call->data);
    let_go(timed_call, &timed_call->over);
    return NULL;
}

struct timed_call *timed_call_start(void (*work)(void *data), void (*discard)(void *data),
                                    void *data)
{
    struct timed_call *timed_call = malloc(sizeof *timed_call);
    if (!timed_call) {
        discard(data);
        return NULL;
    }
    *timed_call = (struct timed_call){.work = work, .discard = discard, .data = data};
    pthread_mutex_init(&timed_call->mutex, NULL);
    monotonic_cond_init(&timed_call->ended);
    if (thread_start(run_call, timed_call) < 0) {
        destroy(timed_call);
        return NULL;
    }
    return timed_call;
}

void *timed_call_wait(struct timed_call *timed_call, int64_t deadline)
{
    if (!timed_call)
        return NULL;
    pthread_mutex_lock(&timed_call->mutex);
    while (!timed_call->over && cond_wait_until(&timed_call->ended, &timed_call->mutex, deadline))
        continue;
    bool over = timed_call->over;
    pthread_mutex_unlock(&timed_call->mutex);
    return over ? timed_call->data : NULL;
}

void timed_call_release(struct timed_call *timed_call)
{
    if (timed_call)
        let_go(timed_call, &timed_call->released);
}
