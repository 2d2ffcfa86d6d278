// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/long_runs.h"

#include "common/store/tables.h"

#define LONG_SECONDS 86400

// Later than any date that can be typed, and earlier than NEVER.
#define LATEST_SECONDS INT64_C(900000000000)

void long_runs_append_table(sqlite3_str *sql)
{
    sqlite3_str_appendall(sql,
                          "CREATE TABLE long_runs ( -- runs of over a day, to find them by start\n"
                          "  run INTEGER PRIMARY KEY, -- jobs.run\n"
                          "  began INTEGER NOT NULL, -- jobs.start_time\n"
                          "  ended INTEGER NOT NULL -- jobs.end_time\n"
                          ");\n");
}

void long_runs_create(struct store *store)
{
    tables_create_own(store, "long_runs", long_runs_append_table);
}

void long_runs_put(struct store *store, int64_t run, const struct summary *summary)
{
    if (summary->end_time - summary->start_time > (double)LONG_SECONDS)
        SQL_RUN(store,
                "INSERT INTO long_runs (run, began, ended) VALUES (?1, ?2, ?3) ON CONFLICT (run)"
                " DO UPDATE SET began = ?2, ended = ?3 WHERE began != ?2 OR ended != ?3",
                "iii", run, (int64_t)summary->start_time, (int64_t)summary->end_time);
}

// A listed run may have changed since, so `jobs` has the last word on its end.
void long_runs_append_candidates(sqlite3_str *sql, int64_t since, int64_t until)
{
    long long later = MIN(until, LATEST_SECONDS) + LONG_SECONDS;

    sqlite3_str_appendf(sql,
                        "SELECT run AS candidate FROM jobs WHERE " END_OR_NEVER
                        " >= %lld AND " END_OR_NEVER " < %lld"
                        " UNION ALL SELECT run FROM long_runs CROSS JOIN jobs USING (run)"
                        " WHERE began < %lld AND ended >= %lld AND end_time >= %lld"
                        " UNION ALL SELECT run FROM jobs WHERE " END_OR_NEVER " = " NEVER
                        " LIMIT -1",
                        (long long)since, later, (long long)until, later, later);
}
