// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/random.h"

#include <sys/random.h>
#include <time.h>
#include <unistd.h>

uint64_t random_id(void)
{
    uint64_t id = 0;

    // Just after boot the kernel may have no entropy yet.
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id) {
        struct timespec now = {0};
        clock_gettime(CLOCK_REALTIME, &now);
        id = (uint64_t)getpid() << 42 ^ (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec;
    }
    return id >> 1 | 1;
}
