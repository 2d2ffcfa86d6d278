// SPDX-License-Identifier: GPL-2.0-or-later
// Running jobs' reports wait in the journal, and no answer shows that.
#include "tests/unit/random_job.h"
#include "tests/unit/store_files.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/store/running.h"
#include "common/store/sql.h"
#include "common/util/buffer.h"

#define SEEDS 8
#define FIRST_FILE "db-running.1"

static const struct viewer root = {.sees_all = true};
static struct failure failure;
static struct running *running;
static struct store *writer;

static void start_collector(void)
{
    assert_non_null(running = running_make("db"));
    assert_non_null(writer = store_open("db", STORE_WRITE, &failure));
    sql_script(writer, "PRAGMA synchronous = OFF");
    assert_int_equal(store_attach(writer, running, &failure), 0);
}

// As a kill does, it leaves the journal as it is.
static void stop_collector(void)
{
    store_close(writer);
    running_free(running);
}

static int catch_up(int64_t now_ms, size_t early_count)
{
    int status = 0;

    for (bool has_more = true; has_more;)
        status |= store_catch_up(writer, now_ms, early_count, &has_more, &failure);
    return status;
}

static void restart_collector(int64_t now_ms)
{
    stop_collector();
    start_collector();
    assert_int_equal(catch_up(now_ms, 0), 0);
}

// Returns how many of its reports the journal took.
static size_t deliver(const Run *facts, int64_t now_ms)
{
    const Request *request = request_of(facts);
    Request rest;

    assert_int_equal(
        store_journal(writer, &(struct delivery){request, 0}, 1, now_ms, &rest, &failure), 0);
    if (rest.n_records + rest.n_reports > 0)
        assert_int_equal(store_add(writer, &(struct delivery){&rest, 0}, 1, now_ms, &failure), 0);
    return request->n_reports - rest.n_reports;
}

static const Reply *ask(const Query *query, struct viewer viewer)
{
    struct store *reader = store_open("db", STORE_READ, &failure);

    assert_non_null(reader);
    assert_int_equal(store_attach(reader, running, &failure), 0);
    const Reply *reply = store_reply(reader, query, viewer);
    store_close(reader);
    return reply;
}

// The fields have spaces between them. Without any, it asks for whole runs with their series.
static Query *query_of(const char *fields, const char *totals_by)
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

static bool are_same(const Reply *a, const Reply *b)
{
    struct buffer first = {0}, second = {0};

    buffer_append_message(&first, &a->base);
    buffer_append_message(&second, &b->base);
    bool is_same = first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0;
    buffer_free(&first);
    buffer_free(&second);
    return is_same;
}

TEST(every_answer_is_that_of_a_store_without_a_journal)
{
    const Query *const queries[] = {
        query_of(NULL, NULL),
        query_of("job state name exit tres cpu_seconds memory_peak_bytes last_reading_time "
                 "cpu_efficiency gpu_utilization failed_step suspended_seconds nodes_held notes",
                 NULL),
        query_of("node runs cpu_efficiency", "node")};
    size_t journaled = 0;

    for (int seed = 1; seed <= SEEDS; seed++) {
        const struct random_job *job = make_random_job((uint64_t)seed, false);
        int64_t now_ms = at_ms(job->end);
        struct store *plain = open_store_in_memory();

        assert_int_equal(chdir(mkdtemp(arena_printf(&scratch, "%s/XXXXXX", scratch_dir))), 0);
        start_collector();
        for (const struct message *each = job->messages; each < job->messages + job->count;
             each++) {
            const struct delivery delivery = {request_of(RUN_OF(each->fact)), 0};
            assert_int_equal(store_add(plain, &delivery, 1, now_ms, &failure), 0);
            journaled += deliver(RUN_OF(each->fact), now_ms);
            if (random_between(0, 19) == 0)
                deliver(RUN_OF(each->fact), now_ms);
            if (random_between(0, 19) == 0)
                restart_collector(now_ms);
            if (random_between(0, 19) == 0)
                assert_int_equal(catch_up(now_ms, 1), 0);
            for (size_t i = 0; i < LENGTH(queries); i++) {
                const Reply *expected = store_reply(plain, queries[i], root);
                assert_true(i == 2 || expected->n_runs + expected->n_rows > 0);
                if (!are_same(ask(queries[i], root), expected))
                    fail_msg("seed %d, message %td, query %zu", seed, each - job->messages, i);
            }
        }
        assert_string_equal(store_rows(writer, true), store_rows(plain, true));
        assert_true(store_reply(plain, queries[2], root)->n_rows > 0);
        stop_collector();
        store_close(plain);
    }
    assert_true(journaled > 3 * (size_t)SEEDS);
}

