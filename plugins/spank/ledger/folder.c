// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/random.h"

struct path job_file_path(const struct job_files *job, const char *ending)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s.%u.%s", job->dir, job->node, job->job_id, ending);
    return path;
}

void job_files_mark(const struct job_files *job, const char *mark)
{
    mkdir(job->dir, 0700);
    mknod(job_file_path(job, mark).text, S_IFREG | 0600, 0);
}

bool job_files_have_mark(const struct job_files *job, const char *mark)
{
    return access(job_file_path(job, mark).text, F_OK) == 0;
}

static int move_files(const struct job_files *job, int folder_fd)
{
    const struct path start = job_file_path(job, "");
    const char *prefix = start.text + strlen(job->dir) + 1;
    DIR *listing = opendir(job->dir);

    if (!listing)
        return -1;
    bool is_denied = false;
    for (const struct dirent *entry; (entry = readdir(listing));)
        is_denied |= strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
                     renameat(dirfd(listing), entry->d_name, folder_fd, entry->d_name) < 0 &&
                     errno == EACCES;
    closedir(listing);
    errno = EACCES;
    return is_denied ? -1 : 0;
}

static int write_note(int folder_fd, const struct epilog_note *note)
{
    int fd = openat(folder_fd, EPILOG_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int status = fd >= 0 && write(fd, note, sizeof *note) == sizeof *note ? 0 : -1;

    if (fd >= 0)
        close(fd);
    return status;
}

int job_files_close(const struct job_files *job, const struct epilog_note *note)
{
    uint64_t id = note ? note->id : random_id();
    struct path draft, closed;

    snprintf(draft.text, sizeof draft.text, "%s/" DRAFT_PREFIX "%" PRIx64, job->dir, id);
    snprintf(closed.text, sizeof closed.text, "%s/" CLOSED_PREFIX "%" PRIx64, job->dir, id);
    mkdir(job->dir, 0700);
    int fd =
        mkdir(draft.text, 0700) < 0 && errno != EEXIST ? -1 : open(draft.text, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int status = move_files(job, fd) < 0 || (note && write_note(fd, note) < 0) ? -1 : 0;
    close(fd);
    if (status < 0 && errno == EACCES)
        return -1;
    return rename(draft.text, closed.text) < 0 ? -1 : status;
}
