// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/spare.h"

#include <pthread.h>

#include "common/store/schema.h"

static struct {
    pthread_mutex_t mutex;
    struct store *store;
    bool is_allowed;
} spare = {.mutex = PTHREAD_MUTEX_INITIALIZER};

// Returns the one of the two that is not kept.
static struct store *exchange(struct store *offered)
{
    pthread_mutex_lock(&spare.mutex);
    struct store *left = spare.is_allowed ? spare.store : offered;
    if (spare.is_allowed)
        spare.store = offered;
    pthread_mutex_unlock(&spare.mutex);
    return left;
}

struct store *store_borrow(const char *path, struct failure *failure)
{
    struct store *store = exchange(NULL);

    if (store && !store_has_moved(store)) {
        schema_open(store, STORE_READ);
        if (!store->fault)
            return store;
    }
    store_close(store);
    return store_open(path, STORE_READ, failure);
}

// Temporary tables belong to one query, or stand in for what an upgrade will bring. A handle
// without locks would not see later writes.
static bool can_serve_again(struct store *store)
{
    return !store->is_damaged && store->unlocked_mtime.tv_sec == 0 &&
           sql_number(store, "SELECT count(*) FROM sqlite_temp_master") == 0 && !store->fault;
}

void store_give_back(struct store *store)
{
    if (store && can_serve_again(store)) {
        // Pages in its cache would hide damage to the file.
        sqlite3_db_release_memory(store->db);
        store = exchange(store);
    }
    store_close(store);
}

void store_allow_spare(bool is_allowed)
{
    pthread_mutex_lock(&spare.mutex);
    store_close(spare.store);
    spare.store = NULL;
    spare.is_allowed = is_allowed;
    pthread_mutex_unlock(&spare.mutex);
}
