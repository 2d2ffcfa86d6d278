// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/store_files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/store/sql.h"
#include "common/util/buffer.h"

static struct failure failure;

static struct store *open_store(void)
{
    struct store *store = store_open("db", STORE_WRITE, &failure);
    assert_non_null(store);
    return store;
}

static void add_with_clock(struct store *store, const Run *facts, int64_t clock_error_ms)
{
    Request request = REQUEST__INIT;
    const struct delivery delivery = {&request, clock_error_ms};

    request.records = facts->records;
    request.n_records = facts->n_records;
    request.reports = facts->reports;
    request.n_reports = facts->n_reports;
    if (store_add(store, &delivery, 1, at_ms(400), &failure) < 0)
        fail_msg("%s", failure.text);
}

#define ADD(store, ...) add_with_clock(store, RUN_OF(__VA_ARGS__), 0)

static int collect(void *pieces, const Reply *piece, struct failure *unused)
{
    (void)unused;
    return buffer_append_message(pieces, &piece->base);
}

static const Reply *ask(struct store *store, struct viewer viewer)
{
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    struct buffer pieces = {0};

    job.id = JOB_ID;
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    SET_FIELD(&query, series, true);
    assert_int_equal(store_answer(store, &query, viewer, collect, &pieces, &failure), 0);
    const Reply *reply = arena_unpack(&scratch, &reply__descriptor, pieces.bytes, pieces.size);
    buffer_free(&pieces);
    return reply;
}

// A copy of the ledger after its step has been busy on one CPU until then.
static Report *busy_until(struct ledger *ledger, struct ledger_step *step, double time)
{
    struct values reading = cpu_values(time);
    ledger_count_step(ledger, step, &reading, at_ms(time));
    return ledger_report(&scratch, ledger, at_ms(0), 0);
}

static struct ledger_step begin_batch(struct ledger *ledger)
{
    struct ledger_step step = {.id = STEP_BATCH, .start_ms = at_ms(0), .read_ms = at_ms(0)};
    ledger_begin_step(ledger, &step, 10 * SECOND_MS);
    return step;
}

TEST(any_order_and_repetition_gives_the_same_rows)
{
    struct ledger *ledger = make_ledger(16, 10 * SECOND_MS);
    struct ledger_step step = begin_batch(ledger);
    Report *early = busy_until(ledger, &step, 30);
    Record *first = make_record("n[1-2]", 1, 100, 0, 200),
           *second = make_record("n1", 1, 100, 330, 340);
    unsigned seed = 1;

    ledger_end_step(ledger, &step, NULL);
    SET_FIELD(first, requeued, true);
    second->restart_count = 1;
    void *facts[] = {first,
                     second,
                     early,
                     busy_until(ledger, &step, 200),
                     make_report("n2", 5, 9, 4, 1),
                     make_closing("n1", 201),
                     make_closing("n2", 201),
                     make_batch_report("n1", 331, 340, 2, 1),
                     make_closing("n1", 341)};

    for (int round = 0; round < 40; round++) {
        remove("db");
        struct store *store = open_store();
        for (size_t left = LENGTH(facts); left > 0; left--) {
            size_t pick = (size_t)rand_r(&seed) % left;
            void *fact = facts[pick];
            facts[pick] = facts[left - 1];
            facts[left - 1] = fact;
            ADD(store, fact, facts[left - 1 + (size_t)rand_r(&seed) % (LENGTH(facts) - left + 1)]);
        }
        store_close(store);
        assert_string_equal(select_text("SELECT attempt, complete, cpu_seconds, (SELECT count(*) "
                                        "FROM nodes WHERE run = jobs.run) FROM jobs ORDER BY 1"),
                            "1,1,204.0,2;2,1,2.0,1;");
        assert_string_equal(
            select_text("SELECT attempt, node, step FROM steps LEFT JOIN jobs USING (run)"),
            "1,n1,batch;");
        assert_string_equal(select_text("SELECT attempt, count(*), sum(cpu_cores * seconds) FROM "
                                        "samples LEFT JOIN jobs USING (run) GROUP BY 1"),
                            "1,10,200.0;");
    }
}

TEST(a_series_arrives_in_parts_and_stays_bounded)
{
    struct store *store = open_store();
    struct ledger *ledger = make_ledger(16, 10 * SECOND_MS);
    struct ledger_step step = begin_batch(ledger);

    for (int time = 35; time <= 3500; time += 35) {
        ADD(store, busy_until(ledger, &step, time));
        ledger->acknowledged_revision = ledger->revision;
    }
    assert_string_equal(
        select_text(
            "SELECT count(*) <= 16, sum(seconds), min(cpu_cores), max(cpu_cores) FROM samples"),
        "1,3500.0,1.0,1.0;");
    store_close(store);
}

