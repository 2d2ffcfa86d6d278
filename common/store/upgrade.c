// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/upgrade.h"

#include "common/store/columns.h"
#include "common/store/migrations.h"
#include "common/store/open.h"
#include "common/store/schema.h"
#include "common/store/tables.h"
#include "common/util/clock.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here
#define FOR_EACH_MIGRATION(each, store)                                                            \
    for (const struct migration *each = (store)->migrations; (each)->name; (each)++)
// NOLINTEND(bugprone-macro-parentheses)

// A row of `upgrades`.
struct progress {
    bool has_begun;
    int64_t derivation, first_run, next_run, next_node, skipped;
};

static bool has_upgrades_table(struct store *store)
{
    return sql_number(store, "SELECT 1 FROM sqlite_master WHERE name = 'upgrades'");
}

static struct progress load_progress(struct store *store, const char *name)
{
    static const char find[] =
        "SELECT derivation, first_run, next_run, next_node, skipped FROM upgrades WHERE name = ?1";
    struct progress progress = {0};
    int64_t *const columns[] = {&progress.derivation, &progress.first_run, &progress.next_run,
                                &progress.next_node, &progress.skipped};

    if (!has_upgrades_table(store))
        return progress;
    sqlite3_stmt *row = sql_bind(store, find, "t", name);
    progress.has_begun = sql_step(store, row);
    for (size_t i = 0; progress.has_begun && i < LENGTH(columns); i++)
        *columns[i] = sqlite3_column_int64(row, (int)i);
    sqlite3_reset(row);
    return progress;
}

// Whether this release began it, and the first release has stored no record since.
static bool is_of_this_release(struct store *store, const struct progress *progress)
{
    return progress->derivation == derivation &&
           !sql_number(store, "SELECT derivation IS NULL FROM records ORDER BY rowid DESC LIMIT 1");
}

static void save_progress(struct store *store, const char *name, const struct progress *progress)
{
    SQL_RUN(store,
            "INSERT OR REPLACE INTO upgrades (name, derivation, first_run, next_run, next_node,"
            " skipped) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            "tiiiii", name, derivation, progress->first_run, progress->next_run,
            progress->next_node, progress->skipped);
}

int upgrade_format(const struct store *store)
{
    int format = FORMAT_OLDEST;

    FOR_EACH_MIGRATION (migration, store)
        format = MAX(format, migration->format);
    return format;
}

void upgrade_begin(struct store *store, bool is_new)
{
    if (!has_upgrades_table(store)) {
        sqlite3_str *sql = sqlite3_str_new(store->db);
        tables_append_upgrades(sql);
        sql_run_built(store, sql);
    }
    FOR_EACH_MIGRATION (migration, store) {
        const struct progress progress = load_progress(store, migration->name);
        if (migration->repeats ? is_of_this_release(store, &progress) : progress.has_begun)
            continue;
        if (migration->begin && !is_new)
            migration->begin(store);
        int64_t first = migration->convert ? sql_number(store, "SELECT max(run) FROM jobs") : 0;
        save_progress(store, migration->name,
                      &(struct progress){.first_run = first, .next_run = first});
    }
    columns_add_missing(store);
    if (sql_number(store, "PRAGMA user_version") != upgrade_format(store))
        sql_run_formatted(store, "PRAGMA user_version = %d", upgrade_format(store));
}

void upgrade_stand_in(struct store *store)
{
    FOR_EACH_MIGRATION (migration, store)
        if (migration->stand_in && !load_progress(store, migration->name).has_begun)
            migration->stand_in(store);
    // The fields and metrics are in the checksum, so this release's rebuild implies its columns.
    if (load_progress(store, REBUILD_NAME).derivation != derivation)
        columns_stand_in(store);
}

int64_t upgrade_last_stale_run(struct store *store)
{
    const struct progress progress = load_progress(store, REBUILD_NAME);
    return is_of_this_release(store, &progress) ? progress.next_run : INT64_MAX;
}