// A script that keeps one CPU busy.
struct node {
    struct ledger *ledger;
    struct ledger_step step;
    int seconds;
};

static struct node begin_node(uint32_t job_id, const char *name)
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

static Report *next_report(struct node *node)
{
    const struct values reading = cpu_values(node->seconds += 30);

    ledger_count_step(node->ledger, &node->step, &reading, at_ms(node->seconds));
    Report *report = ledger_report(&scratch, node->ledger, at_ms(0), 0);
    node->ledger->acknowledged_revision = report->revision;
    return report;
}

static size_t run_for(struct node *node, int deliveries)
{
    size_t journaled = 0;

    while (deliveries-- > 0) {
        Report *report = next_report(node);
        journaled += deliver(RUN_OF(report), at_ms(node->seconds));
    }
    return journaled;
}

static double listed_cpu_seconds(void)
{
    return ask(query_of("cpu_seconds", NULL), root)->rows[0]->numbers[0];
}

static double seconds_in_series(void)
{
    const Reply *reply = ask(query_of(NULL, NULL), root);
    double seconds = 0;

    for (size_t i = 0; i < reply->n_series; i++)
        for (size_t j = 0; j < reply->series[i]->n_samples; j++)
            seconds += reply->series[i]->samples[j]->seconds;
    return seconds;
}

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static size_t count_files(void)
{
    glob_t found = {0};

    glob("db-running.*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

TEST(a_delivery_appends_what_is_new_and_the_tables_catch_up_in_time)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    assert_int_equal(run_for(&node, 1), 0);
    off_t log_size = size_of("db-wal");
    assert_int_equal(run_for(&node, 40), 40);
    assert_between(size_of(FIRST_FILE), 40 * 60, 40 * 260);
    assert_near(listed_cpu_seconds(), 41 * 30, 0);

    assert_int_equal(catch_up(at_ms(60) + JOURNAL_MAX_MS - 1, 0), 0);
    assert_int_equal(size_of("db-wal"), log_size);
    assert_int_equal(catch_up(at_ms(60) + JOURNAL_MAX_MS, 0), 0);
    assert_string_equal(select_text("SELECT state, cpu_seconds FROM jobs;"
                                    "SELECT sum(seconds), sum(seconds * cpu_cores) FROM samples"),
                        "RUNNING,1230.0;1230.0,1230.0;");
    assert_int_equal(count_files(), 1);
    assert_int_equal(catch_up(at_ms(60) + JOURNAL_MAX_MS + 10 * MINUTE_MS, 0), 0);
    assert_int_equal(count_files(), 0);
    assert_int_equal(run_for(&node, 2), 2);
    assert_near(seconds_in_series(), 43 * 30, 0);
    stop_collector();
}

TEST(after_a_restart_lists_say_that_they_are_old_until_they_are_not)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    run_for(&node, 5);
    stop_collector();
    start_collector();
    assert_contains(ask(query_of("cpu_seconds", NULL), root)->warning, "has just started");
    assert_near(seconds_in_series(), 150, 0);
    assert_int_equal(catch_up(at_ms(150), 0), 0);
    assert_null(ask(query_of("cpu_seconds", NULL), root)->warning);
    assert_near(listed_cpu_seconds(), 150, 0);
    assert_int_equal(
        ask(query_of("cpu_seconds", NULL), (struct viewer){OWNER + 1, false, NULL, 0})->n_rows, 0);
    stop_collector();
}

