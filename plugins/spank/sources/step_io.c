// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/step_io.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>

#include "common/util/clock.h"
#include "plugins/spank/sources/kernel_file.h"

// slurmstepd's ended threads cannot be told from its ended children. Looking this often keeps
// all but the last minute of the threads' few kilobytes out of the job's figure.
#define LOOK_AGAIN_MS MINUTE_MS

static const struct {
    const char *key;
    enum metric metric;
} counters[IO_COUNTERS] = {
    {"rchar", METRIC_READ},
    {"wchar", METRIC_WRITTEN},
    {"read_bytes", METRIC_STORAGE_READ},
    {"write_bytes", METRIC_STORAGE_WRITTEN},
    {"cancelled_write_bytes", METRIC_STORAGE_DISCARDED},
};

static bool read_io(struct kept_files *kept, int dir_fd, const char *path, struct io *io)
{
    char text[512];
    bool is_read = kept_read(kept, dir_fd, path, text, sizeof text);

    for (size_t i = 0; i < IO_COUNTERS; i++)
        io->of[i] = kernel_file_number_or_0(text, counters[i].key);
    return is_read;
}

static void add(struct io *sum, const struct io *io)
{
    for (size_t i = 0; i < IO_COUNTERS; i++)
        sum->of[i] += io->of[i];
}

static void subtract(struct io *sum, const struct io *io)
{
    for (size_t i = 0; i < IO_COUNTERS; i++)
        sum->of[i] -= MIN(sum->of[i], io->of[i]);
}

// This process's counts, less those of its living threads, which copy the tasks' output.
static bool read_inherited(struct io *inherited)
{
    DIR *threads = opendir("/proc/self/task");
    const struct dirent *entry;
    bool is_read = threads && read_io(NULL, AT_FDCWD, "/proc/self/io", inherited);

    while (is_read && (entry = readdir(threads))) {
        char path[NAME_MAX + sizeof "/io"];
        struct io own;
        snprintf(path, sizeof path, "%s/io", entry->d_name);
        if (entry->d_name[0] != '.' && read_io(NULL, dirfd(threads), path, &own))
            subtract(inherited, &own);
    }
    if (threads)
        closedir(threads);
    return is_read;
}

// Ahead of the scan: a task that ends in between is then missed for one round, not counted twice.
void step_io_begin(struct step_io *io, bool tasks_may_have_ended)
{
    struct rusage children = {0};
    struct io inherited;

    io->living = (struct io){0};
    if (!tasks_may_have_ended)
        return;
    getrusage(RUSAGE_CHILDREN, &children);
    bool has_waited = io->is_readable && (uint64_t)children.ru_minflt != io->children_faults;
    if ((io->is_readable && !has_waited && monotonic_ms() < io->inherited_ms + LOOK_AGAIN_MS) ||
        !read_inherited(&inherited))
        return;

    getrusage(RUSAGE_CHILDREN, &children);
    if (io->is_readable && (uint64_t)children.ru_minflt != io->children_faults) {
        struct io gained = inherited;
        subtract(&gained, &io->inherited);
        add(&io->ended, &gained);
    }
    io->is_readable = true;
    io->inherited = inherited;
    io->inherited_ms = monotonic_ms();
    io->children_faults = (uint64_t)children.ru_minflt;
}

void step_io_add(struct step_io *io, struct kept_files *kept, pid_t pid, bool is_orphan)
{
    char path[32];
    struct io counts;
    size_t i = 0;

    snprintf(path, sizeof path, "/proc/%d/io", pid);
    if (!read_io(kept, AT_FDCWD, path, &counts))
        return;
    add(&io->living, &counts);
    while (is_orphan && i < io->orphan_count && io->orphans[i].pid != pid)
        i++;
    if (is_orphan && i < IO_ORPHANS_MAX) {
        io->orphan_count = MAX(io->orphan_count, i + 1);
        io->orphans[i].pid = pid;
        io->orphans[i].is_seen = true;
        io->orphans[i].io = counts;
    }
}

// A total that dips for one round has a child that is about to be waited for. One that stays down
// has lost processes that died with their parents, and must not hide what comes after them.
static uint64_t steady_total(struct step_io *io, size_t counter)
{
    uint64_t total = io->living.of[counter] + io->ended.of[counter];
    uint64_t *highest = &io->highest.of[counter], *shortfall = &io->shortfall.of[counter];

    if (*shortfall > 0 && total < *highest) {
        io->ended.of[counter] += *shortfall;
        total += *shortfall;
    }
    *highest = MAX(*highest, total);
    *shortfall = *highest - total;
    return *highest;
}

void step_io_end(struct step_io *io, struct values *values)
{
    size_t kept = 0;

    for (size_t i = 0; i < io->orphan_count; i++) {
        if (io->orphans[i].is_seen) {
            io->orphans[kept] = io->orphans[i];
            io->orphans[kept++].is_seen = false;
        } else {
            add(&io->ended, &io->orphans[i].io);
        }
    }
    io->orphan_count = kept;
    for (size_t i = 0; io->is_readable && i < IO_COUNTERS; i++)
        values_set(values, counters[i].metric, steady_total(io, i));
}
