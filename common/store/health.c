// SPDX-License-Identifier: GPL-2.0-or-later
// A store's load, its free space, and the nodes that do not report.
#include "common/store/open.h"
#include "common/store/tables.h"
#include "common/store/upgrade.h"
#include "common/util/buffer.h"
#include "common/util/node_list.h"
#include "common/wire/pace.h"

// An epilog's report follows Slurm's record by a moment.
#define GRACE_SECONDS "15"
#define WEEK_SECONDS "604800"
#define LATEST_RUNS "100000"

// So many reports take about half of a core.
#define REPORTS_A_SECOND 2000

// However little it brings, a commit writes some dozens of pages, and a sync of the journal one. So
// a large cluster's deliveries wait for each other. The gap grows with the running jobs, so that
// the ends of brief ones are not held up where they are few.
#define LEDGERS_FOR_A_GAP_MS 130
#define COMMIT_GAP_MAX_MS 300
#define SYNCS_IN_A_GAP 6

struct pace store_pace(struct store *store)
{
    int64_t ledgers = sql_number(
        store,
        "SELECT count(*) FROM jobs CROSS JOIN reports USING (run) WHERE state IN " OPEN_STATES);
    int64_t ms = roundup(ledgers * SECOND_MS / REPORTS_A_SECOND, DELIVERY_MIN_MS);
    int64_t gap_ms = MIN(ledgers / LEDGERS_FOR_A_GAP_MS, COMMIT_GAP_MAX_MS);

    return (struct pace){MIN(MAX(ms, DELIVERY_MIN_MS), DELIVERY_MAX_MS), gap_ms,
                         gap_ms / SYNCS_IN_A_GAP};
}

enum room store_room(struct store *store)
{
    const char *path = sqlite3_db_filename(store->db, "main");
    enum room room = disk_room(path, 0);

    return room == ROOM_FOR_ALL
               ? room
               : disk_room(path, (uint64_t)(sql_number(store, "PRAGMA freelist_count") *
                                            sql_number(store, "PRAGMA page_size")));
}

int store_health(struct store *store, struct arena *arena, const char *partitions, int64_t now_ms,
                 struct health *health, struct failure *failure)
{
    // Only a node's latest job counts. The lowest bit of the maximum tells whether it reported on
    // that. A job that outlives one of its nodes counts as resized.
    static const char silent[] =
        "SELECT name FROM (SELECT nodes.name, max(end_time * 2 + heard) % 2 AS heard FROM"
        " (SELECT * FROM jobs WHERE " END_OR_NEVER " BETWEEN ?1 - " WEEK_SECONDS
        " AND ?1 ORDER BY " END_OR_NEVER " DESC LIMIT " LATEST_RUNS ")"
        " AS jobs JOIN (SELECT run, name, EXISTS (SELECT 1 FROM reports WHERE reports.run = "
        "nodes.run"
        " AND node = name) AS heard FROM nodes) AS nodes USING (run)"
        " WHERE submit_time NOT NULL AND state NOT IN ('NODE_FAIL', 'BOOT_FAIL') AND (heard OR "
        "(NOT resized AND end_time < ?1 - " GRACE_SECONDS "))"
        " AND (?2 = '' OR instr(' ' || ?2 || ' ', ' ' || \"partition\" || ' '))"
        " GROUP BY nodes.name) WHERE NOT heard";
    struct buffer names = {0};

    check_damage_mark(store);
    *health = (struct health){store_room(store), sql_number(store, "SELECT count(*) FROM rejected"),
                              NULL, upgrade_pending(store)};
    for (sqlite3_stmt *rows = sql_bind(store, silent, "it", now_ms / SECOND_MS, partitions);
         sql_step(store, rows);) {
        const char *name = arena_strdup(arena, (const char *)sqlite3_column_text(rows, 0));
        if (!name || buffer_append(&names, &name, sizeof name) < 0)
            sql_fail(store, "out of memory");
    }
    const struct node_list list = {(const char **)names.bytes, names.size / sizeof(char *)};
    if (list.count > 0 && !(health->silent_nodes = node_list_compress(arena, list)))
        sql_fail(store, "out of memory");
    buffer_free(&names);
    return sql_finish(store, failure);
}
