// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/base/temporary.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

FILE *temporary_file(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];

    if (!folder || !*folder)
        return tmpfile();
    snprintf(path, sizeof path, "%s/jobeff.XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return tmpfile();
    unlink(path);
    FILE *file = fdopen(fd, "w+");
    if (!file)
        close(fd);
    return file;
}