TEST(details_arrive_in_parts_and_reach_their_tables_at_the_end)
{
    struct store *store = open_store();
    struct ledger *ledger = make_ledger(720, 10 * SECOND_MS);
    struct ledger_step step = begin_batch(ledger);
    const struct gpu_sample gpu = {.busy = 0.5, .busy_ms = HOUR_MS, .power_mw = cell_of(100000)};

    ledger_hold_gpu(ledger, 3, at_ms(0));
    ledger_watch_gpus(ledger, at_ms(0));
    for (uint64_t time = 0; time <= 300; time += 30) {
        ledger_count_cores(ledger, (uint64_t[]){7, time * 1000}, NULL, at_ms((double)time));
        ledger_count_gpu(ledger, ledger->gpus, &gpu, at_ms((double)time));
        ADD(store, busy_until(ledger, &step, (double)time));
        ledger->acknowledged_revision = ledger->revision;
    }
    assert_string_equal(select_text("SELECT count(*) FROM cores"), "0;");

    ADD(store, make_record("n1", 2, 100, 0, 300));
    assert_string_equal(
        select_text("SELECT cpu, sum(seconds), avg(utilization) FROM core_samples GROUP BY 1"),
        "0,300.0,0.0;5,300.0,1.0;");
    assert_string_equal(
        select_text("SELECT gpu, count(*), avg(utilization), avg(power_watts) FROM gpu_samples"),
        "3,30,0.5,100.0;");
    assert_string_equal(select_text("SELECT utilization, energy_joules FROM gpus"), "0.5,30000.0;");

    assert_int_equal(store_tidy(store, at_ms(0) + 2 * DAY_MS, DAY_MS, 0, &failure), 0);
    assert_string_equal(
        select_text("SELECT (SELECT count(*) FROM gpu_samples), count(*) FROM gpus"), "0,1;");
    assert_null(ask(store, (struct viewer){.uid = OWNER, .sees_all = false})
                    ->runs[0]
                    ->reports[0]
                    ->gpus[0]
                    ->series);
    store_close(store);
}

TEST(a_wrong_clock_is_corrected)
{
    struct store *store = open_store();

    ADD(store, make_record("n1", 1, 100, 0, 10));
    add_with_clock(store, RUN_OF(make_batch_report("n1", 60, 70, 5, 1), make_closing("n1", 71)),
                   -60 * SECOND_MS);
    assert_string_equal(select_text("SELECT complete, cpu_seconds FROM jobs"), "1,5.0;");
    store_close(store);
}

TEST(a_delivery_that_was_held_up_does_not_shift_the_series_for_good)
{
    struct store *store = open_store();
    struct ledger *ledger = make_ledger(16, 10 * SECOND_MS);
    struct ledger_step step = begin_batch(ledger);

    add_with_clock(store, RUN_OF(busy_until(ledger, &step, 30)), 10 * SECOND_MS);
    ledger->acknowledged_revision = ledger->revision;
    ADD(store, busy_until(ledger, &step, 50));
    assert_string_equal(
        select_text("SELECT start_time % 100, time % 100 FROM jobs JOIN samples USING (run)"),
        "0,0;0,10;0,20;0,30;0,40;");
    store_close(store);
}

TEST(requeueing_an_ended_job_does_not_rewrite_its_ending)
{
    struct store *store = open_store();
    Record *again = make_record("n1", 1, 100, 0, 99);

    again->state = arena_strdup(&scratch, "REQUEUED");
    SET_FIELD(again, requeued, true);
    ADD(store, again, make_record("n1", 1, 100, 0, 10), again);
    assert_string_equal(select_text("SELECT state, elapsed_seconds FROM jobs"), "COMPLETED,10.0;");
    store_close(store);
}

TEST(a_viewer_gets_only_their_own_runs)
{
    struct store *store = open_store();
    struct ledger *ledger = make_ledger(16, 10 * SECOND_MS);
    struct ledger_step step = begin_batch(ledger);
    Record *others = make_record("n1", 1, 100, 0, 10);

    others->uid = OWNER + 1;
    ADD(store, others, busy_until(ledger, &step, 30));
    assert_int_equal(
        ask(store, (struct viewer){.uid = OWNER, .sees_all = false})->series[0]->n_samples, 3);
    assert_int_equal(ask(store, (struct viewer){.uid = OWNER + 1, .sees_all = false})->n_series, 0);
    assert_int_equal(
        ask(store, (struct viewer){.uid = OWNER + 1, .sees_all = false})->runs[0]->n_reports, 0);
    assert_int_equal(ask(store, (struct viewer){.uid = OWNER + 2, .sees_all = false})->n_runs, 0);
    assert_int_equal(ask(store, (struct viewer){.uid = OWNER + 2, .sees_all = true})->n_runs, 2);
    store_close(store);
}

