// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include "common/config/settings.h"
#include "common/wire/buckets.h"
#include "common/wire/frame.h"

static struct ledger_step begin(struct ledger *ledger, uint32_t id, double time,
                                int64_t interval_ms)
{
    struct ledger_step step = {.id = id, .start_ms = at_ms(time), .read_ms = at_ms(time)};
    ledger_begin_step(ledger, &step, interval_ms);
    return step;
}

static void read_step(struct ledger *ledger, struct ledger_step *step, double cpu_seconds,
                      double time)
{
    struct values reading = cpu_values(cpu_seconds);
    ledger_count_step(ledger, step, &reading, at_ms(time));
}

static void read_job(struct ledger *ledger, uint64_t inode, double cpu_seconds, double time)
{
    ledger_count_job(ledger, CONTROLLER_CPU, inode, cpu_values(cpu_seconds), NULL, at_ms(time));
}

static void read_memory(struct ledger *ledger, uint64_t bytes, double time)
{
    const struct memory_reading memory = {.need = bytes};
    ledger_count_job(ledger, CONTROLLER_MEMORY, 1, (struct values){0}, &memory, at_ms(time));
}

static Report *report_of(const struct ledger *ledger)
{
    return ledger_report(&scratch, ledger, at_ms(0), 0);
}

static double in_bucket(const Series *series, size_t index, enum metric metric)
{
    return buckets_value(series, index, metric) * metrics[metric].scale;
}

static struct values series_total(const Series *series)
{
    struct values total = {0};
    for (size_t i = 0; i < buckets_count(series); i++) {
        struct values values = {0};
        FOR_EACH_METRIC (metric)
            if (!isnan(buckets_value(series, i, metric)))
                values_set(&values, metric, (uint64_t)buckets_value(series, i, metric));
        values_join(&total, &values);
    }
    return total;
}

TEST(overlapping_steps_add_up_whoever_reads_them)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct ledger_step first = begin(ledger, 0, 0, SECOND_MS),
                       second = begin(ledger, 1, 0, SECOND_MS);
    struct ledger_step seen_by_another = second;

    read_step(ledger, &first, 2, 2);
    read_step(ledger, &seen_by_another, 3, 3);
    read_step(ledger, &second, 4, 4);
    read_step(ledger, &second, 4, 4);
    assert_near(values_shown(&ledger->totals, METRIC_CPU), 6, 1e-9);
}

TEST(a_job_cgroup_counts_instead_of_its_steps_and_across_incarnations)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct ledger_step step = begin(ledger, 0, 0, SECOND_MS);

    read_job(ledger, 1, 500, 0); // left over from an earlier attempt
    read_job(ledger, 1, 505, 5);
    read_step(ledger, &step, 5, 5);
    read_job(ledger, 2, 0, 6);
    read_job(ledger, 2, 2, 8);
    assert_near(values_shown(&ledger->totals, METRIC_CPU), 7, 1e-9);
}

TEST(a_late_tick_is_spread_over_its_buckets)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct ledger_step step = begin(ledger, 0, 0, SECOND_MS);

    read_step(ledger, &step, 7, 3.5);
    const Series *series = report_of(ledger)->series;
    assert_int_equal(buckets_count(series), 4);
    assert_near(in_bucket(series, 1, METRIC_CPU), 2, 1e-6);
    assert_near(in_bucket(series, 3, METRIC_CPU), 1, 1e-6);
}

TEST(time_between_steps_is_idle_not_unknown)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct ledger_step step = begin(ledger, 0, 0, SECOND_MS);

    read_step(ledger, &step, 1, 1);
    ledger_end_step(ledger, &step, NULL);
    begin(ledger, 1, 5, SECOND_MS);
    assert_near(in_bucket(report_of(ledger)->series, 3, METRIC_CPU), 0, 0);
}

TEST(thirty_days_fit_with_totals_and_peaks_exact)
{
    const int ticks = 30 * 8640;
    struct ledger *ledger = make_ledger(720, 10 * SECOND_MS);
    struct ledger_step step = begin(ledger, STEP_BATCH, 0, 10 * SECOND_MS);

    for (int tick = 1; tick <= ticks; tick++) {
        read_step(ledger, &step, tick * 7.000001, tick * 10 + 0.003);
        read_memory(ledger, tick == 12345 ? 999 : 10, tick * 10 + 0.003);
    }
    const Series *series = report_of(ledger)->series;
    assert_between(buckets_count(series), 360, 720);
    assert_int_equal((at_ms(0) + series->from_ms) % series->width_ms, 0);
    assert_int_equal(series_total(series).of[METRIC_CPU], ledger->totals.of[METRIC_CPU]);
    assert_int_equal(series_total(series).of[METRIC_MEMORY], 999);
    assert_near(values_shown(&ledger->totals, METRIC_CPU), ticks * 7.000001, 1e-5);
}

