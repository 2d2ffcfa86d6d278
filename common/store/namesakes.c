// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/namesakes.h"

#include <stdlib.h>
#include <string.h>

#include "common/store/messages.h"
#include "common/store/outcomes.h"
#include "common/store/tables.h"
#include "common/util/clock.h"

// Each request has two rows for each account, and the run that asks may be among them.
#define CANDIDATES_MAX 64
#define CACHED_FAMILIES 64

// A copy from before the table `outcomes` supplies that many of each owner's latest runs.
#define DERIVED_RUNS_MAX 1000

#define CANDIDATES                                                                                 \
    "SELECT run, job_id, outcome, nodes_held, cpus, gpu_count, memory_allocated_bytes >> 20,"      \
    " time_limit_seconds, round(elapsed_seconds), CASE WHEN submit_time NOT NULL THEN account END" \
    " FROM outcomes CROSS JOIN jobs USING (run, uid) WHERE outcomes.uid = ?1 AND family = ?2 AND "
#define LATEST_FIRST " ORDER BY outcomes.end_time DESC, outcomes.run DESC LIMIT ?3"

struct family {
    int64_t uid, hash;
};

struct candidate {
    int64_t run;
    Namesake namesake;
};

struct family_failures {
    bool is_filled;
    struct family family;
    size_t count;
    struct candidate latest[CANDIDATES_MAX];
};

static const char *text_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

// As in filter.c, an account counts only if Slurm's record gave it.
static bool may_see(struct viewer viewer, int64_t uid, const char *account)
{
    bool is_allowed = viewer.sees_all || viewer.uid == uid;

    for (size_t i = 0; account && i < viewer.account_count; i++)
        is_allowed |= strcmp(viewer.accounts[i], account) == 0;
    return is_allowed;
}

static bool next_candidate(struct store *store, sqlite3_stmt *row, struct viewer viewer,
                           struct family family, struct candidate *candidate)
{
    Namesake *namesake = &candidate->namesake;

    do {
        if (!sql_step(store, row))
            return false;
    } while (!may_see(viewer, family.uid, text_at(row, 9)));
    *candidate = (struct candidate){sqlite3_column_int64(row, 0), NAMESAKE__INIT};
    namesake->job_id = (uint32_t)sqlite3_column_int64(row, 1);
    namesake->outcome = (Outcome)sqlite3_column_int(row, 2);
    namesake->nodes = (uint32_t)sqlite3_column_int64(row, 3);
    namesake->cpus = (uint32_t)sqlite3_column_int64(row, 4);
    namesake->gpus = (uint32_t)sqlite3_column_int64(row, 5);
    if (sqlite3_column_type(row, 6) != SQLITE_NULL)
        SET_FIELD(namesake, memory_mib, (uint64_t)sqlite3_column_int64(row, 6));
    if (sqlite3_column_type(row, 7) != SQLITE_NULL)
        SET_FIELD(namesake, time_limit_seconds, sqlite3_column_int64(row, 7));
    namesake->elapsed_seconds = sqlite3_column_int64(row, 8);
    return true;
}

static void derive_outcome(struct store *store, int64_t id, int64_t job_id, int64_t uid)
{
    struct messages messages = {0};

    messages_load(store, &messages, job_id, uid, id);
    const Run run = messages_as_run(&messages);
    if (!store->fault && messages.rows.size > 0)
        outcomes_put(store, id, summarize(&messages.arena, &run, wall_ms()));
    messages_free(&messages);
}

static void derive_outcomes_once(struct store *store, struct buffer *done, int64_t uid)
{
    static const char latest[] =
        "SELECT run, job_id FROM jobs WHERE uid = ?1 ORDER BY " END_OR_NEVER " DESC LIMIT ?2";

    for (size_t i = 0; i < done->size / sizeof uid; i++)
        if (((const int64_t *)done->bytes)[i] == uid)
            return;
    if (buffer_append(done, &uid, sizeof uid) < 0)
        sql_fail(store, "out of memory");
    for (sqlite3_stmt *row = sql_bind(store, latest, "ii", uid, (int64_t)DERIVED_RUNS_MAX);
         sql_step(store, row);)
        derive_outcome(store, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), uid);
}

static const struct family_failures *failures_of(struct store *store, struct namesakes *namesakes,
                                                 struct family family)
{
    struct family_failures *failures =
        &namesakes->cache[((uint64_t)family.hash + (uint64_t)family.uid) % CACHED_FAMILIES];

