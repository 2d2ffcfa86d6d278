// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/link/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/link/frame.h"
#include "common/random.h"

#define READY ".request"
#define BATCH_FILES 256
#define BATCH_BYTES (FRAME_BODY_MAX_BYTES / 2) // a backup controller adds names before it sends
#define ID_DIGITS 16

struct batch {
    int dir_fd;
    struct buffer requests;
    char names[BATCH_FILES][ID_DIGITS + sizeof READY];
    size_t count;
};

static int write_file(const char *path, const struct buffer *content, enum durability durability)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;

    errno = ENOSPC; // what a short write means
    bool written = write(fd, content->bytes, content->size) == (ssize_t)content->size &&
                   (durability == SURVIVES_PROCESS || fdatasync(fd) == 0);
    int saved = errno;
    close(fd);
    if (!written)
        unlink(path);
    errno = saved;
    return written ? 0 : -1;
}

int spool_put(const char *dir, const Request *request, enum durability durability,
              struct failure *failure)
{
    char draft[PATH_MAX], ready[PATH_MAX];
    struct buffer content = {0};
    uint64_t id = random_id();

    snprintf(draft, sizeof draft, "%s/%0*" PRIx64 ".draft", dir, ID_DIGITS, id);
    snprintf(ready, sizeof ready, "%s/%0*" PRIx64 READY, dir, ID_DIGITS, id);
    int status = buffer_append_message(&content, &request->base);
    if (status == 0)
        status = write_file(draft, &content, durability);
    if (status < 0 && errno == ENOENT && (mkdir(dir, 0700) == 0 || errno == EEXIST))
        status = write_file(draft, &content, durability);
    if (status < 0 || rename(draft, ready) < 0)
        status = FAIL(failure, "cannot write to the spool %s: %m", dir);
    buffer_free(&content);
    return status;
}

static bool holds_facts(const struct buffer *content)
{
    struct arena scratch = {0};
    const Request *request =
        arena_unpack(&scratch, &request__descriptor, content->bytes, content->size);
    bool holds = request && request->n_records + request->n_reports > 0;
    arena_free(&scratch);
    return holds;
}

// Returns whether the file holds a Request. One that cannot be read now is left for next time.
static bool read_request(int dir_fd, const char *name, struct buffer *content)
{
    int fd = openat(dir_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    bool judged = false, valid = false;

    if (fd < 0)
        return false;
    if (fstat(fd, &status) == 0) {
        size_t size = (size_t)status.st_size;
        bool fits = S_ISREG(status.st_mode) && size <= FRAME_BODY_MAX_BYTES;
        judged = !fits ||
                 (buffer_extend(content, size) && read(fd, content->bytes, size) == (ssize_t)size);
        valid = fits && judged && holds_facts(content);
    }
    close(fd);
    if (judged && !valid) {
        char aside[ID_DIGITS + sizeof ".bad"];
        snprintf(aside, sizeof aside, "%.*s.bad", ID_DIGITS, name);
        renameat(dir_fd, name, dir_fd, aside);
    }
    return valid;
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

static bool is_ready(const char *name)
{
    return strlen(name) > ID_DIGITS && strcmp(name + ID_DIGITS, READY) == 0;
}

static int drain(DIR *listing, spool_take_fn *take, void *context, int64_t deadline,
                 struct failure *failure)
{
    struct batch batch = {.dir_fd = dirfd(listing)};
    struct buffer content = {0};
    const struct dirent *entry;
    int status = 0;

    while (status == 0 && ms_until(deadline) > 0 && (entry = readdir(listing))) {
        content.size = 0;
        if (!is_ready(entry->d_name) || !read_request(batch.dir_fd, entry->d_name, &content))
            continue;
        if (batch.count == BATCH_FILES || batch.requests.size + content.size > BATCH_BYTES)
            status = hand_over(&batch, take, context, failure);
        if (status == 0 && buffer_append(&batch.requests, content.bytes, content.size) == 0)
            memcpy(batch.names[batch.count++], entry->d_name, sizeof batch.names[0]);
    }
    if (status == 0)
        status = hand_over(&batch, take, context, failure);
    buffer_free(&content);
    buffer_free(&batch.requests);
    return status;
}

int spool_drain(const char *dir, spool_take_fn *take, void *context, int64_t deadline,
                struct failure *failure)
{
    DIR *listing = opendir(dir);
    if (!listing)
        return errno == ENOENT ? 0 : FAIL(failure, "cannot read the spool %s: %m", dir);

    int status = 0;
    if (flock(dirfd(listing), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        status = drain(listing, take, context, deadline, failure);
    closedir(listing);
    return status;
}
