// SPDX-License-Identifier: GPL-2.0-or-later
// Totals are made in three stages. Each run is cut into parts, one for each of its periods and
// nodes if those are keys. The parts are added up by key. Those sums give the rows, and once more
// the grand total, which is therefore that of the very same runs.
#include "common/store/totals.h"

#include <string.h>

#include "common/store/comparisons.h"
#include "common/store/filter.h"
#include "common/store/select.h"
#include "common/store/total_formulas.h"

#define KEYS_MAX 12
#define FORMULAS_MAX 96

// More than a ledger has room for.
#define MODULES_MAX "512"

enum key_kind { OF_JOB, OF_NODE, OF_PERIOD, OF_MODULE };

static const struct key {
    const char *name;
    enum key_kind kind;
    const char *part; // the columns of a part that it needs
    const char *by;   // what the parts are grouped by
    const char *sum;  // what the sums keep
    const char *row;  // what the rows are grouped by, and show
} known_keys[] = {
    {"user", OF_JOB, "uid, user", "uid", "ifnull(max(user), " USER_NAME ") AS user, uid", "user"},
    {"group", OF_JOB, "gid, \"group\"", "gid", "ifnull(max(\"group\"), gid) AS \"group\", gid",
     "\"group\""},
    {"account", OF_JOB, "account", "account", "account", "account"},
    {"partition", OF_JOB, "\"partition\"", "\"partition\"", "\"partition\"", "\"partition\""},
    {"qos", OF_JOB, "qos", "qos", "qos", "qos"},
    {"name", OF_JOB, "jobs.name AS name", "name", "name", "name"},
    {"program", OF_JOB, "program", "program", "program", "program"},
    {"module", OF_MODULE, "modules", "modules", "modules", "module_at(modules, place)"},
    {"node", OF_NODE, "nodes.name AS node", "node", "node", "node"},
    {"day", OF_PERIOD, "label", "label", "label", "label"},
    {"week", OF_PERIOD, "label", "label", "label", "label"},
    {"month", OF_PERIOD, "label", "label", "label", "label"},
};

struct totals {
    const struct question *question;
    const struct periods *periods;
    sqlite3_str *sql;
    char *rows; // the SQL of the last stage, which is made first
    const struct key *keys[KEYS_MAX];
    size_t key_count;
    bool has[OF_MODULE + 1];
    bool compares_nodes;
};

static void read_keys(struct totals *totals)
{
    const Query *query = totals->question->query;

    for (const char *rest = query->totals_by; *rest; rest += *rest == ',') {
        size_t length = strcspn(rest, ",");
        const struct key *key = known_keys;
        while (key < known_keys + LENGTH(known_keys) &&
               !(strlen(key->name) == length && strncmp(key->name, rest, length) == 0))
            key++;
        if (key == known_keys + LENGTH(known_keys) || totals->key_count == KEYS_MAX) {
            sql_fail(totals->question->store, "it has no such totals");
            return;
        }
        totals->keys[totals->key_count++] = key;
        totals->has[key->kind] = true;
        rest += length;
    }
    if (totals->has[OF_PERIOD] != (query->n_periods > 0))
        sql_fail(totals->question->store, "periods go with day, week or month");
}

static bool is_of_nodes(const char *field)
{
    for (const struct formula *formula = node_formulas; formula->name; formula++)
        if (strcmp(formula->name, field) == 0)
            return true;
    return false;
}

static bool names_health(const Query *query)
{
    bool names = false;

    for (size_t i = 0; i < query->n_fields; i++)
        names |= is_of_nodes(query->fields[i]);
    for (size_t i = 0; i < query->n_order; i++)
        names |= is_of_nodes(query->order[i]->field);
    for (size_t i = 0; i < query->n_having; i++)
        names |= is_of_nodes(query->having[i]->field);
    return names;
}