    if (failures->is_filled && memcmp(&failures->family, &family, sizeof family) == 0)
        return failures;
    if (store->lacks_outcomes)
        derive_outcomes_once(store, &namesakes->derived_uids, family.uid);
    sqlite3_stmt *rows = sql_bind(store, CANDIDATES "is_recent" LATEST_FIRST, "iii", family.uid,
                                  family.hash, (int64_t)CANDIDATES_MAX);
    failures->is_filled = true;
    failures->family = family;
    for (failures->count = 0;
         failures->count < CANDIDATES_MAX && next_candidate(store, rows, namesakes->viewer, family,
                                                            &failures->latest[failures->count]);)
        failures->count++;
    return failures;
}

static bool is_alike(const Namesake *a, const Namesake *b)
{
    return a->outcome == b->outcome && a->nodes == b->nodes && a->cpus == b->cpus &&
           a->gpus == b->gpus && a->memory_mib == b->memory_mib &&
           a->time_limit_seconds == b->time_limit_seconds;
}

static void add_if_new(Run *message, Namesake *room, const Namesake *namesake)
{
    for (size_t i = 0; i < message->n_namesakes; i++)
        if (is_alike(&room[i], namesake))
            return;
    room[message->n_namesakes] = *namesake;
    message->namesakes[message->n_namesakes] = &room[message->n_namesakes];
    message->n_namesakes++;
}

// They are what a run that fails with less is sent back to.
static void add_typed_options(struct store *store, int64_t run, struct candidate *success,
                              struct arena *arena)
{
    static const char held_more[] =
        "SELECT good.uid FROM jobs AS good, jobs AS own WHERE good.run = ?1 AND own.run = ?2"
        " AND good.\"partition\" = own.\"partition\" AND (good.cpus > own.cpus"
        " OR good.gpu_count > ifnull(own.gpu_count, 0)"
        " OR good.memory_allocated_bytes > own.memory_allocated_bytes)";
    sqlite3_stmt *row = sql_bind(store, held_more, "ii", success->run, run);
    struct messages messages = {0};

    if (!sql_step(store, row))
        return;
    messages_load(store, &messages, success->namesake.job_id, sqlite3_column_int64(row, 0),
                  success->run);

    const Run loaded = messages_as_run(&messages);
    for (size_t i = 0; i < loaded.n_reports; i++) {
        const Record *record = loaded.reports[i]->environment_record;
        if (record && record->typed_options)
            success->namesake.typed_options = arena_strdup(arena, record->typed_options);
    }
    messages_free(&messages);
}

void namesakes_find(struct store *store, struct namesakes *namesakes, int64_t run,
                    struct arena *arena, Run *message)
{
    sqlite3_stmt *own = sql_bind(store,
                                 "SELECT uid, name, comment, work_dir, start_time FROM jobs"
                                 " WHERE run = ?1 AND start_time NOT NULL",
                                 "i", run);
    if (!sql_step(store, own))
        return;
    const struct family family = {
        sqlite3_column_int64(own, 0),
        outcomes_family(text_at(own, 1), text_at(own, 2), text_at(own, 3))};
    Namesake *room = arena_array(arena, NAMESAKE_FAILURES_MAX + 1, sizeof *room);

    message->namesakes = arena_array(arena, NAMESAKE_FAILURES_MAX + 1, sizeof(void *));
    if (!namesakes->cache)
        namesakes->cache = calloc(CACHED_FAMILIES, sizeof *namesakes->cache);
    if (!room || !message->namesakes || !namesakes->cache) {
        sql_fail(store, "out of memory");
        return;
    }
    const struct family_failures *failures = failures_of(store, namesakes, family);
    for (size_t i = 0; i < failures->count && message->n_namesakes < NAMESAKE_FAILURES_MAX; i++)
        if (failures->latest[i].run != run)
            add_if_new(message, room, &failures->latest[i].namesake);

    // By the run's start, so that its block and its report get the same one.
    sqlite3_stmt *rows = sql_bind(
        store, CANDIDATES "request = 0 AND outcomes.end_time <= ?4 AND +run != ?5" LATEST_FIRST,
        "iiiii", family.uid, family.hash, (int64_t)CANDIDATES_MAX, sqlite3_column_int64(own, 4),
        run);
    struct candidate success;
    if (next_candidate(store, rows, namesakes->viewer, family, &success)) {
        add_typed_options(store, run, &success, arena);
        add_if_new(message, room, &success.namesake);
    }
}

void namesakes_free(struct namesakes *namesakes)
{
    free(namesakes->cache);
    buffer_free(&namesakes->derived_uids);
}
