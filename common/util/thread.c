// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/thread.h"

#include <errno.h>
#include <signal.h>

// getaddrinfo and NSS modules want far more than jobeff's own frames. Untouched pages are free.
#define STACK_BYTES MIB

int thread_start_joinable(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    sigset_t all, previous;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int status = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    errno = status;
    return status == 0 ? 0 : -1;
}

int thread_start(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    if (thread_start_joinable(&thread, run, argument) < 0)
        return -1;
    pthread_detach(thread);
    return 0;
}
