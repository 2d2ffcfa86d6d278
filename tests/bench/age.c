// SPDX-License-Identifier: GPL-2.0-or-later
// Prints this process's private memory in KiB after a simulated minute of a job with 32 tasks, and
// after 30 days. It reads, and makes reports, as often as a sampler does.
#include <fcntl.h>
#include <stdio.h>

#include "common/util/buffer.h"
#include "plugins/spank/sources/kernel_file.h"
#include "tests/bench/simulation.h"

static void run_until(struct simulated_node *node, int64_t until_ms)
{
    char text[4 * KIB];

    while (node->now_ms < until_ms) {
        struct arena arena = {0};
        struct buffer encoded = {0};
        node_run_until(node, node->now_ms + 30 * SECOND_MS);
        buffer_append_message(&encoded, &node_report(&arena, node)->base);
        buffer_free(&encoded);
        arena_free(&arena);
    }
    kernel_file_read(AT_FDCWD, "/proc/self/smaps_rollup", text, sizeof text);
    printf("%llu\n", (unsigned long long)kernel_file_number_or_0(text, "Private_Dirty"));
}

int main(void)
{
    static struct simulated_node node;

    node_begin(&node, (struct workload){1, 32, 0, DAY_MS, 30 * DAY_MS, 720}, 1, true);
    run_until(&node, DAY_MS + MINUTE_MS);
    run_until(&node, 31 * DAY_MS);
    return 0;
}
