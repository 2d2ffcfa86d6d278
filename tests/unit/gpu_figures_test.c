// SPDX-License-Identifier: GPL-2.0-or-later
// From readings of a GPU, through a ledger and a report, to a job's figures.
#include "tests/unit/support.h"

static struct ledger *ledger;

static void begin(double seconds)
{
    ledger = make_ledger(16, 10 * SECOND_MS);
    ledger_watch_gpus(ledger, at_ms(seconds));
    ledger_hold_gpu(ledger, 1, at_ms(seconds));
}

// A reading that covers the 10 s before it.
static struct gpu_sample exact(double busy)
{
    return (struct gpu_sample){.busy = busy,
                               .efforts = {busy / 2, busy / 4, 0, NAN},
                               .busy_ms = 10000,
                               .effort_ms = 10000,
                               .exact_ms = 10000,
                               .memory_used = cell_of(0),
                               .power_mw = cell_of(200000)};
}

static void count(struct gpu_sample sample, int from, int to)
{
    for (int seconds = from + 10; seconds <= to; seconds += 10)
        ledger_count_gpu(ledger, ledger->gpus, &sample, at_ms(seconds));
}

// Of a job of 100 s that held GPUs 1 and 2.
static struct summary *summary_of(void)
{
    static uint32_t held[] = {1, 2};
    Report *closing = make_closing("n1", 100);

    ledger->end_ms = at_ms(100);
    Report *report = ledger_report(&scratch, ledger, at_ms(0), 0);
    SET_FIELD(report, steps_started, 1);
    closing->gpus_held = held;
    closing->n_gpus_held = LENGTH(held);
    return SUMMARY_OF(make_record("n1", 2, 100, 0, 100), report, closing);
}

static const struct gpu_summary *gpus_of(void)
{
    struct node_summary *node = summary_of()->nodes;

    assert_int_equal(summarize_gpu_series(&scratch, node), 0);
    return node->gpus.items;
}

TEST(a_gpu_is_idle_between_steps_and_one_that_none_was_given_is_unused)
{
    struct gpu_sample sample = exact(1);

    begin(50);
    sample.energy_mj = cell_of(5000000);
    count(sample, 50, 60); // by power, as the counter has no start yet
    sample.energy_mj += 3000000;
    count(sample, 60, 70);
    ledger_unwatch_gpus(ledger, at_ms(70));
    count(sample, 70, 80);

    const struct gpu_summary *gpus = gpus_of();
    assert_near(gpus[0].utilization, 0.2, 1e-9);
    assert_near(gpus[0].efforts[EFFORT_SM], 0.1, 1e-9);
    assert_true(isnan(gpus[0].efforts[EFFORT_BANDWIDTH]));
    assert_near(gpus[0].energy_joules, 5000, 1e-9);
    assert_near(gpus[0].power_average_watts, 250, 1e-9);
    assert_false(gpus[0].utilization_is_estimate);
    assert_near(gpus[1].utilization, 0, 0);
    assert_true(isnan(gpus[1].energy_joules));
    assert_near(summary_of()->gpu_efforts[EFFORT_SM], 0.05, 1e-9);
    assert_int_equal(summary_of()->not_measured_count, 0);
}

TEST(failed_readings_are_neither_idle_nor_the_end_of_the_figure)
{
    begin(0);
    count(exact(0.8), 0, 30);
    count(gpu_sample_unknown(), 30, 50);
    count(exact(0.8), 50, 100);

    const struct gpu_summary *gpu = gpus_of();
    const struct gpu_point *points = gpu->series.items;
    assert_near(gpu->utilization, 0.8, 1e-9);
    assert_near(gpu->efforts[EFFORT_OCCUPANCY], 0.2, 1e-9);
    assert_near(points[2].utilization, 0.8, 1e-9);
    assert_true(isnan(points[3].utilization) && isnan(points[3].efforts[EFFORT_SM]));
    assert_near(points[5].efforts[EFFORT_SM], 0.4, 1e-9);
    assert_near(summary_of()->gpu_measured_seconds, 80 + 100, 1e-9);
    assert_contains(summary_of()->not_measured[0].text, "part of its GPUs' time");
}

