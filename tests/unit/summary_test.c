// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include "common/analysis/summary/format.h"

#define CLOCK(hours, minutes, seconds) ((hours)*3600 + (minutes)*60 + (seconds))

static const struct summary *one_node(uint32_t cpus, uint64_t memory_mib, int elapsed,
                                      double cpu_seconds, double peak_mib)
{
    return SUMMARY_OF(make_record("n1", cpus, memory_mib, 0, elapsed),
                      make_batch_report("n1", 0, elapsed, cpu_seconds, peak_mib),
                      make_closing("n1", elapsed));
}

// These three jobs are from sites' published examples of seff and jobstats.
TEST(published_job_over_100_percent)
{
    const struct summary *job = one_node(10, 1000, CLOCK(0, 6, 26), CLOCK(1, 6, 22), 287.5);
    assert_near(job->cpu_efficiency, 1.0316, 0.00005);
    assert_string_equal(format_duration(job->cpu_allocated_seconds).chars, "01:04:20");
    assert_near(job->memory_efficiency, 0.2875, 1e-9);
}

TEST(published_job_with_memory_for_each_cpu)
{
    const struct summary *job = one_node(4, 4000, 27, 96, 1);
    assert_near(job->cpu_efficiency, 0.8889, 0.00005);
    assert_string_equal(format_duration(job->cpu_allocated_seconds).chars, "00:01:48");
    assert_near(job->memory_allocated_bytes / MIB / 1024, 3.91, 0.005);
}

TEST(published_job_near_its_memory)
{
    const struct summary *job = one_node(4, 8192, CLOCK(0, 2, 2), CLOCK(0, 6, 56), 7.1 * 1024);
    assert_string_equal(format_percent(job->cpu_efficiency).chars, "85%");
    assert_string_equal(format_duration(job->cpu_allocated_seconds).chars, "00:08:08");
    assert_string_equal(format_percent(job->memory_efficiency).chars, "89%");
    assert_string_equal(format_size_of(values_shown(&job->totals, METRIC_MEMORY_PEAK) / job->cpus,
                                       job->memory_allocated_bytes / job->cpus)
                            .chars,
                        "1.8 of 2 GiB");
}

TEST(whole_seconds_do_not_inflate_a_short_job)
{
    const struct summary *job =
        SUMMARY_OF(make_record("n1", 1, 100, 0, 1), make_batch_report("n1", 0.05, 1.95, 1.9, 1));
    assert_near(job->elapsed_seconds, 1, 0);
    assert_near(job->cpu_efficiency, 1, 1e-6);
}

TEST(an_idle_node_counts_only_once_it_has_closed)
{
    Record *record = make_record("n[1-2]", 1, 100, 0, 100);
    Report *batch = make_batch_report("n1", 0, 100, 100, 50);

    const struct summary *job = SUMMARY_OF(record, batch, make_closing("n1", 101));
    assert_false(job->complete);
    assert_true(isnan(values_shown(&job->nodes[1].totals, METRIC_CPU)));
    assert_near(job->cpu_efficiency, 1, 1e-9);

    job = SUMMARY_OF(record, batch, make_closing("n1", 101), make_closing("n2", 101));
    assert_true(job->complete);
    assert_near(job->cpu_efficiency, 0.5, 1e-9);
    assert_near(job->memory_efficiency, 0.25, 1e-9);
}

TEST(a_job_older_than_the_installation_is_not_idle)
{
    Report *closing = make_closing("n1", 100);
    closing->watching_ms = 50 * SECOND_MS;

    const struct summary *job = SUMMARY_OF(make_record("n1", 1, 100, 0, 100), closing);
    assert_true(isnan(job->cpu_efficiency));
    assert_false(job->complete);
}

TEST(a_batch_node_without_its_batch_step_is_not_idle)
{
    Record *record = make_record("n1", 1, 100, 0, 100);
    record->batch_node = record->node_list;
    assert_true(isnan(SUMMARY_OF(record, make_closing("n1", 100))->cpu_efficiency));
}

TEST(an_idle_node_does_not_hide_that_nothing_was_measured)
{
    Report *blind = make_batch_report("n1", 0, 100, 0, 0);
    blind->totals = NULL;

    const struct summary *job = SUMMARY_OF(make_record("n[1-2]", 1, 100, 0, 100), blind,
                                           make_closing("n1", 101), make_closing("n2", 101));
    assert_false(values_has(&job->totals, METRIC_CPU));
    assert_true(isnan(job->cpu_efficiency));
}