// The width of the node's buckets, in seconds, in a job of that age that began between two ticks.
static int64_t width_at(uint32_t points, int64_t interval, int seconds)
{
    struct ledger *ledger = make_ledger(points, interval * SECOND_MS);
    struct ledger_step step = begin(ledger, STEP_BATCH, 0, interval * SECOND_MS);

    read_step(ledger, &step, 1, seconds + 0.5);
    return report_of(ledger)->series->width_ms / SECOND_MS;
}

TEST(a_short_job_keeps_every_reading_and_a_longer_one_ever_more_buckets)
{
    assert_int_equal(width_at(720, 10, 15 * 60), 10);
    assert_int_equal(width_at(720, 10, 45 * 60), 20);
    assert_int_equal(width_at(720, 10, 3600), 40);
    assert_int_equal(width_at(720, 10, 86400), 320);
    assert_int_equal(width_at(720, 1, 715), 1);
    assert_int_equal(width_at(2000, 10, 40 * 60), 10);
    assert_int_equal(width_at(720, 60, 5000), 60);
}

TEST(a_step_with_a_shorter_interval_narrows_a_young_series)
{
    struct ledger *ledger = make_ledger(720, 10 * SECOND_MS);
    struct ledger_step step = begin(ledger, STEP_EXTERN, 0, 10 * SECOND_MS);

    read_step(ledger, &step, 3, 12);
    begin(ledger, STEP_BATCH, 12, SECOND_MS);
    const Series *series = report_of(ledger)->series;
    assert_int_equal(series->width_ms, SECOND_MS);
    assert_int_equal(series_total(series).of[METRIC_CPU], 3000000);
}

TEST(only_buckets_that_changed_are_sent_again)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct ledger_step step = begin(ledger, 0, 0, SECOND_MS);

    read_step(ledger, &step, 10, 10);
    ledger->acknowledged_revision = ledger->revision;
    read_step(ledger, &step, 12, 12);
    assert_int_equal(report_of(ledger)->series->from_ms, 10 * SECOND_MS);
    read_step(ledger, &step, 20, 20); // the width doubles
    assert_int_equal(report_of(ledger)->series->from_ms, 0);
}

TEST(five_thousand_steps_fit_with_totals_exact)
{
    struct ledger *ledger = make_ledger(720, SECOND_MS);
    const int failed = 256, succeeded = 0;
    bool has_failed_step = false, has_longest_step = false;

    for (uint32_t id = 0; id < 5000; id++) {
        struct ledger_step step = begin(ledger, id, id, SECOND_MS);
        struct values task = cpu_values(0.1);
        for (uint32_t rank = 0; rank < 8; rank++)
            ledger_count_task(ledger, id, rank, &task, true);
        read_step(ledger, &step, id == 77 ? 100.8 : 0.8, id + 0.9);
        ledger_end_step(ledger, &step, id == 1234 ? &failed : &succeeded);
    }

    const Report *report = report_of(ledger);
    size_t tasks = report->tasks_cut;
    for (size_t i = 0; i < report->n_steps; i++) {
        has_failed_step |= report->steps[i]->id == 1234;
        has_longest_step |= report->steps[i]->id == 77;
        tasks += report->steps[i]->n_tasks;
    }
    assert_near(values_shown(&ledger->totals, METRIC_CPU), 4100, 1e-6);
    assert_int_equal(report->n_steps + report->steps_cut, 5000);
    assert_int_equal(tasks, 40000);
    assert_true(has_failed_step && has_longest_step);
    assert_true(report__get_packed_size(report) < 64 * KIB);
}

static void set_level(struct ledger *ledger, struct values *held, uint64_t threads, double time)
{
    struct values reading = {0};
    values_set(&reading, METRIC_THREADS, threads);
    ledger_count_levels(ledger, held, &reading, at_ms(time), at_ms(time));
}

TEST(levels_add_up_over_steps_that_overlap_only)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct values first = {0}, second = {0}, third = {0};

    set_level(ledger, &first, 4, 1);
    set_level(ledger, &second, 3, 1);
    set_level(ledger, &first, 0, 2);
    set_level(ledger, &third, 2, 3);
    assert_int_equal(ledger->totals.of[METRIC_THREADS], 7);
    assert_int_equal(ledger->levels.of[METRIC_THREADS], 5);
}