TEST(names_are_stored_as_text_whatever_they_hold)
{
    struct store *store = open_store();
    Record *record = make_record("n1", 1, 100, 0, 10);

    record->name = arena_strdup(&scratch, "'); DROP TABLE jobs; -- caf\xe9");
    ADD(store, record);
    assert_string_equal(select_text("SELECT name FROM jobs"), "'); DROP TABLE jobs; -- caf\\xE9;");
    assert_string_equal(
        ask(store, (struct viewer){.uid = OWNER, .sees_all = false})->runs[0]->records[0]->name,
        record->name);
    store_close(store);
}

TEST(history_goes_only_when_asked)
{
    static const char counts[] = "SELECT (SELECT group_concat(state) FROM jobs), (SELECT count(*) "
                                 "FROM reports), (SELECT count(*) FROM samples)";
    struct store *store = open_store();
    struct ledger *ledger = make_ledger(16, 10 * SECOND_MS);
    struct ledger_step step = begin_batch(ledger);
    int64_t later_ms = at_ms(0) + 10 * DAY_MS;

    ADD(store, busy_until(ledger, &step, 30));
    assert_string_equal(select_text(counts), "RUNNING,1,3;");
    assert_int_equal(store_tidy(store, later_ms, 0, 0, &failure), 0);
    assert_int_equal(store_tidy(store, later_ms, 11 * DAY_MS, 11 * DAY_MS, &failure), 0);
    assert_string_equal(select_text(counts), "UNKNOWN,1,3;");
    assert_int_equal(store_tidy(store, later_ms, 9 * DAY_MS, 0, &failure), 0);
    assert_string_equal(select_text(counts), "UNKNOWN,1,0;");
    assert_int_equal(store_tidy(store, later_ms, 0, 9 * DAY_MS, &failure), 0);
    assert_string_equal(select_text(counts), ",0,0;");
    store_close(store);
}

TEST(a_message_that_cannot_be_stored_is_set_aside_and_the_rest_commits)
{
    struct store *store = open_store();
    Record *absurd = make_record("n1", 1, 100, 0, 10), *poisoned = make_record("n1", 1, 100, 0, 10);

    absurd->end_time = INT64_MAX;
    poisoned->job_id = 13;
    select_text("CREATE TRIGGER t BEFORE INSERT ON jobs WHEN new.job_id = 13 BEGIN SELECT "
                "raise(ABORT, 'no'); END");
    ADD(store, absurd, poisoned, make_record("n1", 1, 100, 0, 10),
        make_batch_report("n1", 0, 10, 4, 1));
    assert_contains(failure.text, "kept in the table 'rejected'");
    assert_string_equal(select_text("SELECT job_id, cpu_seconds FROM jobs"), "7,4.0;");
    assert_string_equal(select_text("SELECT kind, why FROM rejected"),
                        "Record,its figures are out of bounds;Record,no;");
    assert_string_equal(select_text("SELECT count(*) FROM records"), "1;");
    store_close(store);
}

TEST(a_stored_message_that_cannot_be_decoded_stops_neither_answers_nor_tidying)
{
    struct store *store = open_store(), *reader = store_open("db", STORE_READ, &failure);

    ADD(store, make_report("n1", 0, 10, 4, 1));
    select_text("UPDATE reports SET message = x'ff'");
    assert_int_equal(ask(reader, (struct viewer){.sees_all = true})->n_runs, 0);
    assert_int_equal(store_tidy(store, at_ms(0) + DAY_MS, 0, 0, &failure), 0);
    assert_string_equal(
        select_text("SELECT hex(message), (SELECT count(*) FROM jobs) FROM rejected"), "FF,0;");
    store_close(reader);
    store_close(store);
}