TEST(totals_give_each_period_its_part_of_what_is_in_the_journal)
{
    struct node node = begin_node(JOB_ID, "n1");
    Query *query = query_of("cpu_efficiency", "user");

    start_collector();
    run_for(&node, 10);
    SET_FIELD(query->filter, since, T0 + 100);
    SET_FIELD(query->filter, until, T0 + 1000);
    assert_near(ask(query, root)->rows[0]->numbers[0], 1, 1e-6);
    stop_collector();
}

TEST(a_torn_entry_costs_only_itself_and_comes_again)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    run_for(&node, 5);
    off_t whole = size_of(FIRST_FILE);
    Report *unacknowledged = next_report(&node);
    deliver(RUN_OF(unacknowledged), at_ms(180));
    for (off_t size = size_of(FIRST_FILE) - 1; size >= whole; size -= 13) {
        assert_int_equal(truncate(FIRST_FILE, size), 0);
        restart_collector(at_ms(180));
        assert_near(listed_cpu_seconds(), 150, 0);
    }
    assert_int_equal(deliver(RUN_OF(unacknowledged), at_ms(180)), 1);
    restart_collector(at_ms(180));
    assert_near(seconds_in_series(), 180, 0);
    stop_collector();
}

TEST(a_damaged_entry_leaves_a_gap_in_the_series_and_no_wrong_figure)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    run_for(&node, 4);
    int fd = open(FIRST_FILE, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(fd, "xx", 2, size_of(FIRST_FILE) - 5), 2);
    close(fd);
    run_for(&node, 2);
    restart_collector(at_ms(180));
    assert_int_equal(catch_up(at_ms(180), 1), 1);
    assert_contains(failure.text, "the series of job 7 has a gap");
    assert_string_equal(select_text("SELECT cpu_seconds FROM jobs;"
                                    "SELECT DISTINCT cpu_cores FROM samples;"
                                    "SELECT max(time) - min(time) FROM samples"),
                        "180.0;1.0;170;");
    stop_collector();
}

TEST(a_journal_that_cannot_be_written_leaves_all_to_the_tables)
{
    struct node node = begin_node(JOB_ID, "n1");
    Request rest;

    start_collector();
    run_for(&node, 3);
    restart_collector(at_ms(90));
    assert_int_equal(mkdir("db-running.0", 0700), 0);
    const struct delivery delivery = {request_of(RUN_OF(next_report(&node))), 0};
    assert_int_equal(store_journal(writer, &delivery, 1, at_ms(120), &rest, &failure), -1);
    assert_contains(failure.text, "cannot write the journal beside the store: Is a directory");
    assert_int_equal(store_add(writer, &(struct delivery){&rest, 0}, 1, at_ms(120), &failure), 0);
    assert_string_equal(select_text("SELECT sum(seconds) FROM samples"), "120.0;");
    assert_int_equal(rmdir("db-running.0"), 0);
    assert_int_equal(run_for(&node, 1), 1);
    assert_near(seconds_in_series(), 150, 0);

    // What goes into a file that has been deleted would not be safe.
    assert_int_equal(unlink("db-running.2"), 0);
    assert_int_equal(store_journal(writer, &delivery, 1, at_ms(150), &rest, &failure), -1);
    assert_int_equal(run_for(&node, 1), 1);
    restart_collector(at_ms(180));
    assert_near(listed_cpu_seconds(), 180, 0);
    stop_collector();
}

static void allow_files(bool is_allowed)
{
    static struct rlimit usual;

    if (!is_allowed)
        assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){is_allowed ? usual.rlim_cur : 0, usual.rlim_max}),
        0);
}

TEST(a_lack_of_descriptors_loses_nothing)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    run_for(&node, 10);
    Report *last = next_report(&node);
    SET_FIELD(last, batch_wait_status, 0);
    const struct delivery delivery = {request_of(RUN_OF(last)), 0};
    struct running *other = running_make("db");

    allow_files(false);
    int statuses[] = {catch_up(at_ms(300), 1),
                      store_add(writer, &delivery, 1, at_ms(330), &failure),
                      store_attach(writer, other, &failure)};
    running_clean_up(other);
    allow_files(true);
    running_free(other);
    for (size_t i = 0; i < LENGTH(statuses); i++)
        assert_int_equal(statuses[i], -1);
    assert_contains(failure.text, "too many files are open");
    restart_collector(at_ms(330));
    deliver(RUN_OF(last), at_ms(330));
    assert_string_equal(select_text("SELECT sum(seconds) FROM samples"), "330.0;");
    stop_collector();
}

