// SPDX-License-Identifier: GPL-2.0-or-later
// Running jobs' reports wait in the journal, and no answer shows that.
#include "tests/unit/journaled.h"

#include <stdlib.h>

#include "common/util/buffer.h"

#define SEEDS 8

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
          CASE(a_wide_job_is_worked_out_once_for_many_deliveries))
