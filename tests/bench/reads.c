// SPDX-License-Identifier: GPL-2.0-or-later
// Run as a job's task. Prints the CPU nanoseconds of one reading of the job's CPU and memory, from
// the files into a ledger, and those of bare reads of the same files. Then those of bare reads
// after a pause, which is how a sampler finds the caches.
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "plugins/spank/sources/cgroup.h"
#include "plugins/spank/sources/kernel_file.h"

#define READINGS 2000
#define COLD_READINGS 15

static int64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void read_bare(const struct cgroup *cgroup)
{
    char text[4 * KIB];

    for (enum cgroup_file file = 0; file < FILE_COUNT; file++)
        if (cgroup->fds[file] >= 0 && pread(cgroup->fds[file], text, sizeof text, 0) < 0)
            err(1, "pread");
}

static void read_into(struct ledger *ledger, struct ledger_step *entry, struct memory_watch *watch,
                      const struct cgroup *job, const struct cgroup *step, int64_t now_ms)
{
    struct cgroup_reading reading = cgroup_read(step);
    struct values values = cgroup_values(&reading, watch);

    ledger_count_step(ledger, entry, &values, now_ms);
    reading = cgroup_read(job);
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
        ledger_count_job(ledger, c, job->inodes[c], reading.values[c],
                         c == CONTROLLER_MEMORY ? &reading.memory : NULL, now_ms);
}

int main(void)
{
    const struct ledger_shape shape = {720, 0, LEDGER_RANKED_MIN, .metrics = METRIC_COUNT};
    static struct cgroup_tree tree;
    struct ledger_step entry = {.id = STEP_BATCH, .start_ms = wall_ms(), .read_ms = wall_ms()};
    struct memory_watch watch = {0};
    struct cgroup job, step;
    struct failure failure;
    char membership[4 * KIB];
    int64_t ours = 0, bare = 0, cold = 0;

    kernel_file_read(AT_FDCWD, "/proc/self/cgroup", membership, sizeof membership);
    if (cgroup_find(&tree, "", membership, STEP_BATCH, &failure) < 0)
        errx(1, "%s", failure.text);
    struct ledger *ledger = calloc(1, ledger_size(&shape));
    if (!ledger)
        err(1, "calloc");
    cgroup_open(&job, &tree, OF_JOB, "");
    cgroup_open(&step, &tree, OF_STEP, tree.step.path);
    ledger_init(ledger, &shape, 10 * SECOND_MS, entry.start_ms, 0);
    ledger_begin_step(ledger, &entry, 10 * SECOND_MS);
    for (int64_t i = 1; i <= READINGS; i++) {
        int64_t start = cpu_ns();
        read_into(ledger, &entry, &watch, &job, &step, entry.start_ms + i * 10 * SECOND_MS);
        int64_t middle = cpu_ns();
        read_bare(&step);
        read_bare(&job);
        ours += middle - start;
        bare += cpu_ns() - middle;
    }
    for (int i = 0; i < COLD_READINGS; i++) {
        int64_t start = cpu_ns();
        sleep(1);
        read_bare(&step);
        read_bare(&job);
        cold += cpu_ns() - start;
    }
    printf("%lld %lld %lld\n", (long long)ours / READINGS, (long long)bare / READINGS,
           (long long)cold / COLD_READINGS);
    free(ledger);
    return 0;
}
