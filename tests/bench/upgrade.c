// SPDX-License-Identifier: GPL-2.0-or-later
// Opens a store and takes turns of its upgrade as the collector does, but without pausing. It
// prints the seconds that opening took, those of the longest turn and of all turns, the share that
// got done, and the largest size of the log in bytes.
//   upgrade STORE MOST_SECONDS
#include <err.h>
#include <stdio.h>

#include "common/store/store.h"
#include "common/util/clock.h"
#include "common/util/parse.h"

int main(int argc, char **argv)
{
    struct failure failure;
    struct upgrade upgrade = {0};
    enum upgrade_status status = UPGRADE_GOES_ON;
    uint32_t seconds;
    uint64_t log_bytes = 0;

    if (argc != 3 || parse_uint32(argv[2], &seconds) < 0)
        errx(2, "usage: upgrade STORE MOST_SECONDS");
    int64_t began_ms = monotonic_ms();
    struct store *store = store_open(argv[1], STORE_WRITE, &failure);
    int64_t opened_ms = monotonic_ms(), now_ms = opened_ms, longest_ms = 0;

    while (store && status == UPGRADE_GOES_ON && now_ms < opened_ms + seconds * SECOND_MS) {
        int64_t turn_began_ms = now_ms;
        status = store_upgrade(store, wall_ms(), UPGRADE_TURN_MS, &upgrade, &failure);
        now_ms = monotonic_ms();
        longest_ms = MAX(longest_ms, now_ms - turn_began_ms);
        log_bytes = MAX(log_bytes, store_log_bytes(store));
    }
    if (!store || status == UPGRADE_WAITS || status == UPGRADE_FAILED)
        errx(1, "%s", failure.text);
    printf("%g %g %g %.9f %llu\n", (double)(opened_ms - began_ms) / 1e3, (double)longest_ms / 1e3,
           (double)(now_ms - opened_ms) / 1e3, upgrade.share_done, (unsigned long long)log_bytes);
    store_close(store);
    return 0;
}
