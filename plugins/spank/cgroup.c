// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/cgroup.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/spank/kernel_file.h"

#define TEXT_BYTES (4 * KIB)

static const struct {
    enum controller controller;
    const char *v1, *v2;
} files[FILE_COUNT] = {
    [FILE_CPU] = {CONTROLLER_CPU, "cpuacct.usage", "cpu.stat"},
    [FILE_MEMORY_MARK] = {CONTROLLER_MEMORY, "memory.max_usage_in_bytes", "memory.peak"},
    [FILE_MEMORY_STAT] = {CONTROLLER_MEMORY, "memory.stat", "memory.stat"},
    [FILE_MEMORY_LIMIT_HITS] = {CONTROLLER_MEMORY, "memory.failcnt", "memory.events"},
    [FILE_SWAP_LIMIT_HITS] = {CONTROLLER_MEMORY, "memory.memsw.failcnt", NULL},
    [FILE_SWAP] = {CONTROLLER_MEMORY, NULL, "memory.swap.current"},
    [FILE_KERNEL_MEMORY] = {CONTROLLER_MEMORY, "memory.kmem.usage_in_bytes", NULL},
};

// Counters that are one number in one file. An empty key is a file that holds only the number.
static const struct counter {
    enum metric metric;
    enum cgroup_file file;
    const char *key;
    uint64_t times, over; // converts to the metric's unit
} v1_counters[] =
    {
        {METRIC_CPU, FILE_CPU, "", 1, 1000},
},
  v2_counters[] = {
      {METRIC_CPU, FILE_CPU, "usage_usec", 1, 1},
};

struct texts {
    char of[FILE_COUNT][TEXT_BYTES];
};

static uint64_t huge_page_bytes;

static void learn_huge_page_size(void)
{
    char text[32];
    kernel_file_read(AT_FDCWD, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", text,
                     sizeof text);
    huge_page_bytes = MAX(kernel_file_number_or_0(text, ""), 2 * MIB);
}

void cgroup_open(struct cgroup *cgroup, const struct cgroup_tree *tree, const char *branch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, learn_huge_page_size);
    *cgroup = (struct cgroup){.is_v2 = tree->is_v2};
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        char path[2 * PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%s/%s", tree->job_dirs[c], branch);
        int dir = *tree->job_dirs[c] ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

        if (dir >= 0 && fstat(dir, &status) == 0)
            cgroup->inodes[c] = status.st_ino;
        for (enum cgroup_file file = 0; file < FILE_COUNT; file++) {
            const char *name = tree->is_v2 ? files[file].v2 : files[file].v1;
            if (files[file].controller == c)
                cgroup->fds[file] = dir >= 0 && name ? openat(dir, name, O_RDONLY | O_CLOEXEC) : -1;
        }
        if (dir >= 0)
            close(dir);
    }
}

void cgroup_close(struct cgroup *cgroup)
{
    for (enum cgroup_file file = 0; file < FILE_COUNT; file++) {
        if (cgroup->fds[file] >= 0)
            close(cgroup->fds[file]);
        cgroup->fds[file] = -1;
    }
}

static uint64_t difference(uint64_t whole, uint64_t part)
{
    return whole - MIN(whole, part);
}

static bool read_memory_v2(const struct texts *texts, struct memory_reading *memory)
{
    // The kernel's own total, "kernel", came only with Linux 5.18.
    static const char *const unreclaimable[] = {
        "shmem", "kernel_stack", "pagetables", "percpu", "sock", "vmalloc", "slab_unreclaimable"};
    const char *stat = texts->of[FILE_MEMORY_STAT];
    uint64_t faults, huge_faults;

    if (!kernel_file_number(stat, "anon", &memory->need))
        return false;
    for (size_t i = 0; i < LENGTH(unreclaimable); i++)
        memory->need += kernel_file_number_or_0(stat, unreclaimable[i]);
    memory->need += difference(kernel_file_number_or_0(texts->of[FILE_SWAP], ""),
                               kernel_file_number_or_0(stat, "swapcached"));
    memory->shared = kernel_file_number_or_0(stat, "shmem");
    memory->cache = difference(kernel_file_number_or_0(stat, "file"), memory->shared) +
                    kernel_file_number_or_0(stat, "slab_reclaimable");
    memory->limit_hits = kernel_file_number_or_0(texts->of[FILE_MEMORY_LIMIT_HITS], "max");
    memory->has_faulted = kernel_file_number(stat, "pgfault", &faults) &&
                          kernel_file_number(stat, "thp_fault_alloc", &huge_faults);
    if (memory->has_faulted)
        memory->faulted =
            faults * (uint64_t)getpagesize() +
            (huge_faults + kernel_file_number_or_0(stat, "thp_collapse_alloc")) * huge_page_bytes;
    return true;
}

static bool read_memory_v1(const struct texts *texts, struct memory_reading *memory)
{
    const char *stat = texts->of[FILE_MEMORY_STAT];
    uint64_t shared = kernel_file_number_or_0(stat, "total_shmem");

    if (!kernel_file_number(stat, "total_rss", &memory->need))
        return false;
    memory->need += shared + kernel_file_number_or_0(stat, "total_swap");
    // v1 does not split kernel memory, and most of a large amount is reclaimable.
    memory->cache = difference(kernel_file_number_or_0(stat, "total_cache"), shared) +
                    kernel_file_number_or_0(texts->of[FILE_KERNEL_MEMORY], "");
    memory->limit_hits = kernel_file_number_or_0(texts->of[FILE_MEMORY_LIMIT_HITS], "") +
                         kernel_file_number_or_0(texts->of[FILE_SWAP_LIMIT_HITS], "");
    return true;
}

struct cgroup_reading cgroup_read(const struct cgroup *cgroup)
{
    const struct counter *counters = cgroup->is_v2 ? v2_counters : v1_counters;
    size_t count = cgroup->is_v2 ? LENGTH(v2_counters) : LENGTH(v1_counters);
    struct cgroup_reading reading = {0};
    struct texts texts;
    uint64_t number;

    for (enum cgroup_file file = 0; file < FILE_COUNT; file++)
        kernel_file_reread(cgroup->fds[file], texts.of[file], TEXT_BYTES);
    for (const struct counter *counter = counters; counter < counters + count; counter++)
        if (kernel_file_number(texts.of[counter->file], counter->key, &number))
            values_set(&reading.values[files[counter->file].controller], counter->metric,
                       number * counter->times / counter->over);

    reading.has_memory = (cgroup->is_v2 ? read_memory_v2 : read_memory_v1)(&texts, &reading.memory);
    reading.memory.has_mark =
        kernel_file_number(texts.of[FILE_MEMORY_MARK], "", &reading.memory.mark);
    return reading;
}

struct values cgroup_values(const struct cgroup_reading *reading, struct memory_watch *watch,
                            uint64_t largest_process)
{
    struct values values = {0};

    for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
        values_join(&values, &reading->values[c]);
    if (reading->has_memory && watch)
        memory_observe(watch, &reading->memory, largest_process, &values);
    return values;
}
