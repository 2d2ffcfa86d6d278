// SPDX-License-Identifier: GPL-2.0-or-later
// Threads that take no signals, since those are the host program's.
#pragma once

#include <pthread.h>

#include "common/util/base.h"

// Both return -1 with errno set. The first detaches the thread.
int thread_start(void *(*run)(void *), void *argument);
int thread_start_joinable(pthread_t *thread, void *(*run)(void *), void *argument);
