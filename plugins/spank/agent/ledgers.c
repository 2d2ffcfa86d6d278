// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/ledgers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/disk.h"
#include "common/util/log.h"
#include "common/util/random.h"
#include "plugins/spank/sources/kernel_file.h"

#define LOCK_WAIT_MS (3 * SECOND_MS)
#define WATCHING_FILE "watching"

struct path ledger_path(const struct job_files *job, uint32_t layout)
{
    char ending[32];

    snprintf(ending, sizeof ending, "%u" LEDGER_ENDING, layout);
    return job_file_path(job, ending);
}

bool ledger_take(const struct ledger_file *file)
{
    return ledger_file_lock(file, monotonic_ms() + LOCK_WAIT_MS);
}

// Takes the descriptor over.
static int map_valid(struct ledger_file *file, int fd)
{
    *file = (struct ledger_file){.fd = fd};
    if (fd >= 0 && ledger_file_map(file) == 0 && ledger_is_valid(file->ledger, file->size))
        return 0;
    ledger_file_close(file);
    return -1;
}

int ledger_open(struct ledger_file *file, const char *path)
{
    return map_valid(file, open(path, O_RDWR | O_CLOEXEC));
}

int ledger_reopen_unmapped(int fd)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, O_RDWR | O_CLOEXEC);
}

int ledger_reopen(struct ledger_file *file, int fd)
{
    return map_valid(file, ledger_reopen_unmapped(fd));
}

static int make(struct ledger_file *file, const struct ledger_key *key)
{
    errno = ENOSPC;
    // Reserved now, because touching a page that a full /run cannot give would kill slurmstepd.
    if (disk_room(key->job.dir, 0) == ROOM_FOR_NOTHING ||
        fallocate(file->fd, 0, 0, (off_t)ledger_size(&key->shape)) < 0 || ledger_file_map(file) < 0)
        return -1;
    struct ledger *ledger = file->ledger;
    ledger_init(ledger, &key->shape, key->interval_ms, wall_ms(), monotonic_ms());
    for (uint32_t cpu = 0, core = 0; core < key->shape.cores && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &key->cpus))
            ledger_cores(ledger)[core++].cpu = cpu;
    snprintf(ledger->node, sizeof ledger->node, "%s", key->job.node);
    ledger->job_id = key->job.job_id;
    ledger->uid = key->uid;
    ledger->run_hint = key->run_hint;
    ledger->id = random_id();
    return 0;
}

// A node that was down when a run ended keeps that run's ledger. In doubt a new one is made: the
// ledgers of one run add up, but two runs in one ledger could not be parted.
static bool is_of_this_run(const struct ledger_file *file, const struct ledger_key *key)
{
    const struct ledger *ledger = file->ledger;
    bool opens_a_run = key->step_id == STEP_BATCH || key->step_id == STEP_EXTERN;

    if (ledger->uid != key->uid || (key->step_id == STEP_BATCH && ledger->has_batch_step))
        return false;
    return ledger_file_is_attended(file->fd) ||
           (!opens_a_run && !ledger->has_batch_step && !ledger->has_extern_step &&
            ledger->run_hint == key->run_hint);
}

enum outcome { FAILED = -1, JOINED, TRY_AGAIN };

// With the lock held.
static enum outcome join_or_make(struct ledger_file *file, const struct ledger_key *key,
                                 const char *path)
{
    struct stat opened, named;

    if (fstat(file->fd, &opened) < 0)
        return FAILED;
    if (stat(path, &named) < 0 || named.st_ino != opened.st_ino)
        return TRY_AGAIN;
    if (opened.st_size == 0)
        return make(file, key) < 0 ? FAILED : JOINED;
    if (ledger_file_map(file) < 0)
        return FAILED;
    // Its maker died before it was ready.
    if (!ledger_is_valid(file->ledger, file->size))
        return unlink(path) < 0 ? FAILED : TRY_AGAIN;
    if (is_of_this_run(file, key))
        return JOINED;
    return job_files_close(&key->job, NULL) < 0 ? FAILED : TRY_AGAIN;
}

int ledger_join(struct ledger_file *file, const struct ledger_key *key, struct failure *failure)
{
    const struct path path = ledger_path(&key->job, LEDGER_LAYOUT);
    enum outcome outcome = TRY_AGAIN;

    mkdir(key->job.dir, 0700);
    *file = (struct ledger_file){.fd = -1};
    for (int tries = 0; outcome == TRY_AGAIN && tries < 4; tries++) {
        ledger_file_close(file);
        file->fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        errno = file->fd >= 0 ? EBUSY : errno;
        outcome = file->fd >= 0 && ledger_take(file) ? join_or_make(file, key, path.text) : FAILED;
    }
    if (outcome == JOINED) {
        futimens(file->fd, NULL);
        return 0;
    }
    failure_describe(failure, "cannot use %s: %m", path.text);
    ledger_file_close(file);
    return -1;
}

static void note_loss(struct ledger *ledger, const char *step)
{
    struct failure text;

    failure_describe(&text, "job %u: the slurmstepd of %s has died", ledger->job_id, step);
    log_line(text.text);
    ledger_note_not_measured(ledger, REASON_MAIN, "what a step used after its slurmstepd died");
    ledger->delivery_due_ms = 0;
}

void ledger_end_lost_steps(const struct ledger_file *file)
{
    struct ledger *ledger = file->ledger;

    for (struct ledger_step *step = ledger->steps; step < ledger->steps + ledger->step_count;
         step++) {
        char name[32];
        if (step->ended || ledger_file_has_step(file->fd, step->id))
            continue;
        if (step_label(step->id))
            snprintf(name, sizeof name, "the %s step", step_label(step->id));
        else
            snprintf(name, sizeof name, "step %u", step->id);
        ledger_lose_step(ledger, step);
        note_loss(ledger, name);
    }
    // Those that there was no room to list show only once all are gone.
    if (ledger->steps_running > 0 && !ledger_file_is_attended(file->fd)) {
        ledger->steps_lost += ledger->steps_running;
        ledger->steps_running = 0;
        ledger->revision++;
        note_loss(ledger, "some step");
    }
}

static struct path watching_file(const char *dir)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/" WATCHING_FILE, dir);
    return path;
}

// The file holds the monotonic time, which /run does not outlive.
void ledger_dir_begin_watching(const char *dir)
{
    if (ledger_dir_watching_ms(dir, monotonic_ms()) > 0)
        return;
    int fd = open(watching_file(dir).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0) {
        dprintf(fd, "%lld\n", (long long)monotonic_ms());
        close(fd);
    }
}

int64_t ledger_dir_watching_ms(const char *dir, int64_t until_ms)
{
    char text[32];
    uint64_t since;

    kernel_file_read(AT_FDCWD, watching_file(dir).text, text, sizeof text);
    return kernel_file_number(text, "", &since) ? MAX(until_ms - (int64_t)since, 1) : 0;
}