static struct upgrade describe(struct store *store, const char *name,
                               const struct progress *progress)
{
    // Run ids have few gaps, except at the start, where keep_jobs has deleted.
    double below = (double)sql_number(store, "SELECT min(run) FROM jobs") - 1;
    double left = (double)progress->next_run - below, all = (double)progress->first_run - below;

    return (struct upgrade){name, left > 0 ? 1 - left / all : 1, progress->skipped};
}

static const struct migration *find_pending(struct store *store, struct progress *progress)
{
    FOR_EACH_MIGRATION (migration, store) {
        *progress = load_progress(store, migration->name);
        if (progress->next_run > 0)
            return migration;
    }
    return NULL;
}

struct upgrade upgrade_pending(struct store *store)
{
    struct progress progress;
    const struct migration *migration = find_pending(store, &progress);

    return migration ? describe(store, migration->name, &progress) : (struct upgrade){0};
}

// Moves `progress` on to the next run that exists, and fills in its ids. Returns false at the end.
static bool find_next_run(struct store *store, struct progress *progress,
                          struct conversion *conversion)
{
    sqlite3_stmt *row = sql_bind(
        store, "SELECT run, job_id, uid FROM jobs WHERE run <= ?1 ORDER BY run DESC LIMIT 1", "i",
        progress->next_run);
    int64_t run = sql_step(store, row) ? sqlite3_column_int64(row, 0) : 0;

    conversion->next_node = progress->next_node =
        run == progress->next_run ? progress->next_node : 0;
    conversion->run = progress->next_run = MAX(run, 0);
    if (run > 0) {
        conversion->job_id = sqlite3_column_int64(row, 1);
        conversion->uid = sqlite3_column_int64(row, 2);
    }
    sqlite3_reset(row);
    return run > 0;
}

static void convert_runs(struct store *store, const struct migration *migration,
                         struct progress *progress, int64_t now_ms, int64_t budget_ms)
{
    struct conversion conversion = {.first_run = progress->first_run, .now_ms = now_ms};
    int64_t deadline = monotonic_ms() + budget_ms;

    while (find_next_run(store, progress, &conversion)) {
        conversion.budget_ms = ms_until(deadline);
        SQL_RUN(store, "SAVEPOINT run", "");
        bool is_done = migration->convert(store, &conversion);
        if (store->fault == FAULT_OF_MESSAGE) {
            sql_forget_fault(store);
            SQL_RUN(store, "ROLLBACK TO run", "");
            progress->skipped++;
            is_done = true;
        }
        SQL_RUN(store, "RELEASE run", "");
        progress->next_run -= is_done;
        progress->next_node = is_done ? 0 : conversion.next_node;
        if (!is_done || ms_until(deadline) == 0)
            break;
    }
    save_progress(store, migration->name, progress);
}

// Deliveries need the space more, and an upgrade must not be why readers are cut off.
static const char *reason_to_wait(struct store *store)
{
    if (store_room(store) != ROOM_FOR_ALL)
        return "the store's disk is nearly full";
    if (store_log_bytes(store) > LOG_KEPT_BYTES && !fold_log_at_once(store))
        return "a reader keeps the store's log from being folded in";
    return NULL;
}

enum upgrade_status store_upgrade(struct store *store, int64_t now_ms, int64_t budget_ms,
                                  struct upgrade *upgrade, struct failure *failure)
{
    struct progress progress;
    const struct migration *migration = find_pending(store, &progress);
    const char *reason = migration ? reason_to_wait(store) : NULL;

    if (migration && !reason) {
        schema_begin_writing(store);
        convert_runs(store, migration, &progress, now_ms, budget_ms);
    }
    *upgrade = migration ? describe(store, migration->name, &progress) : (struct upgrade){0};
    if (sql_finish(store, failure) < 0)
        return UPGRADE_FAILED;
    if (reason) {
        failure_describe(failure, "%s", reason);
        return UPGRADE_WAITS;
    }
    return !migration ? UPGRADE_NONE : progress.next_run > 0 ? UPGRADE_GOES_ON : UPGRADE_ENDED;
}
