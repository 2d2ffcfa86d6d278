// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/spool_reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/wire/frame.h"
#include "common/wire/unpacking.h"
#include "common/wire/validate.h"

#define BATCH_FILES 256
#define LOCK_POLL_MS 50

// A draft this old was left by a writer that died.
#define DRAFT_MS HOUR_MS

struct batch {
    int dir_fd;
    struct buffer requests;
    char names[BATCH_FILES][SPOOL_ID_DIGITS + sizeof SPOOL_READY];
    size_t count, set_aside;
    struct failure *failure; // also says why the last file was set aside or put off
    bool has_put_off, lacks_unpacker;
};

enum verdict { IS_GOOD, IS_BAD, IS_NOT_READ, IS_PUT_OFF };

// A report's times are on the clock as it was then, which may since have been set.
static int allow_for_clock_step(Request *request, struct buffer *content)
{
    int64_t step_ms = boot_time_ms() - request->boot_time_ms;

    if (request->boot_id != boot_id() || !request->has_boot_time_ms || llabs(step_ms) < SECOND_MS)
        return 0;
    for (size_t i = 0; i < request->n_reports; i++)
        SET_FIELD(request->reports[i], clock_step_ms, request->reports[i]->clock_step_ms + step_ms);
    content->size = 0;
    return buffer_append_message(content, &request->base);
}

static enum verdict unpack_snapshot(struct batch *batch, struct arena *arena,
                                    const Snapshot *snapshot, struct buffer *content,
                                    struct failure *why)
{
    Request request = REQUEST__INIT;
    Record *record;

    if (batch->lacks_unpacker)
        return IS_NOT_READ;

    int status = snapshot_unpack(arena, snapshot, &record, why);
    batch->lacks_unpacker = status < 0;
    if (status != 0)
        return IS_PUT_OFF;
    if (!record)
        return IS_BAD;
    request.records = &record;
    request.n_records = 1;
    content->size = 0;
    return buffer_append_message(content, &request.base) < 0 ? IS_NOT_READ : IS_GOOD;
}

// Leaves in `content` what is to be delivered.
static enum verdict judge(struct batch *batch, struct buffer *content, struct failure *why)
{
    struct arena scratch = {0};
    Request *request = arena_unpack(&scratch, &request__descriptor, content->bytes, content->size);
    enum verdict verdict = IS_BAD;

    if (request && request->snapshot)
        verdict = unpack_snapshot(batch, &scratch, request->snapshot, content, why);
    else if (request && request->n_records + request->n_reports > 0 && !request->query &&
             request_is_valid(request) && allow_for_clock_step(request, content) == 0)
        verdict = IS_GOOD;
    arena_free(&scratch);
    return verdict == IS_GOOD && content->size > FRAME_BODY_MAX_BYTES ? IS_BAD : verdict;
}