// A run that crosses an edge of the period has its CPU time split by its series. Allocated time
// can only be split in proportion to wall time. So the CPU time is split that way too if the run
// was resized or suspended, or if readings are missing.
#define LAST "coalesce(end_time, last_reading_time, start_time)"
#define IS_INSIDE "start_time >= since AND " LAST " <= until"
#define SHARE                                                                                      \
    "max(min(" LAST ", until) - max(start_time, since), 0) * 1.0 / (" LAST " - start_time)"

// The %s is the node, or NULL.
static const char part_columns[] =
    "CASE WHEN " IS_INSIDE " THEN 1.0 ELSE " SHARE " END AS share,"
    " CASE WHEN " IS_INSIDE " THEN 1.0 ELSE ifnull(CASE WHEN NOT resized AND suspended_seconds < 1"
    " AND (jobs.complete OR end_time IS NULL) THEN cpu_share(jobs.run, %s, number,"
    " CASE WHEN end_time IS NULL THEN last_reading_time END) END, " SHARE ")"
    " END AS cpu_share,"
    " start_time >= since OR number = 0 AS begins_here,"
    " end_time >= since AND end_time < until AS ends_here,"
    " ifnull(elapsed_seconds / (elapsed_seconds - overhead_seconds), 1) AS with_overhead,"
    " CASE WHEN end_time IS NULL THEN 0"
    " WHEN state = 'OUT_OF_MEMORY' OR jobs.oom_kills > 0 OR jobs.first_oom_time THEN " OOM_KILLED
    " WHEN state = 'TIMEOUT' THEN " TIMED_OUT
    " WHEN state IN ('FAILED', 'NODE_FAIL', 'BOOT_FAIL') THEN " FAILED " ELSE 0 END AS bad_end,"
    " CASE WHEN state = 'COMPLETED' AND end_time >= since AND end_time < until"
    " THEN max(time_limit_seconds - elapsed_seconds, 0) END AS spare_seconds";

static void append_figures(sqlite3_str *sql, bool of_nodes, const char *nodes, const char *rows)
{
    static const char *const own[] = {"cpu_allocated_seconds", "cpu_measured_seconds",
                                      "cpu_seconds",           "cpu_unused_seconds",
                                      "gpu_allocated_seconds", "gpu_measured_seconds",
                                      "gpu_unused_seconds",    "memory_unused_byte_seconds"};
    static const char *const efforts[] = {"gpu_sm_activity", "gpu_sm_occupancy",
                                          "gpu_tensor_activity", "gpu_memory_bandwidth"};
    const char *table = of_nodes ? "nodes" : "jobs";

    sqlite3_str_appendf(sql, part_columns, of_nodes ? "nodes.name" : "NULL");
    for (size_t i = 0; i < LENGTH(own); i++)
        sqlite3_str_appendf(sql, ", %s.%s AS %s", table, own[i], own[i]);
    // Only the job has these, so they tell of a node only if it had no other.
    for (size_t i = 0; i < LENGTH(efforts); i++)
        if (strstr(rows, efforts[i]))
            sqlite3_str_appendf(sql,
                                of_nodes ? ", CASE nodes_held WHEN 1 THEN %s END AS %s" : ", %s",
                                efforts[i], efforts[i]);
    sqlite3_str_appendf(sql,
                        ","
                        " CASE WHEN large_waiting_share(jobs.cpu_waiting_seconds, jobs.cpu_seconds)"
                        " THEN %s.cpu_waiting_seconds END AS waiting_seconds",
                        table);
    // While a job runs, only the nodes that have reported may tell their memory.
    sqlite3_str_appendf(
        sql,
        of_nodes ? ", elapsed_seconds * nodes.memory_allocated_bytes AS memory_byte_seconds"
                 : ", elapsed_seconds * ifnull(memory_allocated_bytes, (SELECT "
                   "sum(memory_allocated_bytes)"
                   " FROM %s AS own WHERE own.run = jobs.run)) AS memory_byte_seconds",
        nodes);
    if (of_nodes)
        sqlite3_str_appendall(sql, ", nodes.cpu_measured_seconds / nodes.cpus AS node_seconds,"
                                   " cpu_taken_seconds, nodes.io_stall_seconds AS io_stall_seconds,"
                                   " failed_node = nodes.name AS has_failed");
}

