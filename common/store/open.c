// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/open.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/functions.h"
#include "common/store/migrations.h"
#include "common/store/schema.h"
#include "common/store/statements.h"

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

// Every program that has a store open keeps this file beside it.
static bool has_shm_file(const char *path)
{
    char shm[PATH_MAX];

    snprintf(shm, sizeof shm, "%s-shm", path);
    return access(shm, F_OK) == 0;
}

// To take locks, even a reader makes files beside a store, and it cannot remove them. So a copy is
// read without locks, as is a store in a folder that cannot be written. Returns the URI's options.
static const char *choose_locking(struct store *store, const char *given_path, enum store_mode mode)
{
    char path[PATH_MAX], folder[PATH_MAX];
    struct stat status;

    if (mode == STORE_WRITE || !realpath(given_path, path) || stat(path, &status) < 0)
        return "";
    folder_of(path, folder);
    bool has_log = log_bytes(path) > 0;
    if (!(mode == STORE_READ_COPY && !has_shm_file(path)) && (has_log || access(folder, W_OK) == 0))
        return "";
    store->unlocked_mtime = status.st_mtim;
    return has_log ? "?vfs=unix-none" : "?immutable=1";
}

static void connect_to(struct store *store, const char *path, enum store_mode mode)
{
    int flags =
        mode == STORE_WRITE ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    const char *options = choose_locking(store, path, mode);
    sqlite3_str *text = sqlite3_str_new(NULL);

    sqlite3_str_appendall(text, "file:");
    for (const char *c = path; *c; c++)
        sqlite3_str_appendf(text, "%%%02X", (uint8_t)*c);
    char *uri = sql_finish_text(store, text, options);
    if (uri)
        sql_check(store, sqlite3_open_v2(uri, &store->db,
                                         flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_free(uri);
    if (*options && !store->fault) {
        // In this mode SQLite keeps the index of a log in memory.
        sql_script(store, "PRAGMA main.locking_mode = EXCLUSIVE");
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
}

void check_unchanged(struct store *store)
{
    const struct timespec *opened = &store->unlocked_mtime;
    struct stat status;

    if (opened->tv_sec == 0 || stat(sqlite3_db_filename(store->db, "main"), &status) < 0 ||
        (status.st_mtim.tv_sec == opened->tv_sec && status.st_mtim.tv_nsec == opened->tv_nsec))
        return;
    sql_forget_fault(store);
    store->is_damaged = false;
    sql_fail(store, "it was written to while it was being read; try again");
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

struct store *open_with_migrations(const char *path, enum store_mode mode,
                                   const struct migration *table, struct failure *failure)
{
    if (mode == STORE_WRITE && store_check_place(path, failure) < 0)
        return NULL;
    struct store *store = calloc(1, sizeof *store);
    if (!store) {
        failure_describe(failure, "out of memory");
        return NULL;
    }
    store->migrations = table;
    connect_to(store, path, mode);
    if (!store->fault && mode == STORE_WRITE)
        check_damage_mark(store);
    // SQLite would go on, and make files beside it that stay read-only once the store is not.
    if (!store->fault && mode == STORE_WRITE && sqlite3_db_readonly(store->db, "main"))
        sql_fail(store, "it is read-only");
    if (!store->fault) {
        sqlite3_busy_timeout(store->db, BUSY_MS);
        functions_define(store);
        schema_open(store, mode);
        statements_build(store, mode);
    }
    if (!store->fault)
        return store;
    failure_describe(failure, "store %s: %s", path, store->failure.text);
    store_close(store);
    return NULL;
}

struct store *store_open(const char *path, enum store_mode mode, struct failure *failure)
{
    return open_with_migrations(path, mode, migrations, failure);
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

bool fold_log_at_once(struct store *store)
{
    sqlite3_busy_timeout(store->db, 0);
    int status = sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->db, BUSY_MS);
    if (status != SQLITE_BUSY)
        sql_check(store, status);
    return status == SQLITE_OK;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENTS_MAX; i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->db);
    statements_free(store);
    free(store);
}
