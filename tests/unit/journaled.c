// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/journaled.h"

#include <glob.h>
#include <sys/stat.h>

const struct viewer root = {.sees_all = true};
struct failure failure;
struct running *running;
struct store *writer;

void start_collector(void)
{
    assert_non_null(running = running_make("db"));
    assert_non_null(writer = store_open("db", STORE_WRITE, &failure));
    sql_script(writer, "PRAGMA synchronous = OFF");
    assert_int_equal(store_attach(writer, running, &failure), 0);
}

void stop_collector(void)
{
    store_close(writer);
    running_free(running);
}

int catch_up(int64_t now_ms, size_t early_count)
{
    int status = 0;

    for (bool has_more = true; has_more;)
        status |= store_catch_up(writer, now_ms, early_count, &has_more, &failure);
    return status;
}

void restart_collector(int64_t now_ms)
{
    stop_collector();
    start_collector();
    assert_int_equal(catch_up(now_ms, 0), 0);
}

size_t deliver(const Run *facts, int64_t now_ms)
{
    const Request *request = request_of(facts);
    Request rest;

    assert_int_equal(
        store_journal(writer, &(struct delivery){request, 0}, 1, now_ms, &rest, &failure), 0);
    if (rest.n_records + rest.n_reports > 0)
        assert_int_equal(store_add(writer, &(struct delivery){&rest, 0}, 1, now_ms, &failure), 0);
    return request->n_reports - rest.n_reports;
}

const Reply *ask(const Query *query, struct viewer viewer)
{
    struct store *reader = store_open("db", STORE_READ, &failure);

    assert_non_null(reader);
    assert_int_equal(store_attach(reader, running, &failure), 0);
    const Reply *reply = store_reply(reader, query, viewer);
    store_close(reader);
    return reply;
}

Query *query_of(const char *fields, const char *totals_by)
{
    Query *query = arena_message(&scratch, &query__descriptor);

    query->filter = arena_message(&scratch, &filter__descriptor);
    query->fields = arena_array(&scratch, ROW_FIELDS_MAX, sizeof(char *));
    for (char *rest = fields ? arena_strdup(&scratch, fields) : NULL; rest;)
        query->fields[query->n_fields++] = strsep(&rest, " ");
    query->totals_by = totals_by ? arena_strdup(&scratch, totals_by) : NULL;
    SET_FIELD(query, series, !fields);
    SET_FIELD(query, details, !fields);
    return query;
}

struct node begin_node(uint32_t job_id, const char *name)
{
    struct node node = {make_ledger(720, 10 * SECOND_MS),
                        .step = {.id = STEP_BATCH, .start_ms = at_ms(0), .read_ms = at_ms(0)}};

    Record *record = make_record(name, 1, 100, 0, 0);

    record->has_end_time = record->has_submit_time = false;
    record->state = NULL;
    ledger_set_record(node.ledger, record);
    node.ledger->job_id = job_id;
    snprintf(node.ledger->node, sizeof node.ledger->node, "%s", name);
    ledger_begin_step(node.ledger, &node.step, 10 * SECOND_MS);
    return node;
}

Report *next_report(struct node *node)
{
    const struct values reading = cpu_values(node->seconds += 30);

    ledger_count_step(node->ledger, &node->step, &reading, at_ms(node->seconds));
    Report *report = ledger_report(&scratch, node->ledger, at_ms(0), 0);
    node->ledger->acknowledged_revision = report->revision;
    return report;
}

size_t run_for(struct node *node, int deliveries)
{
    size_t journaled = 0;

    while (deliveries-- > 0) {
        Report *report = next_report(node);
        journaled += deliver(RUN_OF(report), at_ms(node->seconds));
    }
    return journaled;
}

double listed_cpu_seconds(void)
{
    return ask(query_of("cpu_seconds", NULL), root)->rows[0]->numbers[0];
}

double seconds_in_series(void)
{
    const Reply *reply = ask(query_of(NULL, NULL), root);
    double seconds = 0;

    for (size_t i = 0; i < reply->n_series; i++)
        for (size_t j = 0; j < reply->series[i]->n_samples; j++)
            seconds += reply->series[i]->samples[j]->seconds;
    return seconds;
}

off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

size_t count_files(void)
{
    glob_t found = {0};

    glob("db-running.*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}
