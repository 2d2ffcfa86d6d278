// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/config/agent_socket.h"
#include "common/util/clock.h"
#include "common/util/disk.h"
#include "common/util/random.h"
#include "common/wire/buckets.h"

// How many files a folder may hold with their series, and in all. Without series one is a few KiB.
static const struct {
    size_t with_series, in_all;
} most_files[SPOOL_PLACES] = {[ON_DISK] = {10000, 100000}, [IN_MEMORY] = {128, 16384}};

// tmpfs gives a folder this much size for each entry.
#define TMPFS_ENTRY_BYTES 20

struct spool node_spool(uid_t slurmd_uid)
{
    return (struct spool){{LOCALSTATEDIR "/spool/jobeff", RUN_DIR "/spool"}, .owner = slurmd_uid};
}

// SlurmUser has no folder in /run that outlasts slurmctld.
struct spool controller_spool(uid_t slurm_uid)
{
    struct spool spool = {
        {LOCALSTATEDIR "/lib/jobeff/spool"}, .owner = slurm_uid, .is_hurried = true};

    snprintf(spool.dirs[IN_MEMORY], sizeof spool.dirs[IN_MEMORY], "/dev/shm/jobeff-spool-%u",
             slurm_uid);
    // A file server that stalls would stop the scheduler.
    spool.avoids_disk = disk_shared_kind(LOCALSTATEDIR "/lib/jobeff") != NULL;
    return spool;
}

int spool_open_folder(const struct spool *spool, enum spool_place place)
{
    int fd = open(spool->dirs[place],
                  O_RDONLY | O_DIRECTORY | O_CLOEXEC | (place == IN_MEMORY ? O_NOFOLLOW : 0));
    struct stat status;

    // Anyone can make a folder of that name in /dev/shm.
    if (fd < 0 || place == ON_DISK ||
        (fstat(fd, &status) == 0 && status.st_uid == spool->owner &&
         !(status.st_mode & (S_IRWXG | S_IRWXO))))
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

static size_t count_files(const struct spool *spool, enum spool_place place, int dir_fd)
{
    struct stat status;
    size_t count = 0;

    if (spool->is_hurried)
        return place == IN_MEMORY && fstat(dir_fd, &status) == 0
                   ? (size_t)status.st_size / TMPFS_ENTRY_BYTES
                   : 0;
    DIR *listing = opendir(spool->dirs[place]);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static enum room room_in(const struct spool *spool, enum spool_place place, int dir_fd)
{
    size_t files = count_files(spool, place, dir_fd);

    return files >= most_files[place].in_all ? ROOM_FOR_NOTHING
           : files >= most_files[place].with_series
               ? MIN(disk_room(spool->dirs[place], 0), ROOM_FOR_SUMMARIES)
               : disk_room(spool->dirs[place], 0);
}

static int encode(const Request *request, enum room room, struct buffer *content)
{
    Request stamped = *request;
    struct arena scratch = {0};

    if (request->n_reports > 0) {
        SET_FIELD(&stamped, boot_id, boot_id());
        SET_FIELD(&stamped, boot_time_ms, boot_time_ms());
    }
    int status = buffer_append_message(content, &stamped.base);
    if (status < 0 || room == ROOM_FOR_ALL || request->n_reports == 0)
        return status;

    Request *copy = arena_unpack(&scratch, &request__descriptor, content->bytes, content->size);
    for (size_t i = 0; copy && i < copy->n_reports; i++)
        report_cut_series(copy->reports[i]);
    content->size = 0;
    status = copy ? buffer_append_message(content, &copy->base) : -1;
    arena_free(&scratch);
    return status;
}

static int write_file(int dir_fd, const struct buffer *content, bool syncs)
{
    char draft[SPOOL_ID_DIGITS + sizeof SPOOL_DRAFT], ready[SPOOL_ID_DIGITS + sizeof SPOOL_READY];
    uint64_t id = random_id();

    snprintf(draft, sizeof draft, "%0*" PRIx64 SPOOL_DRAFT, SPOOL_ID_DIGITS, id);
    snprintf(ready, sizeof ready, "%0*" PRIx64 SPOOL_READY, SPOOL_ID_DIGITS, id);
    int fd = openat(dir_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;

    errno = ENOSPC; // what a short write means
    bool written = write(fd, content->bytes, content->size) == (ssize_t)content->size &&
                   (!syncs || fdatasync(fd) == 0) && renameat(dir_fd, draft, dir_fd, ready) == 0;
    int saved = errno;
    close(fd);
    if (!written)
        unlinkat(dir_fd, draft, 0);
    else if (syncs)
        fsync(dir_fd);
    errno = saved;
    return written ? 0 : -1;
}

// Returns the room that there was, or ROOM_FOR_NOTHING after any failure.
static enum room put_in(const struct spool *spool, enum spool_place place, const Request *request,
                        struct failure *failure)
{
    const char *dir = spool->dirs[place];
    struct buffer content = {0};
    int dir_fd = spool_open_folder(spool, place);

    if (dir_fd < 0 && errno == ENOENT && (mkdir(dir, 0700) == 0 || errno == EEXIST))
        dir_fd = spool_open_folder(spool, place);
    enum room room = dir_fd < 0 ? ROOM_FOR_NOTHING : room_in(spool, place, dir_fd);
    if (dir_fd >= 0 && room == ROOM_FOR_NOTHING) {
        failure_describe(failure, "the spool %s is full, or its disk nearly so", dir);
    } else if (dir_fd < 0 || encode(request, room, &content) < 0 ||
               write_file(dir_fd, &content, !spool->is_hurried) < 0) {
        failure_describe(failure, "cannot write to the spool %s: %m", dir);
        room = ROOM_FOR_NOTHING;
    }
    if (dir_fd >= 0)
        close(dir_fd);
    buffer_free(&content);
    return room;
}

int spool_put(const struct spool *spool, const Request *request, struct failure *failure)
{
    if (spool->avoids_disk)
        return put_in(spool, IN_MEMORY, request, failure) == ROOM_FOR_NOTHING ? -1 : 0;

    enum room room = put_in(spool, ON_DISK, request, failure);
    struct failure in_memory;

    if (room == ROOM_FOR_ALL || (room == ROOM_FOR_SUMMARIES && request->n_reports == 0))
        return 0;
    if (room == ROOM_FOR_SUMMARIES) {
        failure_describe(failure, "the spool %s is nearly full, so series are given up",
                         spool->dirs[ON_DISK]);
        return 1;
    }
    if (put_in(spool, IN_MEMORY, request, &in_memory) == ROOM_FOR_NOTHING)
        return FAIL(failure, "%s, and %s", failure->text, in_memory.text);
    failure_describe(failure, "%s; %s stands in until a reboot", failure->text,
                     spool->dirs[IN_MEMORY]);
    return 1;
}
