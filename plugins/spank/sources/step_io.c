// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/step_io.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "plugins/spank/sources/kernel_file.h"

// slurmstepd's ended threads cannot be told from its ended children. Looking this often keeps
// all but the last minute of the threads' few kilobytes out of the job's figure.
#define LOOK_AGAIN_MS MINUTE_MS

#define BLOCKED_MS 500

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

// slurmstepd's counts, less those of its living threads, which copy the tasks' output.
static bool read_inherited(pid_t stepd, struct io *inherited)
{
    char path[NAME_MAX + sizeof "/io"];
    const struct dirent *entry;

    snprintf(path, sizeof path, "/proc/%d/task", stepd);
    DIR *threads = opendir(path);
    bool is_read = threads && read_io(NULL, dirfd(threads), "../io", inherited);
    while (is_read && (entry = readdir(threads))) {
        struct io own;
        snprintf(path, sizeof path, "%s/io", entry->d_name);
        if (entry->d_name[0] != '.' && read_io(NULL, dirfd(threads), path, &own))
            subtract(inherited, &own);
    }
    if (threads)
        closedir(threads);
    return is_read;
}

// The field cminflt of /proc/PID/stat, which is the ninth after the name.
static uint64_t children_faults(struct kept_files *kept, pid_t stepd)
{
    char path[32], stat[1024];

    snprintf(path, sizeof path, "/proc/%d/stat", stepd);
    kept_read(kept, AT_FDCWD, path, stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < 9; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

// Ahead of the scan: a task that ends in between is then missed for one round, not counted twice.
void step_io_begin(struct step_io *io, struct kept_files *kept, bool tasks_may_have_ended)
{
    struct io_progress *progress = io->progress;
    struct io inherited;

    io->living = (struct io){0};
    if (timed_call_wait(io->stuck, 0))
        step_io_close(io);
    io->lacks_some = io->stuck != NULL;
    if (!tasks_may_have_ended ||
        (progress->is_readable && children_faults(kept, io->stepd) == progress->children_faults &&
         monotonic_ms() < io->inherited_ms + LOOK_AGAIN_MS) ||
        !read_inherited(io->stepd, &inherited))
        return;

    uint64_t faults = children_faults(kept, io->stepd);
    if (progress->is_readable && faults != progress->children_faults) {
        struct io gained = inherited;
        subtract(&gained, &progress->inherited);
        add(&progress->ended, &gained);
    }
    progress->is_readable = true;
    progress->inherited = inherited;
    progress->children_faults = faults;
    io->inherited_ms = monotonic_ms();
}

struct io_reading {
    char path[64];
    bool is_read;
    struct io counts;
};

static void take_reading(void *data)
{
    struct io_reading *reading = data;
    reading->is_read = read_io(NULL, AT_FDCWD, reading->path, &reading->counts);
}

// Reading takes the lock that a process holds during exec, where a file system can hang it.
static struct io_reading read_with_deadline(struct step_io *io, const struct io_reading *wanted)
{
    struct io_reading *reading = malloc(sizeof *reading), result = {0};

    if (reading) {
        *reading = *wanted;
        io->stuck = timed_call_start(take_reading, free, reading);
    }
    reading = timed_call_wait(io->stuck, monotonic_ms() + BLOCKED_MS);
    io->lacks_some = !reading;
    if (reading) {
        result = *reading;
        step_io_close(io);
    }
    return result;
}

void step_io_add(struct step_io *io, struct kept_files *kept, const struct process *process,
                 bool is_orphan)
{
    struct io_reading reading = {0};
    size_t i = 0;

    snprintf(reading.path, sizeof reading.path, "%s/proc/%d/io", io->root, process->pid);
    if (io->lacks_some)
        return;
    if (process->state == 'D')
        reading = read_with_deadline(io, &reading);
    else
        reading.is_read = read_io(kept, AT_FDCWD, reading.path, &reading.counts);
    if (!reading.is_read)
        return;
    add(&io->living, &reading.counts);
    while (is_orphan && i < io->orphan_count && io->orphans[i].pid != process->pid)
        i++;
    if (is_orphan && i < IO_ORPHANS_MAX) {
        io->orphan_count = MAX(io->orphan_count, i + 1);
        io->orphans[i].pid = process->pid;
        io->orphans[i].is_seen = true;
        io->orphans[i].io = reading.counts;
    }
}

// A total that dips for one round has a child that is about to be waited for. One that stays down
// has lost processes that died with their parents, and must not hide what comes after them.
static uint64_t steady_total(struct step_io *io, size_t counter)
{
    uint64_t total = io->living.of[counter] + io->progress->ended.of[counter];
    uint64_t *highest = &io->progress->highest.of[counter],
             *shortfall = &io->progress->shortfall.of[counter];

    if (*shortfall > 0 && total < *highest) {
        io->progress->ended.of[counter] += *shortfall;
        total += *shortfall;
    }
    *highest = MAX(*highest, total);
    *shortfall = *highest - total;
    return *highest;
}

bool step_io_end(struct step_io *io, struct values *values)
{
    size_t kept = 0;

    if (io->lacks_some)
        return false;
    for (size_t i = 0; i < io->orphan_count; i++) {
        if (io->orphans[i].is_seen) {
            io->orphans[kept] = io->orphans[i];
            io->orphans[kept++].is_seen = false;
        } else {
            add(&io->progress->ended, &io->orphans[i].io);
        }
    }
    io->orphan_count = kept;
    for (size_t i = 0; io->progress->is_readable && i < IO_COUNTERS; i++)
        values_set(values, counters[i].metric, steady_total(io, i));
    return true;
}

void step_io_close(struct step_io *io)
{
    timed_call_release(io->stuck);
    io->stuck = NULL;
}
