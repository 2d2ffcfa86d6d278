// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/errand.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/clock.h"

// getaddrinfo and NSS modules want far more than jobeff's own frames. Untouched pages are free.
#define STACK_BYTES MIB

struct errand {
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

static void destroy(struct errand *errand)
{
    errand->discard(errand->data);
    pthread_cond_destroy(&errand->ended);
    pthread_mutex_destroy(&errand->mutex);
    free(errand);
}

// Whichever of the thread and the caller is done last destroys the errand.
static void let_go(struct errand *errand, bool *own_flag)
{
    pthread_mutex_lock(&errand->mutex);
    *own_flag = true;
    bool last = errand->over && errand->released;
    pthread_cond_signal(&errand->ended);
    pthread_mutex_unlock(&errand->mutex);
    if (last)
        destroy(errand);
}

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->work(errand->data);
    let_go(errand, &errand->over);
    return NULL;
}

struct errand *errand_start(void (*work)(void *data), void (*discard)(void *data), void *data)
{
    struct errand *errand = malloc(sizeof *errand);
    if (!errand) {
        discard(data);
        return NULL;
    }
    *errand = (struct errand){.work = work, .discard = discard, .data = data};
    pthread_mutex_init(&errand->mutex, NULL);
    monotonic_cond_init(&errand->ended);
    if (thread_start(run_errand, errand) < 0) {
        destroy(errand);
        return NULL;
    }
    return errand;
}

void *errand_wait(struct errand *errand, int64_t deadline)
{
    if (!errand)
        return NULL;
    pthread_mutex_lock(&errand->mutex);
    while (!errand->over && cond_wait_until(&errand->ended, &errand->mutex, deadline))
        continue;
    bool over = errand->over;
    pthread_mutex_unlock(&errand->mutex);
    return over ? errand->data : NULL;
}

void errand_release(struct errand *errand)
{
    if (errand)
        let_go(errand, &errand->released);
}
