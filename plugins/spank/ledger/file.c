// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/disk.h"
#include "common/util/random.h"
#include "plugins/spank/sources/kernel_file.h"

#define LOCK_WAIT_MS MINUTE_MS
#define MARKER "watching"
#define ENDING ".ledger"

// When a ledger that no step holds counts as left behind. Until slurmd is restarted after jobeff's
// installation no epilog runs, and every job leaves one.
#define ABANDONED_MS (7 * DAY_MS)
#define ABANDONED_WITHOUT_EPILOGS_MS (10 * MINUTE_MS)

// Locks on single bytes of the file. The kernel frees them when a slurmstepd is killed.
enum lock_byte {
    BYTE_CHANGING, // held by whoever reads or changes the ledger
    BYTE_ATTENDED, // shared by every step that has joined it
};

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const struct ledger_key *key)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s.%u.%d" ENDING, key->dir, key->node, key->job_id,
             LEDGER_LAYOUT);
    return path;
}

static bool set_lock(int fd, enum lock_byte byte, short type)
{
    struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

static bool is_attended(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = BYTE_ATTENDED, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

bool ledger_file_lock(const struct ledger_file *file)
{
    return ledger_file_lock_by(file, monotonic_ms() + LOCK_WAIT_MS);
}

bool ledger_file_lock_by(const struct ledger_file *file, int64_t deadline)
{
    for (int64_t pause = 1; file->fd >= 0 && !set_lock(file->fd, BYTE_CHANGING, F_WRLCK);
         pause = MIN(pause + 1, 10))
        if (!pause_before(deadline, pause))
            return false;
    return true;
}

void ledger_file_unlock(const struct ledger_file *file)
{
    if (file->fd >= 0)
        set_lock(file->fd, BYTE_CHANGING, F_UNLCK);
}

void ledger_file_close(struct ledger_file *file)
{
    if (file->ledger)
        munmap(file->ledger, file->size);
    if (file->fd >= 0)
        close(file->fd);
    *file = (struct ledger_file){.fd = -1};
}

static int map(struct ledger_file *file, size_t size)
{
    int flags = file->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file->fd, 0);

    if (memory == MAP_FAILED)
        return -1;
    file->ledger = memory;
    file->size = size;
    return 0;
}

// Fails for a file whose maker died before it was ready.
static int map_existing(struct ledger_file *file)
{
    struct stat status;

    if (fstat(file->fd, &status) < 0 || (size_t)status.st_size < sizeof(struct ledger) ||
        map(file, (size_t)status.st_size) < 0)
        return -1;
    return ledger_is_valid(file->ledger, file->size) ? 0 : -1;
}

static int make(struct ledger_file *file, const struct ledger_key *key)
{
    size_t size = ledger_size(&key->shape);

    errno = ENOSPC;
    if (file->fd >= 0 && disk_room(key->dir, 0) == ROOM_FOR_NOTHING)
        return -1;
    // Reserved now, because touching a page that a full /run cannot give would kill slurmstepd.
    if ((file->fd >= 0 && fallocate(file->fd, 0, 0, (off_t)size) < 0) || map(file, size) < 0)
        return -1;
    struct ledger *ledger = file->ledger;
    ledger_init(ledger, &key->shape, key->interval_ms, wall_ms(), monotonic_ms());
    for (uint32_t cpu = 0, core = 0; core < key->shape.cores && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &key->cpus))
            ledger_cores(ledger)[core++].cpu = cpu;
    snprintf(ledger->node, sizeof ledger->node, "%s", key->node);
    ledger->job_id = key->job_id;
    ledger->uid = key->uid;
    ledger->run_hint = key->run_hint;
    ledger->id = random_id();
    return 0;
}

int ledger_file_make_private(struct ledger_file *file, const struct ledger_key *key)
{
    *file = (struct ledger_file){.fd = -1};
    return make(file, key);
}

// A node that was down when a run ended keeps that run's ledger. In doubt a new one is made: the
// ledgers of one run add up, but two runs in one ledger could not be parted.
static bool is_of_this_run(const struct ledger_file *file, const struct ledger_key *key)
{
    const struct ledger *ledger = file->ledger;
    bool opens_a_run = key->step_id == STEP_BATCH || key->step_id == STEP_EXTERN;

    if (ledger->uid != key->uid || (key->step_id == STEP_BATCH && ledger->has_batch_step))
        return false;
    return is_attended(file->fd) || (!opens_a_run && !ledger->has_batch_step &&
                                     !ledger->has_extern_step && ledger->run_hint == key->run_hint);
}

static bool is_older_than(const struct stat *status, int64_t age_ms)
{
    return wall_ms() - status->st_mtime * SECOND_MS > age_ms;
}

