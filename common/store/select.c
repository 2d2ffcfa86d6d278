// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/select.h"

#include "common/store/filter.h"
#include "common/store/formulas.h"
#include "common/store/long_runs.h"
#include "common/store/upgrade.h"

static void append_where(const struct question *question, sqlite3_str *sql, const Filter *filter)
{
    sqlite3_str_appendall(sql, " WHERE ");
    filter_append(sql, filter, question->viewer);
    formulas_append_conditions(question, sql, job_formulas);
}

// Job ids and users have better indexes, and the table of long runs is whole only after a rebuild.
static bool goes_by_period(const struct question *question, const Filter *filter)
{
    return filter->has_until && filter->n_jobs == 0 && filter->n_states == 0 &&
           (filter->n_uids == 0 || filter->n_users > 0) &&
           (question->viewer.sees_all || question->viewer.account_count > 0) &&
           upgrade_last_stale_run(question->store) == 0;
}

void select_append_runs(const struct question *question, sqlite3_str *sql, const Filter *filter)
{
    if (goes_by_period(question, filter)) {
        sqlite3_str_appendall(sql, " FROM (");
        long_runs_append_candidates(sql, filter->since, filter->until);
        sqlite3_str_appendf(sql, ") CROSS JOIN %s AS jobs ON run = candidate", question->jobs);
    } else {
        sqlite3_str_appendf(sql, " FROM %s AS jobs", question->jobs);
    }
    append_where(question, sql, filter);
}

void select_append_list(const struct question *question, sqlite3_str *sql)
{
    const Query *query = question->query;

    sqlite3_str_appendall(sql, query->n_fields > 0 ? "SELECT " : "SELECT run, job_id, uid");
    formulas_append_fields(question, sql, job_formulas);
    // The default order is that of an index, so the first rows come at once.
    if (query->n_order > 0) {
        select_append_runs(question, sql, query->filter);
    } else {
        sqlite3_str_appendf(sql, " FROM %s AS jobs", question->jobs);
        append_where(question, sql, query->filter);
    }
    formulas_append_order(question, sql, job_formulas);
    sqlite3_str_appendall(sql, query->filter->n_jobs > 0
                                   ? "ifnull(start_time, end_time) DESC, het_job_offset"
                                   : END_OR_NEVER " DESC");
    sqlite3_str_appendall(sql, ", run DESC");
    if (query->has_limit)
        sqlite3_str_appendf(sql, " LIMIT %u", query->limit);
}
