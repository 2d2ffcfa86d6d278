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
#include "plugins/spank/sources/process_stat.h"

// slurmstepd's ended threads cannot be told from its ended children. Looking this often keeps
// all but the last minutes of the threads' few kilobytes out of the job's figure.
#define LOOK_AGAIN_MS (5 * MINUTE_MS)

#define BLOCKED_MS 500
#define INHERITED_TRIES 4

static const struct {
    const char *key;
    enum metric metric;
} counters[TALLY_COUNTERS] = {
    {"rchar", METRIC_READ},
    {"wchar", METRIC_WRITTEN},
    {"read_bytes", METRIC_STORAGE_READ},
    {"write_bytes", METRIC_STORAGE_WRITTEN},
    {"cancelled_write_bytes", METRIC_STORAGE_DISCARDED},
};

static bool read_io(struct kept_files *kept, int dir_fd, const char *path, struct counts *io)
{
    char text[512];
    bool is_read = kept_read(kept, dir_fd, path, text, sizeof text);

    for (size_t i = 0; i < LENGTH(counters); i++)
        io->of[i] = kernel_file_number_or_0(text, counters[i].key);
    return is_read;
}

// slurmstepd's counts, less those of its living threads, which copy the tasks' output. Returns the
// bytes that they moved meanwhile, by which the result may be low, or UINT64_MAX on failure.
static uint64_t try_inherited(pid_t stepd, struct counts *inherited)
{
    char path[NAME_MAX + sizeof "/io"];
    const struct dirent *entry;
    struct counts before = {0}, after;
    uint64_t moved = 0;

    snprintf(path, sizeof path, "/proc/%d/task", stepd);
    DIR *threads = opendir(path);
    bool is_read = threads && read_io(NULL, dirfd(threads), "../io", &before);
    *inherited = before;
    while (is_read && (entry = readdir(threads))) {
        struct counts own;
        snprintf(path, sizeof path, "%s/io", entry->d_name);
        if (entry->d_name[0] != '.' && read_io(NULL, dirfd(threads), path, &own))
            counts_subtract(inherited, &own);
    }
    is_read = is_read && read_io(NULL, dirfd(threads), "../io", &after);
    if (threads)
        closedir(threads);
    for (size_t i = 0; is_read && i < LENGTH(counters); i++)
        moved += less_or_0(after.of[i], before.of[i]);
    return is_read ? moved : UINT64_MAX;
}

// A task's output is often still being copied when it ends, so this keeps the quietest try.
static bool read_inherited(pid_t stepd, struct counts *inherited)
{
    uint64_t least_moved = UINT64_MAX;

    for (int i = 0; i < INHERITED_TRIES && least_moved > 0; i++) {
        struct counts counts;
        uint64_t moved = try_inherited(stepd, &counts);
        if (moved < least_moved) {
            least_moved = moved;
            *inherited = counts;
        }
    }
    return least_moved != UINT64_MAX;
}

static uint64_t children_faults(struct kept_files *kept, pid_t stepd)
{
    struct process_stat stat;

    return process_stat_read(kept, stepd, &stat) ? stat.of[STAT_CHILDREN_FAULTS] : 0;
}

// Ahead of the scan: a task that ends in between is then missed for one round, not counted twice.
void step_io_begin(struct step_io *io, struct kept_files *kept, bool tasks_may_have_ended)
{
    struct io_progress *progress = io->progress;
    struct counts inherited;

    tally_begin(&io->tally);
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
        struct counts gained = inherited;
        counts_subtract(&gained, &progress->inherited);
        counts_add(&progress->tally.ended, &gained);
    }
    progress->is_readable = true;
    progress->inherited = inherited;
    progress->children_faults = faults;
    io->inherited_ms = monotonic_ms();
}

struct io_reading {
    char path[64];
    bool is_read;
    struct counts counts;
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

    snprintf(reading.path, sizeof reading.path, "%s/proc/%d/io", io->root, process->pid);
    if (io->lacks_some)
        return;
    if (process->state == 'D')
        reading = read_with_deadline(io, &reading);
    else
        reading.is_read = read_io(kept, AT_FDCWD, reading.path, &reading.counts);
    if (reading.is_read)
        tally_add(&io->tally, process->pid, &reading.counts, is_orphan);
}

bool step_io_end(struct step_io *io, struct values *values)
{
    if (io->lacks_some)
        return false;

    const struct counts totals = tally_end(&io->tally, &io->progress->tally);
    for (size_t i = 0; io->progress->is_readable && i < LENGTH(counters); i++)
        values_set(values, counters[i].metric, totals.of[i]);
    return true;
}

void step_io_close(struct step_io *io)
{
    timed_call_release(io->stuck);
    io->stuck = NULL;
}
