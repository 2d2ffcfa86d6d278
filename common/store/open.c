// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/open.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/functions.h"
#include "common/store/schema.h"

// How long to wait for another program's lock. The sender then spools, and tries again.
#define BUSY_MS 1000

static void folder_of(const char *path, char folder[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    snprintf(folder, PATH_MAX, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
}

static uint64_t log_bytes(const char *path)
{
    char log[PATH_MAX];
    struct stat status;

    snprintf(log, sizeof log, "%s-wal", path);
    return stat(log, &status) == 0 ? (uint64_t)status.st_size : 0;
}

int store_check_place(const char *path, struct failure *failure)
{
    char folder[PATH_MAX];

    folder_of(path, folder);
    const char *kind = disk_shared_kind(access(path, F_OK) == 0 ? path : folder);
    return kind ? FAIL(failure,
                       "store %s: it is on %s, and SQLite's locks and shared memory are safe only "
                       "on a local disk. Set 'store:' to a file on one",
                       path, kind)
                : 0;
}

void store_sort_beside(const char *path)
{
    static char folder[PATH_MAX];

    folder_of(path, folder);
    sqlite3_temp_directory = folder;
}

// Even a reader makes files beside a store. Where it cannot, and no log shows the store to be in
// use, the file is read as the plain copy that it is.
static char *uri_of(const char *path, enum store_mode mode)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    char folder[PATH_MAX];

    folder_of(path, folder);
    sqlite3_str_appendall(uri, "file:");
    for (const char *c = path; *c; c++)
        sqlite3_str_appendf(uri, "%%%02X", (uint8_t)*c);
    if (mode == STORE_READ && access(folder, W_OK) < 0 && log_bytes(path) == 0)
        sqlite3_str_appendall(uri, "?immutable=1");
    return sqlite3_str_finish(uri);
}

static void damage_mark_path(const struct store *store, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s-damaged", sqlite3_db_filename(store->db, "main"));
}

void check_damage_mark(struct store *store)
{
    char mark[PATH_MAX];

    damage_mark_path(store, mark);
    if (access(mark, F_OK) == 0)
        sql_note_damage(store, "its -damaged file says what was found");
}

struct store *store_open(const char *path, enum store_mode mode, struct failure *failure)
{
    int flags =
        mode == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

    if (mode == STORE_WRITE && store_check_place(path, failure) < 0)
        return NULL;
    struct store *store = calloc(1, sizeof *store);
    char *uri = store ? uri_of(path, mode) : NULL;
    if (!uri) {
        failure_describe(failure, "out of memory");
        free(store);
        return NULL;
    }
    sql_check(store, sqlite3_open_v2(uri, &store->db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                                     NULL));
    sqlite3_free(uri);
    if (!store->fault && mode == STORE_WRITE)
        check_damage_mark(store);
    // SQLite would go on, and make files beside it that stay read-only once the store is not.
    if (!store->fault && mode == STORE_WRITE && sqlite3_db_readonly(store->db, "main"))
        sql_fail(store, "it is read-only");
    if (!store->fault) {
        sqlite3_busy_timeout(store->db, BUSY_MS);
        functions_define(store);
        schema_check(store, mode);
        schema_build_statements(store, mode);
    }
    if (!store->fault)
        return store;
    failure_describe(failure, "store %s: %s", path, store->failure.text);
    store_close(store);
    return NULL;
}

void store_mark_if_damaged(const struct store *store)
{
    char mark[PATH_MAX];

    damage_mark_path(store, mark);
    int fd = store->is_damaged ? open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (fd >= 0) {
        dprintf(fd, "%s\n", store->failure.text);
        close(fd);
    }
}

bool store_has_moved(const struct store *store)
{
    int has_moved = 0;

    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved && !store->is_damaged;
}

uint64_t store_log_bytes(const struct store *store)
{
    return log_bytes(sqlite3_db_filename(store->db, "main"));
}

int store_fold_log(struct store *store, struct failure *failure)
{
    sql_check(store,
              sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL));
    return sql_finish(store, failure);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENTS_MAX; i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->db);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        sqlite3_free(store->put[subject]);
        sqlite3_free(store->delete_of_run[subject]);
        sqlite3_free(store->delete_of_node[subject]);
    }
    sqlite3_free(store->put_sample);
    sqlite3_free(store->refresh_job);
    sqlite3_free(store->get_samples);
    free(store);
}