// A file that cannot be read now is left for next time.
static enum verdict read_request(struct batch *batch, const char *name, struct buffer *content)
{
    int dir_fd = batch->dir_fd;
    int fd = openat(dir_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct failure why = {"it is torn"};
    enum verdict verdict = IS_NOT_READ;
    struct stat status;

    if (fd < 0)
        return IS_NOT_READ;
    if (fstat(fd, &status) == 0) {
        size_t size = (size_t)status.st_size;
        if (!S_ISREG(status.st_mode) || size > SNAPSHOT_MAX_BYTES)
            verdict = IS_BAD;
        else if (buffer_extend(content, size) && read(fd, content->bytes, size) == (ssize_t)size)
            verdict = judge(batch, content, &why);
    }
    close(fd);
    if (verdict == IS_PUT_OFF || (verdict == IS_BAD && !batch->has_put_off))
        *batch->failure = why;
    batch->has_put_off |= verdict == IS_PUT_OFF;
    if (verdict == IS_BAD) {
        char aside[SPOOL_ID_DIGITS + sizeof SPOOL_BAD];
        snprintf(aside, sizeof aside, "%.*s" SPOOL_BAD, SPOOL_ID_DIGITS, name);
        batch->set_aside += renameat(dir_fd, name, dir_fd, aside) == 0;
    }
    return verdict;
}

static int hand_over(struct batch *batch, spool_take_fn *take, void *context,
                     struct failure *failure)
{
    if (batch->count > 0 && take(context, &batch->requests, failure) < 0)
        return -1;
    while (batch->count > 0)
        unlinkat(batch->dir_fd, batch->names[--batch->count], 0);
    batch->requests.size = 0;
    return 0;
}

bool spool_name_ends_in(const char *name, const char *ending)
{
    return strlen(name) > SPOOL_ID_DIGITS && strcmp(name + SPOOL_ID_DIGITS, ending) == 0;
}

static void remove_if_abandoned(int dir_fd, const char *name)
{
    struct stat status;

    if (spool_name_ends_in(name, SPOOL_DRAFT) && fstatat(dir_fd, name, &status, 0) == 0 &&
        wall_ms() - status.st_mtime * SECOND_MS > DRAFT_MS)
        unlinkat(dir_fd, name, 0);
}

static int drain(DIR *listing, spool_take_fn *take, void *context, int64_t deadline,
                 struct failure *failure)
{
    struct batch batch = {.dir_fd = dirfd(listing), .failure = failure};
    struct buffer content = {0};
    int status = 0;

    for (const struct dirent *entry; status == 0 && (entry = readdir(listing));) {
        content.size = 0;
        remove_if_abandoned(batch.dir_fd, entry->d_name);
        if (!spool_name_ends_in(entry->d_name, SPOOL_READY) ||
            read_request(&batch, entry->d_name, &content) != IS_GOOD)
            continue;
        if (batch.count == BATCH_FILES || batch.requests.size + content.size > FRAME_BODY_MAX_BYTES)
            status = hand_over(&batch, take, context, failure);
        if (status == 0 && ms_until(deadline) == 0)
            status = FAIL(failure, "there was no time for all of the spool");
        if (status == 0 && buffer_append(&batch.requests, content.bytes, content.size) == 0)
            memcpy(batch.names[batch.count++], entry->d_name, sizeof batch.names[0]);
    }
    if (status == 0)
        status = hand_over(&batch, take, context, failure);
    buffer_free(&content);
    buffer_free(&batch.requests);
    return status < 0 || batch.has_put_off ? -1 : batch.set_aside > 0;
}

static int drain_folder(int fd, spool_take_fn *take, void *context, int64_t deadline,
                        struct failure *failure)
{
    DIR *listing = fdopendir(fd);
    int status = 0;

    if (!listing) {
        close(fd);
        return FAIL(failure, "cannot list the spool: %m");
    }
    while (status == 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        if (!pause_before(deadline, LOCK_POLL_MS))
            status = FAIL(failure, "another process holds the spool, and has not let go in time");
    if (status == 0)
        status = drain(listing, take, context, deadline, failure);
    closedir(listing);
    return status;
}

int spool_drain(const struct spool *spool, spool_take_fn *take, void *context, int64_t deadline,
                struct failure *failure)
{
    int status = 0;

    // What is in memory is the least safe. A folder that cannot be read must not hold up the other.
    for (int place = SPOOL_PLACES - 1; place >= 0; place--) {
        int fd = spool_open_folder(spool, (enum spool_place)place);
        int drained = fd >= 0 ? drain_folder(fd, take, context, deadline, failure) : 0;
        if (drained < 0)
            return -1;
        if (drained > 0) {
            failure_describe(failure,
                             "a file of the spool %s is kept there as *" SPOOL_BAD ", since %s",
                             spool->dirs[place], failure->text);
            status = 1;
        }
        // A folder in memory that is someone else's was never written to.
        if (fd < 0 && place == ON_DISK && errno != ENOENT && errno != ENOTDIR)
            status = FAIL(failure, "cannot read the spool %s: %m", spool->dirs[place]);
    }
    return status;
}