TEST(a_failed_reading_lowers_no_power)
{
    struct gpu_sample failed = gpu_sample_unknown(), good = exact(0.8);

    begin(0);
    ledger_count_gpu(ledger, ledger->gpus, &failed, at_ms(6));
    ledger_count_gpu(ledger, ledger->gpus, &good, at_ms(10));
    count(good, 10, 100);

    const struct gpu_summary *gpu = gpus_of();
    const struct gpu_point *points = gpu->series.items;
    assert_near(points[0].power_watts, 200, 1e-9);
    assert_near(gpu->power_average_watts, 200, 1e-9);
    assert_near(gpu->energy_joules, 94 * 200, 1e-9);
}

TEST(a_gpu_that_was_mostly_missed_has_no_utilization)
{
    begin(0);
    count(exact(0), 0, 20);
    ledger_unwatch_gpus(ledger, at_ms(100));
    assert_true(isnan(gpus_of()->utilization) && isnan(gpus_of()->efforts[EFFORT_SM]));
    assert_true(gpu_may_be_needed(gpus_of()));
    assert_contains(summary_of()->not_measured[0].text,
                    "how busy its GPUs were, as their driver did not answer");
}

TEST(the_time_since_the_last_reading_is_not_idle)
{
    begin(0);
    count(exact(0.8), 0, 90);
    assert_near(gpus_of()->utilization, 0.8, 1e-9);
    assert_int_equal(summary_of()->not_measured_count, 0);
}

TEST(a_running_jobs_gpus_may_have_been_read_after_its_cgroups)
{
    begin(0);
    count(exact(0.5), 0, 20);
    ledger->end_ms = at_ms(12);

    Report *report = ledger_report(&scratch, ledger, at_ms(0), 0);
    SET_FIELD(report, steps_running, 1);
    assert_near(SUMMARY_OF(make_record("n1", 2, 100, 0, 100), report)->gpu_utilization, 0.5, 1e-9);
}

TEST(suspended_time_lowers_no_share)
{
    Record *record = make_record("n1", 2, 100, 0, 100);

    begin(0);
    count(exact(1), 0, 20);
    count(exact(0), 20, 100);
    ledger->end_ms = at_ms(100);
    SET_FIELD(record, suspended_seconds, 80);

    Report *report = ledger_report(&scratch, ledger, at_ms(0), 0);
    const struct summary *summary = SUMMARY_OF(record, report, make_closing("n1", 100));
    assert_near(summary->gpu_utilization, 1, 1e-9);
    assert_near(summary->gpu_efforts[EFFORT_SM], 0.5, 1e-9);
}

TEST(a_driver_that_still_hangs_leaves_no_figure_from_before)
{
    begin(0);
    count(exact(0), 0, 10);
    assert_true(isnan(gpus_of()->utilization) && gpu_may_be_needed(gpus_of()));
    assert_near(gpus_of()->power_average_watts, 200, 1e-9);
}

TEST(single_readings_make_an_estimate)
{
    struct gpu_sample sample = exact(0.5);

    begin(0);
    sample.exact_ms = 0;
    count(sample, 0, 100);
    assert_near(gpus_of()->utilization, 0.5, 1e-9);
    assert_true(summary_of()->gpu_utilization_is_estimate);
}

TEST(a_gpu_that_an_ssh_session_may_have_used_is_unknown)
{
    begin(0);
    count(exact(0.8), 0, 100);
    ledger->has_adopted = true;
    assert_true(isnan(gpus_of()[1].utilization));
    assert_contains(summary_of()->not_measured[0].text, "ssh");
}

RUN_TESTS(CASE(a_gpu_is_idle_between_steps_and_one_that_none_was_given_is_unused),
          CASE(failed_readings_are_neither_idle_nor_the_end_of_the_figure),
          CASE(a_failed_reading_lowers_no_power),
          CASE(a_gpu_that_was_mostly_missed_has_no_utilization),
          CASE(the_time_since_the_last_reading_is_not_idle),
          CASE(a_running_jobs_gpus_may_have_been_read_after_its_cgroups),
          CASE(suspended_time_lowers_no_share),
          CASE(a_driver_that_still_hangs_leaves_no_figure_from_before),
          CASE(single_readings_make_an_estimate),
          CASE(a_gpu_that_an_ssh_session_may_have_used_is_unknown))