// With its LIMIT, SQLite works out each part once, and run by run.
static void append_parts(const struct totals *totals)
{
    const struct question *question = totals->question;
    const Filter *filter = question->query->filter;
    const Period *whole = &totals->periods->whole;
    sqlite3_str *sql = totals->sql;

    sqlite3_str_appendall(sql, "SELECT ");
    for (size_t i = 0; i < totals->key_count; i++)
        sqlite3_str_appendf(sql, "%s, ", totals->keys[i]->part);
    append_figures(sql, totals->has[OF_NODE], question->nodes, totals->rows);
    sqlite3_str_appendall(sql, " FROM (SELECT *");
    if (!totals->has[OF_PERIOD])
        sqlite3_str_appendf(sql, ", %lld AS since, %lld AS until, 0 AS number",
                            (long long)whole->since, (long long)whole->until);
    select_append_runs(question, sql, filter);
    sqlite3_str_appendall(sql, " AND start_time NOT NULL) AS jobs");
    if (totals->has[OF_NODE])
        sqlite3_str_appendf(sql, " CROSS JOIN %s AS nodes ON nodes.run = jobs.run",
                            question->nodes);
    if (totals->has[OF_PERIOD])
        sqlite3_str_appendf(sql,
                            " CROSS JOIN temp.periods ON until > start_time AND until <= " LAST
                            " + %lld AND since <= " LAST,
                            (long long)totals->periods->longest_seconds);
    if (totals->has[OF_NODE] && filter->n_nodes > 0) {
        sqlite3_str_appendall(sql, " WHERE +nodes.");
        filter_append_texts(sql, "name", filter->nodes, filter->n_nodes);
    }
    sqlite3_str_appendall(sql, " LIMIT -1");
}

// Each sum costs time for every run, so those that no row names are left out.
static void append_named(const struct totals *totals, const struct sum *sums)
{
    for (const struct sum *sum = sums; sum->name; sum++)
        if (strstr(totals->rows, sum->name))
            sqlite3_str_appendf(totals->sql, ", %s AS %s", sum->value, sum->name);
}

static void append_sums(const struct totals *totals)
{
    sqlite3_str *sql = totals->sql;

    sqlite3_str_appendall(sql, "SELECT ");
    for (size_t i = 0; i < totals->key_count; i++)
        sqlite3_str_appendf(sql, "%s, ", totals->keys[i]->sum);
    sqlite3_str_appendall(sql, "count(*) AS runs");
    append_named(totals, total_sums);
    if (totals->compares_nodes)
        append_named(totals, node_sums);
    sqlite3_str_appendall(sql, " FROM (");
    append_parts(totals);
    sqlite3_str_appendall(sql, ") AS jobs");
    for (size_t i = 0; i < totals->key_count; i++)
        sqlite3_str_appendf(sql, "%s%s", i > 0 ? ", " : " GROUP BY ", totals->keys[i]->by);
}

// Added up over nodes, these would count a run once for each.
static bool is_of_whole_runs(const char *field)
{
    return strstr(field, "runs") || strcmp(field, "unused_time_limit_hours") == 0;
}

static void list_formulas(const struct totals *totals, bool is_grand,
                          struct formula formulas[FORMULAS_MAX])
{
    for (size_t i = 0; i < totals->key_count; i++)
        *formulas++ = (struct formula){totals->keys[i]->name,
                                       is_grand ? "'" ALL_ROWS "'" : totals->keys[i]->row, NULL};
    for (const struct formula *each = total_formulas; each->name; each++, formulas++) {
        *formulas = *each;
        if (is_grand && totals->has[OF_NODE] && is_of_whole_runs(each->name))
            formulas->value = "NULL";
        else if (is_grand && strcmp(each->name, "runs") == 0)
            formulas->value = "sum(first_runs)";
    }
    for (const struct formula *each = node_formulas; totals->compares_nodes && each->name; each++)
        *formulas++ = (struct formula){each->name, is_grand ? "NULL" : each->value, NULL};
    *formulas = (struct formula){NULL, NULL, NULL};
}