TEST(a_dead_node_is_rated_up_to_its_last_reading)
{
    Report *report = make_report("n1", 0, 60, 120, 10);
    SET_FIELD(report, steps_running, 1);

    const struct summary *job =
        SUMMARY_OF(make_record("n1", 2, 100, 0, 400), report, make_closing("n1", 900));
    assert_false(job->complete);
    assert_near(job->cpu_efficiency, 1, 1e-9);
    assert_near(job->cpu_allocated_seconds, 800, 0);
}

TEST(a_node_that_rebooted_keeps_what_it_had_delivered)
{
    Report *closing = make_closing("n1", 400);
    closing->watching_ms = 20 * SECOND_MS;

    const struct summary *job =
        SUMMARY_OF(make_record("n1", 2, 100, 0, 400), make_report("n1", 0, 60, 120, 10), closing);
    assert_false(job->complete);
    assert_near(job->cpu_efficiency, 1, 1e-9);
}

TEST(a_run_known_only_from_its_epilog_has_ended)
{
    const struct summary *job = SUMMARY_OF(make_closing("n1", 400));
    assert_string_equal(job->state, "UNKNOWN");
    assert_near(job->end_time, T0 + 400, 0);
}

TEST(ledgers_of_one_node_add_cpu_time_but_not_memory)
{
    const struct summary *job =
        SUMMARY_OF(make_record("n[1-2]", 1, 500, 0, 100), make_report("n1", 0, 10, 10, 400),
                   make_report("n1", 50, 60, 5, 300), make_report("n2", 0, 100, 1, 100));
    assert_near(values_shown(&job->totals, METRIC_CPU), 16, 1e-9);
    assert_near(values_shown(&job->totals, METRIC_MEMORY_PEAK), 500.0 * MIB, 0);
}

TEST(a_resize_counts_each_node_while_it_was_held)
{
    Record *before = make_record("n[1-2]", 2, 100, 0, 40);
    Report *first = make_batch_report("n1", 0, 100, 200, 1),
           *second = make_report("n2", 0, 40, 80, 1);
    SET_FIELD(before, resizing, true);

    const struct summary *job =
        SUMMARY_OF(make_record("n1", 2, 100, 0, 100), before, first, second);
    assert_near(job->cpu_allocated_seconds, 280, 0);
    assert_near(job->cpu_efficiency, 1, 1e-9);
    assert_near(job->elapsed_seconds, 100, 0);

    // Before the last record, only its epilog tells which node went.
    job = SUMMARY_OF(before, first, second, make_closing("n2", 41));
    assert_near(job->cpu_allocated_seconds, 280, 0);
}

TEST(suspension_is_left_out)
{
    Record *record = make_record("n1", 1, 100, 0, 100);
    SET_FIELD(record, suspended_seconds, 50);

    const struct summary *job = SUMMARY_OF(record, make_batch_report("n1", 0, 100, 50, 1));
    assert_near(job->elapsed_seconds, 50, 0);
    assert_near(job->cpu_efficiency, 1, 1e-9);
}

TEST(a_silent_run_without_a_record_becomes_unknown)
{
    Report *report = make_report("n1", 0, 60, 1, 1);
    SET_FIELD(report, steps_running, 1);

    assert_string_equal(summarize(&scratch, RUN_OF(report), at_ms(3600))->state, "RUNNING");
    assert_string_equal(summarize(&scratch, RUN_OF(report), at_ms(3661))->state, "UNKNOWN");
}

TEST(a_steps_environment_never_names_the_owner)
{
    Report *report = make_report("n1", 0, 60, 1, 1);
    report->environment_record = make_record("n1", 1, 1, 0, 0);
    report->environment_record->uid = 0;
    report->environment_record->job_id = 1;

    assert_near(SUMMARY_OF(report)->uid, OWNER, 0);
    assert_near(SUMMARY_OF(report)->job_id, JOB_ID, 0);
}

RUN_TESTS(CASE(published_job_over_100_percent), CASE(published_job_with_memory_for_each_cpu),
          CASE(published_job_near_its_memory), CASE(whole_seconds_do_not_inflate_a_short_job),
          CASE(an_idle_node_counts_only_once_it_has_closed),
          CASE(a_job_older_than_the_installation_is_not_idle),
          CASE(a_batch_node_without_its_batch_step_is_not_idle),
          CASE(an_idle_node_does_not_hide_that_nothing_was_measured),
          CASE(a_dead_node_is_rated_up_to_its_last_reading),
          CASE(a_node_that_rebooted_keeps_what_it_had_delivered),
          CASE(a_run_known_only_from_its_epilog_has_ended),
          CASE(ledgers_of_one_node_add_cpu_time_but_not_memory),
          CASE(a_resize_counts_each_node_while_it_was_held), CASE(suspension_is_left_out),
          CASE(a_silent_run_without_a_record_becomes_unknown),
          CASE(a_steps_environment_never_names_the_owner))