TEST(an_average_of_too_few_readings_is_unknown)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);

    begin(ledger, 0, 0, SECOND_MS);
    read_memory(ledger, 0, 0);
    read_memory(ledger, 100 * MIB, 2);
    assert_true(isnan(SUMMARY_OF(report_of(ledger))->memory_average_bytes));
    for (int time = 3; time <= 10; time++)
        read_memory(ledger, 100 * MIB, time);
    assert_near(SUMMARY_OF(report_of(ledger))->memory_average_bytes / MIB, 90, 0.01);
}

TEST(the_most_that_a_ledger_can_hold_fits_a_request)
{
    const struct ledger_shape shape = {SERIES_POINTS_MAX, LEDGER_CORES_MAX, LEDGER_CORES_MAX,
                                       METRIC_COUNT,      LEDGER_GPUS,      GPU_COLUMNS};
    const struct gpu_sample full = {.busy = 1,
                                    .efforts = {1, 1, 1, 1},
                                    .busy_ms = HOUR_MS,
                                    .effort_ms = HOUR_MS,
                                    .memory_used = UINT64_C(1) << 38,
                                    .power_mw = 1500000};
    struct ledger *ledger = arena_array(&scratch, 1, ledger_size(&shape));
    struct process *processes = arena_array(&scratch, LEDGER_CORES_MAX, 2 * sizeof *processes);
    uint64_t busy_ms[LEDGER_CORES_MAX];
    const int64_t width_ms = HOUR_MS;

    ledger_init(ledger, &shape, width_ms, at_ms(0), 0);
    for (int64_t tick = 0; tick < SERIES_POINTS_MAX; tick++) {
        int64_t now_ms = at_ms(0) + tick * width_ms;
        struct values huge = {0};
        FOR_EACH_METRIC (metric)
            values_set(&huge, metric, UINT64_C(1) << 41);
        ledger_count(ledger, &huge, now_ms, now_ms + 1);
        for (size_t i = 0; i < LENGTH(busy_ms); i++)
            busy_ms[i] = (uint64_t)(tick * width_ms);
        ledger_count_cores(ledger, busy_ms, NULL, now_ms);
        ledger_watch_gpus(ledger, now_ms);
        for (uint32_t gpu = 0; gpu < LEDGER_GPUS; gpu++)
            ledger_count_gpu(ledger, ledger_hold_gpu(ledger, gpu, now_ms), &full, now_ms);
    }
    for (int32_t i = 0; i < 2 * LEDGER_CORES_MAX; i++)
        processes[i] = (struct process){.pid = 4000000 + i,
                                        .cpu_ms = 1U << 31,
                                        .resident_bytes = UINT64_C(1) << 34,
                                        .virtual_bytes = UINT64_C(1) << 40,
                                        .start_ms = at_ms(0),
                                        .seen_ms = at_ms(7e6),
                                        .name = "fifteen-letters",
                                        .allowed_cpus = "100-127,612-639"};
    ledger_count_processes(ledger, processes, (size_t)2 * LEDGER_CORES_MAX);
    // The steps, which are tested elsewhere, take 64 KiB at most.
    assert_between(report__get_packed_size(report_of(ledger)), 0, FRAME_BODY_MAX_BYTES - 64 * KIB);
}

TEST(metrics_of_a_later_release_are_skipped)
{
    uint64_t numbers[] = {5, 6};
    Values message = VALUES__INIT;

    message.known = UINT64_C(1) << METRIC_MEMORY | UINT64_C(1) << 63;
    message.values = numbers;
    message.n_values = LENGTH(numbers);
    assert_int_equal(values_decode(&message).known, UINT64_C(1) << METRIC_MEMORY);
    assert_int_equal(values_decode(&message).of[METRIC_MEMORY], 5);
}

RUN_TESTS(CASE(overlapping_steps_add_up_whoever_reads_them),
          CASE(a_job_cgroup_counts_instead_of_its_steps_and_across_incarnations),
          CASE(a_late_tick_is_spread_over_its_buckets),
          CASE(time_between_steps_is_idle_not_unknown),
          CASE(thirty_days_fit_with_totals_and_peaks_exact),
          CASE(a_short_job_keeps_every_reading_and_a_longer_one_ever_more_buckets),
          CASE(a_step_with_a_shorter_interval_narrows_a_young_series),
          CASE(only_buckets_that_changed_are_sent_again),
          CASE(five_thousand_steps_fit_with_totals_exact),
          CASE(levels_add_up_over_steps_that_overlap_only),
          CASE(an_average_of_too_few_readings_is_unknown),
          CASE(the_most_that_a_ledger_can_hold_fits_a_request),
          CASE(metrics_of_a_later_release_are_skipped))