// Few jobs differ in their modules, so it is the sums that are split into one for each.
static void append_modules(const struct totals *totals)
{
    struct store *store = totals->question->store;

    sql_script(
        store,
        "CREATE TABLE IF NOT EXISTS temp.places (place INTEGER PRIMARY KEY);"
        "WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT " MODULES_MAX
        ") INSERT OR IGNORE INTO temp.places SELECT n FROM up");
    sqlite3_str_appendall(
        totals->sql, " CROSS JOIN temp.places"
                     " ON place <= ifnull(length(modules) - length(replace(modules, ':', '')), 0)");
}

static void append_rows(const struct totals *totals)
{
    const struct question *question = totals->question;
    sqlite3_str *sql = totals->sql;
    struct formula formulas[FORMULAS_MAX];

    list_formulas(totals, false, formulas);
    sqlite3_str_appendall(sql, "SELECT ");
    formulas_append_fields(question, sql, formulas);
    sqlite3_str_appendall(sql, " FROM sums");
    if (totals->has[OF_MODULE])
        append_modules(totals);
    if (totals->compares_nodes)
        sqlite3_str_appendall(sql, " LEFT JOIN " COMPARISONS " USING (node)");
    sqlite3_str_appendall(sql, " GROUP BY NULL");
    for (size_t i = 0; i < totals->key_count; i++)
        sqlite3_str_appendf(sql, ", %s",
                            totals->keys[i]->kind == OF_MODULE ? totals->keys[i]->row
                                                               : totals->keys[i]->by);
    sqlite3_str_appendall(sql, " HAVING sum(runs) > 0");
    formulas_append_conditions(question, sql, formulas);
    formulas_append_order(question, sql, formulas);
    for (size_t i = 0; i < totals->key_count; i++)
        sqlite3_str_appendf(sql, "%s IS NULL, %s, ", totals->keys[i]->row, totals->keys[i]->row);
    sqlite3_str_appendall(sql, "1");
    if (question->query->has_limit)
        sqlite3_str_appendf(sql, " LIMIT %u", question->query->limit);
}

static void append_grand_total(const struct totals *totals)
{
    struct formula formulas[FORMULAS_MAX];

    list_formulas(totals, true, formulas);
    sqlite3_str_appendall(totals->sql, " UNION ALL SELECT ");
    formulas_append_fields(totals->question, totals->sql, formulas);
    sqlite3_str_appendall(totals->sql, " FROM sums GROUP BY NULL HAVING count(*) > 1");
}

void totals_append(const struct question *question, const struct periods *periods, sqlite3_str *sql)
{
    struct totals totals = {question, periods, .sql = sqlite3_str_new(question->store->db)};

    read_keys(&totals);
    totals.compares_nodes =
        totals.key_count == 1 && totals.has[OF_NODE] && names_health(question->query);
    if (totals.compares_nodes)
        comparisons_fill(question);
    sqlite3_str_appendall(totals.sql, "SELECT * FROM (");
    append_rows(&totals);
    sqlite3_str_appendall(totals.sql, ")");
    if (question->query->grand_total)
        append_grand_total(&totals);
    if (!(totals.rows = sql_finish_text(question->store, totals.sql, "")))
        return;

    totals.sql = sql;
    sqlite3_str_appendall(sql, "WITH sums AS (");
    append_sums(&totals);
    sqlite3_str_appendf(sql, ") %s", totals.rows);
    sqlite3_free(totals.rows);
}