TEST(a_replaced_store_gets_none_of_the_old_ones_rows)
{
    struct node node = begin_node(1, "n1"), stranger = begin_node(2, "n2");
    struct store *other = store_open("other", STORE_WRITE, &failure);

    assert_int_equal(store_add(other,
                               &(struct delivery){request_of(RUN_OF(next_report(&stranger))), 0}, 1,
                               at_ms(30), &failure),
                     0);
    store_close(other);
    start_collector();
    run_for(&node, 5);
    store_close(writer);
    assert_int_equal(rename("other", "db"), 0);
    assert_near(listed_cpu_seconds(), 30, 0);
    assert_non_null(writer = store_open("db", STORE_WRITE, &failure));
    assert_int_equal(store_attach(writer, running, &failure), 0);
    assert_near(listed_cpu_seconds(), 30, 0);
    stop_collector();
}

TEST(a_clock_that_was_ahead_keeps_no_file_for_ever)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    run_for(&node, 2);
    assert_int_equal(catch_up(at_ms(60) + 365 * DAY_MS, 1), 0);
    assert_int_equal(catch_up(at_ms(61), 1), 0);
    assert_int_equal(count_files(), 0);
    stop_collector();
}

TEST(a_run_that_the_first_release_began_stays_one_run)
{
    struct node node = begin_node(JOB_ID, "n1");

    start_collector();
    run_for(&node, 1);
    select_text("DELETE FROM starts");
    restart_collector(at_ms(30));
    deliver(RUN_OF(make_record("n1", 1, 100, 0, 30)), at_ms(30));
    assert_string_equal(select_text("SELECT state, cpu_seconds FROM jobs"), "COMPLETED,30.0;");
    stop_collector();
}

TEST(a_file_that_is_cut_or_unreadable_is_given_up)
{
    struct node node = begin_node(JOB_ID, "n1");
    Request rest;

    start_collector();
    run_for(&node, 3);
    for (int file = 1; file <= 2; file++) {
        const struct delivery delivery = {request_of(RUN_OF(next_report(&node))), 0};
        assert_int_equal(file == 1 ? truncate(FIRST_FILE, 0) : chmod("db-running.2", 0), 0);
        assert_int_equal(store_journal(writer, &delivery, 1, at_ms(0), &rest, &failure), -1);
        assert_contains(failure.text, "cut or made unreadable");
        assert_true(store_add(writer, &(struct delivery){&rest, 0}, 1, at_ms(0), &failure) >= 0);
        assert_int_equal(run_for(&node, 2), 2);
    }
    restart_collector(at_ms(0));
    assert_near(listed_cpu_seconds(), node.seconds, 0);
    stop_collector();
}

// A name that does not compress, so that files fill up soon.
static void run_with_noise(struct node *node, int deliveries)
{
    char *noise = arena_array(&scratch, 100 * KIB + 1, 1);

    while (deliveries-- > 0) {
        Report *report = next_report(node);
        for (size_t i = 0; i < 100 * KIB; i++)
            noise[i] = (char)random_between(1, 255);
        report->oom_victim = noise;
        deliver(RUN_OF(report), at_ms(node->seconds));
    }
}

TEST(a_file_is_deleted_only_when_no_ledger_waits_in_it)
{
    struct node quiet = begin_node(1, "n1"), noisy = begin_node(2, "n1");

    start_collector();
    run_for(&quiet, 3);
    run_with_noise(&noisy, 36);
    assert_between(count_files(), 3, 4);
    restart_collector(at_ms(1080));
    assert_near(seconds_in_series(), 90 + 1080, 0);

    assert_int_equal(catch_up(at_ms(1080), 2), 0);
    run_with_noise(&noisy, 12);
    assert_int_equal(catch_up(at_ms(1440), 0), 0);
    run_with_noise(&noisy, 12);
    assert_int_equal(size_of(FIRST_FILE), -1);
    restart_collector(at_ms(1800));
    assert_near(seconds_in_series(), 90 + 1800, 0);
    stop_collector();
}

