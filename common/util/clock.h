// SPDX-License-Identifier: GPL-2.0-or-later
// Time in milliseconds. A deadline is a moment on the monotonic clock.
#pragma once

#include <pthread.h>

#include "common/util/base.h"

int64_t wall_ms(void);
int64_t monotonic_ms(void);

// When the monotonic clock began, on the wall clock as it is now set. The id tells one boot from
// another, or is 0.
int64_t boot_time_ms(void);
uint64_t boot_id(void);

// What is left until the deadline, as poll wants it.
int ms_until(int64_t deadline);

// Sleeps for `ms`, unless that would pass the deadline. Returns whether it slept.
bool pause_before(int64_t deadline, int64_t ms);

void monotonic_cond_init(pthread_cond_t *cond);

// For a condition made by monotonic_cond_init. Returns false once the deadline has passed.
bool cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline);
