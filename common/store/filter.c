// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/filter.h"

#include <time.h>

#include "common/store/tables.h"
#include "common/util/parse.h"

#define CLOCK_SLACK_SECONDS 300

void filter_append_texts(sqlite3_str *sql, const char *column, char *const *texts, size_t count)
{
    sqlite3_str_appendf(sql, "\"%w\" IN (", column);
    for (size_t i = 0; i < count; i++)
        sqlite3_str_appendf(sql, "%s%Q", i > 0 ? ", " : "", texts[i]);
    sqlite3_str_appendall(sql, ")");
}

static void require_text(sqlite3_str *sql, const char *column, char *const *texts, size_t count)
{
    if (count > 0) {
        sqlite3_str_appendall(sql, " AND ");
        filter_append_texts(sql, column, texts, count);
    }
}

static void require_name(sqlite3_str *sql, const Filter *filter)
{
    if (filter->n_names + filter->n_name_patterns == 0)
        return;
    sqlite3_str_appendall(sql, " AND (");
    filter_append_texts(sql, "name", filter->names, filter->n_names);
    for (size_t i = 0; i < filter->n_name_patterns; i++)
        sqlite3_str_appendf(sql, " OR name GLOB %Q", filter->name_patterns[i]);
    sqlite3_str_appendall(sql, ")");
}

// Names stand for those users or groups that the client's host does not know.
static void require_id(sqlite3_str *sql, const char *id_column, const uint32_t *ids,
                       size_t id_count, const char *name_column, char *const *names,
                       size_t name_count)
{
    if (id_count + name_count == 0)
        return;
    sqlite3_str_appendf(sql, " AND (%s IN (", id_column);
    for (size_t i = 0; i < id_count; i++)
        sqlite3_str_appendf(sql, "%s%u", i > 0 ? ", " : "", ids[i]);
    sqlite3_str_appendall(sql, name_count > 0 ? ") OR " : ")");
    if (name_count > 0)
        filter_append_texts(sql, name_column, names, name_count);
    sqlite3_str_appendall(sql, ")");
}

enum id_kind { WHOLE_JOB, TASKS, COMPONENT, REPORT };

static enum id_kind kind_of(const JobId *job)
{
    return job->has_report_id        ? REPORT
           : job->has_het_job_offset ? COMPONENT
           : job->has_first_task     ? TASKS
                                     : WHOLE_JOB;
}

// Begins a SELECT from a table with a row for each id of that kind. Returns how many there are.
static size_t append_ids(sqlite3_str *sql, const Filter *filter, enum id_kind kind)
{
    size_t count = 0;

    for (JobId *const *each = filter->jobs; each < filter->jobs + filter->n_jobs; each++) {
        const JobId *job = *each;
        long long part = kind == REPORT      ? (long long)job->report_id
                         : kind == COMPONENT ? job->het_job_offset
                                             : job->first_task;
        if (kind_of(job) == kind)
            sqlite3_str_appendf(sql, "%s(%u, %lld, %u, %u)",
                                count++ == 0 ? " UNION ALL SELECT run FROM (VALUES " : ", ",
                                job->id, part, job->last_task, MAX(job->task_stride, 1));
    }
    return count;
}

// The ids go into tables, since SQLite takes only a thousand ORs.
static void require_job(sqlite3_str *sql, const Filter *filter)
{
    static const struct {
        enum id_kind kind;
        const char *join;
    } matches[] = {
        {WHOLE_JOB, "jobs ON job_id = column1"},
        {WHOLE_JOB, "jobs ON array_job_id = column1"},
        {WHOLE_JOB, "jobs ON het_job_id = column1"},
        {TASKS, "jobs ON array_job_id = column1 AND array_task_id BETWEEN column2 AND column3"
                " AND (array_task_id - column2) % column4 = 0"},
        {COMPONENT, "jobs ON het_job_id = column1 AND het_job_offset = column2"},
        // The index has the owner before the ledger, so it goes from each of the id's owners to the
        // next.
        {REPORT, "reports ON job_id = column1 AND ledger = column2 AND uid IN (WITH RECURSIVE"
                 " owners (owner) AS (SELECT -1 UNION ALL SELECT (SELECT min(uid) FROM reports"
                 " WHERE job_id = column1 AND uid > owner) FROM owners WHERE owner NOT NULL)"
                 " SELECT owner FROM owners)"},
    };

    sqlite3_str_appendall(sql, " AND run IN (SELECT NULL");
    for (size_t i = 0; i < LENGTH(matches); i++)
        if (append_ids(sql, filter, matches[i].kind) > 0)
            sqlite3_str_appendf(sql, ") CROSS JOIN %s", matches[i].join);
    sqlite3_str_appendall(sql, ")");
}

