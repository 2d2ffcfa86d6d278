// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include "common/analysis/summary/runs.h"

// Gives the run of each report in the order given, such as "0011".
static const char *assignment(const Run *facts)
{
    struct runs runs;
    char *text = arena_array(&scratch, facts->n_reports + 1, 1);

    assert_int_equal(runs_assign(&scratch, facts, &runs), 0);
    for (size_t run = 0; run < runs.count; run++)
        for (size_t i = 0; i < runs.list[run].n_reports; i++)
            for (size_t j = 0; j < facts->n_reports; j++)
                if (facts->reports[j] == runs.list[run].reports[i])
                    text[j] = (char)('0' + run);
    return text;
}

static Record *attempt(uint32_t restart_count, int start, int end, bool requeued)
{
    Record *record = make_record("n[1-2]", 1, 100, start, end);
    record->restart_count = restart_count;
    SET_FIELD(record, requeued, requeued);
    return record;
}

#define BATCH(start, end) make_batch_report("n1", start, end, 1, 1)
#define STEP(node, start, end) make_report(node, start, end, 1, 1)

TEST(a_requeue_parts_the_attempts_before_and_after_the_second_record)
{
    void *reports[] = {BATCH(0.5, 100), make_closing("n1", 101), BATCH(220.5, 300),
                       make_closing("n1", 301)};

    assert_string_equal(assignment(RUN_OF(attempt(0, 0, 100, true), reports[0], reports[1],
                                          reports[2], reports[3])),
                        "0011");
    assert_string_equal(assignment(RUN_OF(attempt(1, 220, 300, false), attempt(0, 0, 100, true),
                                          reports[3], reports[2], reports[1], reports[0])),
                        "1100");
}

TEST(a_restart_within_the_clock_slack_is_still_parted)
{
    assert_string_equal(
        assignment(RUN_OF(attempt(0, 0, 100, true), attempt(1, 102, 103, false), BATCH(0.5, 100),
                          make_closing("n1", 101), make_closing("n2", 101.5), BATCH(102.2, 103),
                          STEP("n2", 102.5, 103), make_closing("n2", 103.5))),
        "000111");
}

TEST(without_records_closings_and_batch_steps_part_the_runs)
{
    assert_string_equal(
        assignment(RUN_OF(BATCH(0, 10), STEP("n2", 1, 9), BATCH(200, 210), STEP("n2", 201, 209))),
        "0011");
    assert_string_equal(
        assignment(RUN_OF(STEP("n1", 0, 10), make_closing("n1", 11), STEP("n1", 200, 210))), "001");
}

TEST(a_lost_first_record_leaves_a_run_of_its_own)
{
    assert_string_equal(assignment(RUN_OF(attempt(1, 220, 300, false), BATCH(0, 100),
                                          make_closing("n1", 101), BATCH(221, 300))),
                        "001");
}

TEST(a_clock_that_is_slightly_behind_does_not_orphan_a_report)
{
    assert_string_equal(
        assignment(RUN_OF(attempt(0, 10, 11, false), BATCH(8, 9), make_closing("n1", 9.5))), "00");
}

TEST(a_late_epilog_belongs_to_its_run)
{
    assert_string_equal(
        assignment(RUN_OF(attempt(0, 0, 100, false), BATCH(0, 100), make_closing("n2", 90000))),
        "00");
}

TEST(the_epilog_of_a_node_that_returns_goes_to_the_attempt_that_held_it)
{
    Record *elsewhere = make_record("n[1,3]", 1, 100, 220, 300);
    elsewhere->restart_count = 1;
    assert_string_equal(
        assignment(RUN_OF(attempt(0, 0, 100, true), elsewhere, BATCH(0, 100), BATCH(221, 300),
                          make_closing("n2", 250), make_closing("n3", 301))),
        "0101");
}

TEST(a_second_epilog_makes_no_run)
{
    assert_string_equal(assignment(RUN_OF(attempt(0, 0, 100, false), BATCH(0, 100),
                                          make_closing("n1", 101), make_closing("n1", 500))),
                        "000");
}

TEST(a_step_that_starts_as_its_job_is_requeued_makes_no_run)
{
    assert_string_equal(assignment(RUN_OF(attempt(0, 0, 100, true), BATCH(0, 100),
                                          STEP("n2", 103, 104), make_closing("n1", 105))),
                        "000");
}

TEST(an_id_that_comes_again_is_a_new_run)
{
    assert_string_equal(
        assignment(RUN_OF(attempt(0, 0, 100, false), STEP("n1", 0, 100), STEP("n2", 9e6, 9e6 + 1))),
        "01");
}

TEST(a_resize_does_not_end_a_run)
{
    Record *resize = attempt(0, 0, 50, false);
    SET_FIELD(resize, resizing, true);
    assert_string_equal(
        assignment(RUN_OF(resize, BATCH(0, 900), make_closing("n2", 51), STEP("n3", 800, 900))),
        "000");
}

TEST(a_job_that_never_started_takes_no_readings)
{
    Record *cancelled = attempt(1, 0, 100, false);
    cancelled->has_start_time = false;
    assert_string_equal(assignment(RUN_OF(attempt(0, 0, 99, true), cancelled, BATCH(0, 99),
                                          make_closing("n1", 105))),
                        "00");
}

RUN_TESTS(CASE(a_requeue_parts_the_attempts_before_and_after_the_second_record),
          CASE(a_restart_within_the_clock_slack_is_still_parted),
          CASE(without_records_closings_and_batch_steps_part_the_runs),
          CASE(a_lost_first_record_leaves_a_run_of_its_own),
          CASE(a_clock_that_is_slightly_behind_does_not_orphan_a_report),
          CASE(a_late_epilog_belongs_to_its_run),
          CASE(the_epilog_of_a_node_that_returns_goes_to_the_attempt_that_held_it),
          CASE(a_second_epilog_makes_no_run),
          CASE(a_step_that_starts_as_its_job_is_requeued_makes_no_run),
          CASE(an_id_that_comes_again_is_a_new_run), CASE(a_resize_does_not_end_a_run),
          CASE(a_job_that_never_started_takes_no_readings))
