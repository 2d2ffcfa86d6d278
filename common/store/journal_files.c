// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/journal_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/buffer.h"
#include "common/util/parse.h"

#define ENDING "-running."
#define DRAFT 0

// More than a request can bring.
#define ENTRY_MAX_BYTES (2 * MIB)

// Comes before each entry. Its size is little-endian.
struct frame {
    uint32_t size;
    uint8_t checksum[crypto_shorthash_BYTES];
};

struct path {
    char text[PATH_MAX + 32];
};

static struct path path_of(const struct journal_files *files, uint32_t number)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s" ENDING "%u", files->store, number);
    return path;
}

static struct frame frame_of(const uint8_t *bytes, size_t size)
{
    static const uint8_t no_key[crypto_shorthash_KEYBYTES];
    struct frame frame = {.size = htole32((uint32_t)size)};

    crypto_shorthash(frame.checksum, bytes, size, no_key);
    return frame;
}

// Of the errors, only these say nothing of the files.
static int status_of_errno(void)
{
    return errno == ENOMEM || errno == EMFILE || errno == ENFILE ? -1 : 0;
}

// As journal_files_read. It moves the offset on to the next entry, if it can tell where that is.
static int read_entry(int fd, struct arena *arena, uint32_t *offset, JournalEntry **entry)
{
    struct frame frame;

    *entry = NULL;
    errno = 0;
    if (pread(fd, &frame, sizeof frame, *offset) != sizeof frame ||
        le32toh(frame.size) > ENTRY_MAX_BYTES)
        return status_of_errno();
    uint32_t size = le32toh(frame.size);
    uint8_t *bytes = arena_array(arena, size, 1);
    if (!bytes || pread(fd, bytes, size, (off_t)(*offset + sizeof frame)) != (ssize_t)size)
        return status_of_errno();
    const struct frame found = frame_of(bytes, size);
    *offset += sizeof frame + size;
    if (memcmp(&frame, &found, sizeof frame) == 0)
        *entry = arena_unpack(arena, &journal_entry__descriptor, bytes, size);
    return *entry ? 0 : status_of_errno();
}

int journal_files_read(const struct journal_files *files, struct arena *arena, uint64_t position,
                       JournalEntry **entry)
{
    int fd = open(path_of(files, FILE_OF(position)).text, O_RDONLY | O_CLOEXEC);

    *entry = NULL;
    if (fd < 0)
        return status_of_errno();
    int status = read_entry(fd, arena, &(uint32_t){(uint32_t)position}, entry);
    close(fd);
    *entry = *entry && (*entry)->position == position ? *entry : NULL;
    return status;
}

// Deletes the files below a number. Returns the highest that is left, 0 if none is, and -1 if they
// cannot be listed.
static int64_t delete_before(const struct journal_files *files, uint64_t oldest_kept)
{
    char pattern[2 * sizeof files->store + sizeof ENDING + 1], *end = pattern;
    glob_t found = {0};
    uint32_t highest = 0, number;

    for (const char *c = files->store; *c; *end++ = *c++)
        if (strchr("\\*?[", *c))
            *end++ = '\\';
    stpcpy(end, ENDING "*");
    int status = glob(pattern, GLOB_NOSORT | GLOB_ERR, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (parse_uint32(found.gl_pathv[i] + strlen(files->store) + strlen(ENDING), &number) < 0)
            continue;
        if (number < oldest_kept)
            unlink(found.gl_pathv[i]);
        else
            highest = MAX(highest, number);
    }
    globfree(&found);
    return status == 0 || status == GLOB_NOMATCH ? (int64_t)highest : -1;
}

int journal_files_scan(struct journal_files *files,
                       int (*take)(void *context, const JournalEntry *), void *context)
{
    int64_t newest = delete_before(files, DRAFT + 1);
    uint32_t offset = 0;
    int status = 0;

    if (newest <= 0)
        return (int)newest;
    files->newest = MAX(files->newest, (uint32_t)newest);
    int fd = open(path_of(files, (uint32_t)newest).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return status_of_errno();
    for (uint32_t before = UINT32_MAX; offset != before && status == 0;) {
        struct arena arena = {0};
        JournalEntry *entry;
        before = offset;
        status = read_entry(fd, &arena, &offset, &entry);
        if (entry)
            status = take(context, entry);
        arena_free(&arena);
    }
    close(fd);
    return status;
}

bool journal_files_are_disturbed(const struct journal_files *files)
{
    struct stat opened, named;

    return files->fd >= 0 && fstat(files->fd, &opened) == 0 &&
           (stat(path_of(files, files->newest).text, &named) < 0 || named.st_ino != opened.st_ino ||
            named.st_size != files->size || !(named.st_mode & S_IRUSR));
}

void journal_files_close(struct journal_files *files)
{
    if (files->fd >= 0)
        close(files->fd);
    files->fd = -1;
}

void journal_files_delete_all(struct journal_files *files)
{
    journal_files_close(files);
    delete_before(files, UINT64_MAX);
}

int journal_files_begin(struct journal_files *files)
{
    // Its entries may not have been synced, and the next file's lead to them.
    if (files->fd >= 0 && fdatasync(files->fd) < 0)
        return -1;
    journal_files_close(files);
    files->size = 0;
    files->fd = open(path_of(files, DRAFT).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return files->fd < 0 ? -1 : 0;
}

int journal_files_publish(struct journal_files *files, uint32_t oldest_needed)
{
    struct path named = path_of(files, files->newest + 1);

    if (fdatasync(files->fd) < 0 || rename(path_of(files, DRAFT).text, named.text) < 0)
        return -1;
    files->newest++;
    int folder = open(dirname(named.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int status = folder < 0 ? -1 : fsync(folder);
    if (folder >= 0)
        close(folder);
    if (status == 0)
        delete_before(files, MIN(oldest_needed, files->newest));
    return status;
}

int journal_files_append(struct journal_files *files, const JournalEntry *entry)
{
    struct buffer framed = {0};
    bool is_written = false;

    if (buffer_extend(&framed, sizeof(struct frame)) &&
        buffer_append_message(&framed, &entry->base) == 0) {
        const struct frame frame =
            frame_of(framed.bytes + sizeof frame, framed.size - sizeof frame);
        memcpy(framed.bytes, &frame, sizeof frame);
        errno = ENOSPC; // what a short write means
        is_written = write(files->fd, framed.bytes, framed.size) == (ssize_t)framed.size;
    }
    files->size += (uint32_t)framed.size;
    buffer_free(&framed);
    return is_written ? 0 : -1;
}