static void require_place(sqlite3_str *sql, const Filter *filter)
{
    if (filter->n_nodes > 0) {
        sqlite3_str_appendall(sql,
                              " AND EXISTS (SELECT 1 FROM nodes WHERE nodes.run = jobs.run AND +");
        filter_append_texts(sql, "name", filter->nodes, filter->n_nodes);
        sqlite3_str_appendall(sql, ")");
    }
    sqlite3_str_appendall(sql, filter->n_work_dirs > 0 ? " AND (0" : "");
    for (size_t i = 0; i < filter->n_work_dirs; i++)
        sqlite3_str_appendf(sql, " OR instr(work_dir || '/', %Q || '/') = 1", filter->work_dirs[i]);
    sqlite3_str_appendall(sql, filter->n_work_dirs > 0 ? ")" : "");
}

// Running jobs come last in the indexes of times, so no ended job need be read for them.
static void require_state_and_end(sqlite3_str *sql, const Filter *filter, const char *plus)
{
    bool is_live = filter->n_states > 0;

    require_text(sql, "state", filter->states, filter->n_states);
    for (size_t i = 0; i < filter->n_states; i++)
        is_live &= is_one_of(filter->states[i], "RUNNING SUSPENDED COMPLETING");
    if (is_live)
        sqlite3_str_appendf(sql, " AND %s" END_OR_NEVER " >= " NEVER, plus);
    else if (filter->has_since)
        sqlite3_str_appendf(sql, " AND %s" END_OR_NEVER " >= %lld", plus, (long long)filter->since);
    // A job that runs now may well have ended by then.
    if (filter->has_since && filter->since > time(NULL) + CLOCK_SLACK_SECONDS)
        sqlite3_str_appendf(sql, " AND ifnull(end_time, last_reading_time) >= %lld",
                            (long long)filter->since);
}

void filter_append(sqlite3_str *sql, const Filter *filter, struct viewer viewer)
{
    // The + keeps SQLite off the indexes of users and times, since job ids select fewer rows.
    const char *plus = filter->n_jobs > 0 ? "+" : "";

    if (viewer.sees_all) {
        sqlite3_str_appendall(sql, "1");
    } else if (viewer.account_count == 0) {
        sqlite3_str_appendf(sql, "%suid = %u", plus, viewer.uid);
    } else {
        // Only Slurm's record has a submit time. Until it comes, the account is from the job's
        // environment, which the user controls.
        sqlite3_str_appendf(sql, "(+uid = %u OR submit_time NOT NULL AND ", viewer.uid);
        filter_append_texts(sql, "account", viewer.accounts, viewer.account_count);
        sqlite3_str_appendall(sql, ")");
    }
    if (filter->n_jobs > 0)
        require_job(sql, filter);
    require_id(sql, *plus ? "+uid" : "uid", filter->uids, filter->n_uids, "user", filter->users,
               filter->n_users);
    require_id(sql, "gid", filter->gids, filter->n_gids, "group", filter->groups, filter->n_groups);
    require_text(sql, "account", filter->accounts, filter->n_accounts);
    require_text(sql, "partition", filter->partitions, filter->n_partitions);
    require_text(sql, "qos", filter->qos, filter->n_qos);
    require_state_and_end(sql, filter, plus);
    require_name(sql, filter);
    require_text(sql, "script", filter->scripts, filter->n_scripts);
    require_place(sql, filter);
    // As in sacct, a state must have been reached within the period.
    if (filter->has_until)
        sqlite3_str_appendf(sql, " AND ifnull(%s) < %lld",
                            filter->n_states > 0 ? "end_time, start_time" : "start_time, end_time",
                            (long long)filter->until);
}
