// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/clock.h"

// Locks on single bytes of the file. The kernel frees them when a slurmstepd is killed. The first
// two are the same in every layout.
enum {
    BYTE_CHANGING, // held by whoever reads or changes the ledger
    BYTE_ATTENDED, // shared by every step that has joined it
    BYTE_OF_STEP_0,
};

static bool set_lock(int fd, off_t byte, short type)
{
    struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

static bool is_locked(int fd, off_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

int ledger_file_map(struct ledger_file *file)
{
    struct stat status;

    if (fstat(file->fd, &status) < 0)
        return -1;
    void *memory = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_POPULATE, file->fd, 0);
    if (memory == MAP_FAILED)
        return -1;
    file->ledger = memory;
    file->size = (size_t)status.st_size;
    return 0;
}

void ledger_file_close(struct ledger_file *file)
{
    if (file->ledger)
        munmap(file->ledger, file->size);
    if (file->fd >= 0)
        close(file->fd);
    *file = (struct ledger_file){.fd = -1};
}

bool ledger_file_lock(const struct ledger_file *file, int64_t deadline)
{
    for (int64_t pause = 1; !set_lock(file->fd, BYTE_CHANGING, F_WRLCK); pause = MIN(pause + 1, 10))
        if (!pause_before(deadline, pause))
            return false;
    return true;
}

void ledger_file_unlock(const struct ledger_file *file)
{
    set_lock(file->fd, BYTE_CHANGING, F_UNLCK);
}

bool ledger_file_attend(int fd, uint32_t step_id)
{
    return set_lock(fd, BYTE_ATTENDED, F_RDLCK) &&
           set_lock(fd, BYTE_OF_STEP_0 + (off_t)step_id, F_RDLCK);
}

bool ledger_file_is_attended(int fd)
{
    return is_locked(fd, BYTE_ATTENDED);
}

bool ledger_file_has_step(int fd, uint32_t step_id)
{
    return is_locked(fd, BYTE_OF_STEP_0 + (off_t)step_id);
}