TEST(damage_that_a_reader_finds_stops_the_writer_for_good)
{
    struct store *store = open_store(), *reader;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    struct buffer pieces = {0};

    ADD(store, make_record("n1", 1, 100, 0, 10));
    assert_int_equal(store_fold_log(store, &failure), 0);
    assert_int_equal(store_log_bytes(store), 0);
    FILE *file = fopen("db", "r+e");
    fseek(file,
          strtol(
              select_text("SELECT (rootpage - 1) * 4096 FROM sqlite_master WHERE name = 'records'"),
              NULL, 10),
          SEEK_SET);
    fputs("no page of SQLite's", file);
    fclose(file);

    query.filter = &filter;
    assert_non_null(reader = store_open("db", STORE_READ, &failure));
    assert_int_equal(
        store_answer(reader, &query, (struct viewer){.sees_all = true}, collect, &pieces, &failure),
        -1);
    store_mark_if_damaged(reader);
    assert_int_equal(store_tidy(store, at_ms(0), 0, 0, &failure), -1);
    store_close(reader);
    store_close(store);
    assert_null(store_open("db", STORE_WRITE, &failure));
    assert_contains(failure.text, "It is damaged, and is left as it is");
}

TEST(a_copy_is_read_from_a_folder_that_cannot_be_written)
{
    struct store *store = open_store();
    int status = -1;

    ADD(store, make_record("n1", 1, 100, 0, 10));
    store_close(store);
    assert_true(rename("db", "a b?c%d") == 0 && chmod("a b?c%d", 0444) == 0 &&
                chmod(".", 0555) == 0);
    if (fork() == 0)
        _exit((geteuid() == 0 && setuid(OWNER) < 0) ||
              !store_open("a b?c%d", STORE_READ, &failure));
    wait(&status);
    chmod(".", 0700);
    assert_int_equal(status, 0);
}

TEST(another_format_or_a_foreign_file_is_refused_untouched)
{
    store_close(open_store());
    select_text("PRAGMA user_version = 99");
    assert_null(store_open("db", STORE_WRITE, &failure));
    assert_contains(failure.text, "it has format 99");
    assert_string_equal(select_text("PRAGMA user_version"), "99;");
    select_text("PRAGMA user_version = 1");
    assert_null(store_open("db", STORE_WRITE, &failure));
    assert_contains(failure.text, "move it aside");

    remove("db");
    select_text("CREATE TABLE mine (a)");
    assert_null(store_open("db", STORE_WRITE, &failure));
    assert_contains(failure.text, "not a jobeff store");
    assert_string_equal(select_text("SELECT name FROM sqlite_master"), "mine;");
}

TEST(nodes_are_asked_to_deliver_less_often_once_there_are_many)
{
    struct store *store = store_open("db", STORE_WRITE, &failure);
    const struct {
        int ledgers;
        int64_t seconds, gap_ms;
    } cases[] = {
        {0, 30, 0}, {1300, 30, 10}, {60000, 30, 300}, {150000, 90, 300}, {700000, 300, 300}};

    sql_script(store, "INSERT INTO jobs (run, state) VALUES (1, 'RUNNING'), (2, 'COMPLETED');"
                      "INSERT INTO reports VALUES (NULL, 2, 'n', 2, 0, 0, 0, 0, 0, '')");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        sql_script(
            store,
            arena_printf(
                &scratch,
                "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d)"
                " INSERT OR IGNORE INTO reports SELECT NULL, 1, 'n', 1, 0, i, 0, 0, 0, '' FROM n",
                cases[i].ledgers));
        assert_int_equal(store_pace(store).delivery_ms, cases[i].seconds * SECOND_MS);
        assert_int_equal(store_pace(store).commit_gap_ms, cases[i].gap_ms);
    }
    store_close(store);
}

RUN_TESTS(CASE(any_order_and_repetition_gives_the_same_rows),
          CASE(a_series_arrives_in_parts_and_stays_bounded),
          CASE(details_arrive_in_parts_and_reach_their_tables_at_the_end),
          CASE(a_wrong_clock_is_corrected),
          CASE(a_delivery_that_was_held_up_does_not_shift_the_series_for_good),
          CASE(requeueing_an_ended_job_does_not_rewrite_its_ending),
          CASE(a_viewer_gets_only_their_own_runs),
          CASE(names_are_stored_as_text_whatever_they_hold), CASE(history_goes_only_when_asked),
          CASE(a_message_that_cannot_be_stored_is_set_aside_and_the_rest_commits),
          CASE(a_stored_message_that_cannot_be_decoded_stops_neither_answers_nor_tidying),
          CASE(damage_that_a_reader_finds_stops_the_writer_for_good),
          CASE(a_copy_is_read_from_a_folder_that_cannot_be_written),
          CASE(another_format_or_a_foreign_file_is_refused_untouched),
          CASE(nodes_are_asked_to_deliver_less_often_once_there_are_many))