TEST(a_ledger_that_the_tables_refuse_holds_up_no_other)
{
    struct node refused = begin_node(1, "n1"), other = begin_node(2, "n1");

    start_collector();
    run_for(&refused, 2);
    run_for(&other, 2);
    select_text("CREATE TRIGGER picky BEFORE UPDATE ON reports WHEN new.job_id = 1"
                " BEGIN SELECT raise(ABORT, 'no'); END");
    assert_int_equal(catch_up(at_ms(60), 2), 1);
    assert_int_equal(catch_up(at_ms(61), 2), 0);
    assert_string_equal(select_text("SELECT job_id, cpu_seconds FROM jobs WHERE job_id = 2;"
                                    "SELECT kind, why FROM rejected"),
                        "2,60.0;Report,no;");
    stop_collector();
}

// In whatever state, or each delivery would cost as much as all of the job's nodes.
TEST(a_wide_job_is_worked_out_once_for_many_deliveries)
{
    enum { NODES = 40 };
    struct node nodes[NODES];

    start_collector();
    for (int i = 0; i < NODES; i++) {
        nodes[i] = begin_node(JOB_ID, arena_printf(&scratch, "n%d", i));
        nodes[i].ledger->id += (uint64_t)i;
        nodes[i].ledger->has_batch_step = i == 0;
        run_for(&nodes[i], 1);
    }
    for (int round = 2; round <= 4; round++) {
        nodes[0].ledger->suspended_since_ms = round == 4 ? at_ms(90) : 0;
        for (int i = 0; i < NODES; i++) {
            nodes[i].ledger->steps_running = i == 0 || round != 3;
            assert_int_equal(run_for(&nodes[i], 1), round != 4 || i > 0);
        }
        assert_near(listed_cpu_seconds(), 30 * (NODES * (round - 1) + 1), 0);
        assert_int_equal(catch_up(at_ms(30 * round + 15), 0), 0);
        assert_near(listed_cpu_seconds(), 30 * NODES * round, 0);
    }
    assert_string_equal(select_text("SELECT state FROM jobs"), "SUSPENDED;");

    // Its rows are still put off when the collector stops, and the journal has nothing more.
    for (int i = 0; i < NODES; i++)
        run_for(&nodes[i], 1);
    assert_int_equal(catch_up(at_ms(151), NODES), 0);
    running_clean_up(running);
    restart_collector(at_ms(152));
    assert_near(listed_cpu_seconds(), 30 * NODES * 5, 0);
    stop_collector();
}

RUN_TESTS(CASE(every_answer_is_that_of_a_store_without_a_journal),
          CASE(a_delivery_appends_what_is_new_and_the_tables_catch_up_in_time),
          CASE(after_a_restart_lists_say_that_they_are_old_until_they_are_not),
          CASE(totals_give_each_period_its_part_of_what_is_in_the_journal),
          CASE(a_torn_entry_costs_only_itself_and_comes_again),
          CASE(a_damaged_entry_leaves_a_gap_in_the_series_and_no_wrong_figure),
          CASE(a_journal_that_cannot_be_written_leaves_all_to_the_tables),
          CASE(a_lack_of_descriptors_loses_nothing),
          CASE(a_replaced_store_gets_none_of_the_old_ones_rows),
          CASE(a_clock_that_was_ahead_keeps_no_file_for_ever),
          CASE(a_run_that_the_first_release_began_stays_one_run),
          CASE(a_file_that_is_cut_or_unreadable_is_given_up),
          CASE(a_file_is_deleted_only_when_no_ledger_waits_in_it),
          CASE(a_ledger_that_the_tables_refuse_holds_up_no_other),
          CASE(a_wide_job_is_worked_out_once_for_many_deliveries))
