// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/open_ledgers.h"

#include <stdlib.h>
#include <sys/stat.h>

struct open_ledger {
    LIST_ENTRY(open_ledger) link;
    struct ledger_file file;
    ino_t inode;
    bool is_wanted;
};

// The name may have gone to another file since the caller saw it.
static struct open_ledger *add(struct open_ledgers *ledgers, const char *path)
{
    struct open_ledger *added = calloc(1, sizeof *added);
    struct stat status;

    if (!added || ledger_open(&added->file, path) < 0) {
        free(added);
        return NULL;
    }
    added->inode = fstat(added->file.fd, &status) == 0 ? status.st_ino : 0;
    LIST_INSERT_HEAD(ledgers, added, link);
    return added;
}

struct ledger_file *open_ledgers_get(struct open_ledgers *ledgers, const char *path, ino_t inode)
{
    struct open_ledger *found = LIST_FIRST(ledgers);

    while (found && found->inode != inode)
        found = LIST_NEXT(found, link);
    found = found ? found : add(ledgers, path);
    if (!found || !ledger_is_valid(found->file.ledger, found->file.size))
        return NULL;
    found->is_wanted = true;
    return &found->file;
}

void open_ledgers_sweep(struct open_ledgers *ledgers)
{
    for (struct open_ledger *each = LIST_FIRST(ledgers), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->is_wanted) {
            each->is_wanted = false;
            continue;
        }
        LIST_REMOVE(each, link);
        ledger_file_close(&each->file);
        free(each);
    }
}
