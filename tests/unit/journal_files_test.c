// SPDX-License-Identifier: GPL-2.0-or-later
// The journal's files: when they go, and what is left when they, the store or the host fail.
#include "tests/unit/journaled.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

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

RUN_TESTS(CASE(a_torn_entry_costs_only_itself_and_comes_again),
          CASE(a_damaged_entry_leaves_a_gap_in_the_series_and_no_wrong_figure),
          CASE(a_journal_that_cannot_be_written_leaves_all_to_the_tables),
          CASE(a_lack_of_descriptors_loses_nothing),
          CASE(a_replaced_store_gets_none_of_the_old_ones_rows),
          CASE(a_clock_that_was_ahead_keeps_no_file_for_ever),
          CASE(a_run_that_the_first_release_began_stays_one_run),
          CASE(a_file_that_is_cut_or_unreadable_is_given_up),
          CASE(a_file_is_deleted_only_when_no_ledger_waits_in_it),
          CASE(a_ledger_that_the_tables_refuse_holds_up_no_other))