static void sweep_one(int dir_fd, const char *name, int64_t age_ms, ledger_rescue_fn *rescue,
                      void *context)
{
    struct stat status;
    if (!strstr(name, ENDING) || fstatat(dir_fd, name, &status, 0) < 0 ||
        !is_older_than(&status, age_ms))
        return;

    struct ledger_file file = {.fd = openat(dir_fd, name, O_RDWR | O_CLOEXEC)};
    if (file.fd >= 0 && set_lock(file.fd, BYTE_CHANGING, F_WRLCK) && !is_attended(file.fd) &&
        (map_existing(&file) < 0 || rescue(context, file.ledger) == 0))
        unlinkat(dir_fd, name, 0);
    ledger_file_close(&file);
}

static void sweep(const char *dir, ledger_rescue_fn *rescue, void *context)
{
    int64_t age_ms = ledger_dir_watching_ms(dir) > 0 ? ABANDONED_MS : ABANDONED_WITHOUT_EPILOGS_MS;
    DIR *listing = opendir(dir);
    const struct dirent *entry;

    while (listing && (entry = readdir(listing)))
        sweep_one(dirfd(listing), entry->d_name, age_ms, rescue, context);
    if (listing)
        closedir(listing);
}

enum outcome { FAILED = -1, JOINED, MADE, TRY_AGAIN };

// With the lock held.
static enum outcome join_or_make(struct ledger_file *file, const struct ledger_key *key,
                                 ledger_rescue_fn *rescue, void *context)
{
    struct stat status;

    if (fstat(file->fd, &status) < 0)
        return FAILED;
    if (status.st_nlink == 0)
        return TRY_AGAIN;
    if (status.st_size == 0)
        return make(file, key) < 0 ? FAILED : MADE;
    if (map_existing(file) == 0) {
        if (is_of_this_run(file, key))
            return JOINED;
        rescue(context, file->ledger);
    } else if (!file->ledger && (size_t)status.st_size >= sizeof(struct ledger)) {
        return FAILED; // nothing is wrong with the file
    }
    ledger_file_remove(key);
    return TRY_AGAIN;
}

int ledger_file_join(struct ledger_file *file, const struct ledger_key *key,
                     ledger_rescue_fn *rescue, void *context, struct failure *failure)
{
    enum outcome outcome = TRY_AGAIN;

    mkdir(key->dir, 0700);
    *file = (struct ledger_file){.fd = -1};
    for (int tries = 0; outcome == TRY_AGAIN && tries < 4; tries++) {
        ledger_file_close(file);
        file->fd = open(path_of(key).text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        outcome = file->fd >= 0 && ledger_file_lock(file) ? join_or_make(file, key, rescue, context)
                                                          : FAILED;
    }
    if ((outcome != JOINED && outcome != MADE) || !set_lock(file->fd, BYTE_ATTENDED, F_RDLCK)) {
        failure_describe(failure, "CPU and memory, as jobeff cannot use %s: %m", key->dir);
        ledger_file_close(file);
        return -1;
    }
    futimens(file->fd, NULL);
    ledger_file_unlock(file);
    if (outcome == MADE)
        sweep(key->dir, rescue, context);
    return 0;
}

int ledger_file_open(struct ledger_file *file, const struct ledger_key *key)
{
    *file = (struct ledger_file){.fd = open(path_of(key).text, O_RDWR | O_CLOEXEC | O_NOFOLLOW)};
    if (file->fd >= 0 && map_existing(file) == 0)
        return 0;
    ledger_file_close(file);
    return -1;
}

static struct path declining_path_of(const struct ledger_key *key)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s.%u.declined", key->dir, key->node, key->job_id);
    return path;
}

void ledger_file_decline(const struct ledger_key *key)
{
    mkdir(key->dir, 0700);
    mknod(declining_path_of(key).text, S_IFREG | 0600, 0);
}

bool ledger_file_is_declined(const struct ledger_key *key)
{
    return access(declining_path_of(key).text, F_OK) == 0;
}

void ledger_file_remove(const struct ledger_key *key)
{
    unlink(declining_path_of(key).text);
    unlink(path_of(key).text);
}

static struct path marker_in(const char *dir)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/" MARKER, dir);
    return path;
}

// The marker holds the monotonic time, which /run does not outlive.
void ledger_dir_begin_watching(const char *dir)
{
    if (ledger_dir_watching_ms(dir) > 0)
        return;
    mkdir(dir, 0700);
    int fd = open(marker_in(dir).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0) {
        dprintf(fd, "%lld\n", (long long)monotonic_ms());
        close(fd);
    }
}

int64_t ledger_dir_watching_ms(const char *dir)
{
    char text[32];
    uint64_t since;

    kernel_file_read(AT_FDCWD, marker_in(dir).text, text, sizeof text);
    return kernel_file_number(text, "", &since) ? MAX(monotonic_ms() - (int64_t)since, 1) : 0;
}
