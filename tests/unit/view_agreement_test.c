// SPDX-License-Identifier: GPL-2.0-or-later
// The block, the report, lists, totals and charts tell the same story of a job.
#include "tests/unit/reader.h"

#include <stdlib.h>

#include "common/store/store.h"
#include "common/util/clock.h"
#include "common/wire/buckets.h"
#include "query/views/run/trace.h"

// Unlike store_run, it takes messages as they are, and needs no record.
static void deliver(const Run *run, int64_t now_ms)
{
    struct failure failure;
    struct store *store = store_open("db", STORE_WRITE, &failure);
    Request request = REQUEST__INIT;

    request.records = run->records;
    request.n_records = run->n_records;
    request.reports = run->reports;
    request.n_reports = run->n_reports;
    assert_int_equal(store_add(store, &(struct delivery){&request, 0}, 1, now_ms, &failure), 0);
    store_close(store);
}

// A script on one CPU that is busy all the time.
static Report *busy_script(double start, double end)
{
    Report *report = make_batch_report("n1", start, end, end - start, 10);

    add_ended_step(report, STEP_BATCH, end - start, 0);
    report->environment_record = make_record("n1", 1, 100, 0, 0);
    report->environment_record->has_start_time = false;
    return report;
}

static Report *running_script(double start, double last_reading)
{
    Report *report = busy_script(start, last_reading);

    report->has_batch_wait_status = report->steps[0]->has_end_ms = false;
    SET_FIELD(report, steps_running, 1);
    return report;
}

TEST(a_short_job_has_one_efficiency_with_and_without_its_record)
{
    Report *script = busy_script(1.2, 13.1);
    Run *whole = RUN_OF(script, make_record("n1", 1, 100, 0, 14), make_closing("n1", 14));
    const struct summary *report = summarize(&scratch, whole, at_ms(20));

    assert_near(SUMMARY_OF(script)->cpu_efficiency, 1, 1e-6);
    assert_near(report->cpu_efficiency, 1, 1e-6);
    assert_near(report->cpu_unused_seconds, 0, 1e-6);
    assert_near(report->cpu_allocated_seconds, 14, 0);
    assert_near(report->overhead_seconds, 2.1, 1e-6);
    begin_store();
    deliver(whole, at_ms(20));
    assert_string_equal(query(EVER "--totals user --csv -n -o Unmeasured,CPUEff"), "0,1\n");
}

TEST(rounding_never_gives_a_whole_job_a_negative_zero_as_unmeasured)
{
    for (int end = 14; end < 60; end++) {
        begin_store();
        deliver(RUN_OF(busy_script(1.237, end - 0.719), make_record("n1", 1, 100, 0, end),
                       make_closing("n1", end)),
                at_ms(70));
        assert_string_equal(query(EVER "--totals user -n -o Unmeasured"), "        0%\n");
    }
}

TEST(slurms_start_time_counts_before_the_record_if_it_is_credible)
{
    static const double cases[][2] = {{0, 13}, {2, 11.9}, {-4000, 11.9}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        Report *script = busy_script(1.2, 13.1);
        SET_FIELD(script->environment_record, start_time, T0 + (int64_t)cases[i][0]);
        assert_near(SUMMARY_OF(script)->elapsed_seconds, cases[i][1], 1e-6);
        assert_near(SUMMARY_OF(script)->cpu_efficiency, 1, 1e-6);
    }
}

TEST(a_limit_from_the_launch_is_unknown_once_it_is_outlasted)
{
    Report *within = busy_script(0, 55), *beyond = busy_script(0, 85);

    SET_FIELD(within->environment_record, time_limit_seconds, 60);
    SET_FIELD(beyond->environment_record, time_limit_seconds, 60);
    assert_near(SUMMARY_OF(within)->time_limit_seconds, 60, 0);
    assert_true(isnan(SUMMARY_OF(beyond)->time_limit_seconds));
}

// By the reader's own clock. That of time() lags by a tick, and so can be a second behind.
static int64_t seconds_now(void)
{
    return wall_ms() / SECOND_MS;
}

TEST(a_running_jobs_time_is_that_of_now)
{
    const double now = (double)(seconds_now() - T0);
    Report *reports[] = {running_script(now - 100, now - 70), running_script(now - 100, now - 70),
                         running_script(now - 2000, now - 1970)};

    begin_store();
    SET_FIELD(reports[1], is_suspended, true);
    for (uint32_t i = 0; i < LENGTH(reports); i++) {
        reports[i]->job_id = i + 1;
        SET_FIELD(reports[i]->environment_record, time_limit_seconds, 60);
        deliver(RUN_OF(reports[i]), at_ms(now));
    }
    char *rest;
    long elapsed =
        strtol(query("--csv -n -o Elapsed,CPUTime,Timelimit,TimeEff,CPUEff 1"), &rest, 10);
    assert_between(elapsed, 100, seconds_now() - T0 - (long)now + 100);
    assert_string_equal(rest, arena_printf(&scratch, ",%ld,,,1\n", elapsed));
    assert_string_equal(query("--csv -n -o Elapsed,TimeEff 2 3"), "30,0.5\n30,0.5\n");

    const char *text = query("1");
    assert_contains(text, "has been running for 00:0");
    assert_contains(text, "CPU Efficiency:    100%");
    assert_null(strstr(text, "Time Limit Used"));
    assert_contains(query("--seff 1"), "State: RUNNING\nCores: 1\nCPU Utilized: 00:00:30\n");
    assert_contains(query("--seff 1"), "\nWARNING: Efficiency statistics ");
    assert_contains(query("--seff 2"), "State: SUSPENDED (exit code 0)\n");
    assert_null(strstr(query("--seff 2"), "WARNING"));
}

TEST(seff_has_all_its_lines_for_a_job_that_never_started)
{
    Record *record = make_record("n1", 1, 100, 0, 10);

    record->has_start_time = record->has_wait_status = false;
    record->state = arena_strdup(&scratch, "CANCELLED");
    begin_store();
    deliver(RUN_OF(record), at_ms(20));
    assert_contains(query("--seff 7"), "State: CANCELLED (exit code 0)\nCores: 1\n"
                                       "CPU Utilized: 00:00:00\nCPU Efficiency: 0.00% of 00:00:00");
}

static void add_low_memory_series(Report *report)
{
    Series *series = report->series = arena_message(&scratch, &series__descriptor);

    series->width_ms = report->end_ms;
    series->columns = METRIC_MEMORY + 1;
    series->cells = arena_array(&scratch, series->n_cells = series->columns, sizeof(cell_t));
    series->cells[METRIC_MEMORY] = cell_of(MIB);
}

TEST(a_kill_on_one_node_shows_in_the_gauge_the_list_and_the_charts)
{
    Run *run = SCENE("--mem=200", "n[1-2]", .memory_mib = 200, .seconds = 48, .memory = "56",
                     .srun_tasks = 1),
        *failed_step = SCENE(.seconds = 48);
    Report *killed = run->reports[1];

    set_total(run->reports[0], METRIC_OOM_KILLS, 0);
    set_total(killed, METRIC_OOM_KILLS, 1);
    set_total(killed, METRIC_MEMORY_PEAK, 200.0 * MIB);
    set_total(killed, METRIC_MEMORY_WITH_CACHE, 200.0 * MIB);
    SET_FIELD(killed, first_oom_ms, killed->end_ms);
    add_low_memory_series(killed);
    add_ended_step(failed_step->reports[0], 2, 5, 1 << 8);
    begin_store();
    store_run(run, 1, 0);
    store_run(failed_step, 2, 100);
    store_run(SCENE(.seconds = 48), 3, 200);

    assert_contains(query("1"), "100% [####################] OOM on n2: 200 of 200 MiB\n");
    assert_contains(query("--list 1"), "  OOM kill\n");
    assert_contains(query("--list 2"), "  step 2 failed\n");
    assert_null(strstr(query("--list 3"), "Problem"));
    assert_contains(query("--html 1"), "time&#34;:48,&#34;label&#34;:&#34;OOM kill");
    setenv("LC_ALL", "C", 1);
    setenv("COLUMNS", "42", 1);
    const char *plot = query("--plot=memory 1");
    assert_contains(plot, "   200 MiB |-----------------------# limit\n");
    assert_contains(plot, "\n                          OOM kill ^\n");

    // The reading that counts a kill comes after it, and so the peak lies before that.
    killed->first_oom_ms = 24000;
    store_run(run, 4, 300);
    assert_contains(query("--plot=memory 4"), "   200 MiB |-----------#------------ limit\n");
}

static Record *scrontab_record(uint32_t restarts, int start, int end)
{
    Record *record = make_record("n1", 1, 100, start, end);

    record->restart_count = restarts;
    record->submit_time = T0 + start - 1;
    SET_FIELD(record, is_from_scrontab, true);
    return record;
}

TEST(each_run_of_a_scrontab_entry_is_a_job_and_its_removal_is_none)
{
    Report *second = busy_script(60, 90);
    Record *removal = scrontab_record(2, 100, 100), *revoked = make_record("n1", 1, 100, 0, 0);

    begin_store();
    deliver(RUN_OF(scrontab_record(0, 0, 30), busy_script(0, 30), make_closing("n1", 30)),
            at_ms(31));
    second->environment_record->restart_count = 1;
    deliver(RUN_OF(second), at_ms(90));
    assert_string_equal(query("--csv -n -o Attempt,State 7"), "1,COMPLETING\n1,COMPLETED\n");

    removal->has_start_time = false;
    removal->state = arena_strdup(&scratch, "CANCELLED");
    revoked->job_id++;
    SET_FIELD(revoked, is_revoked, true);
    deliver(RUN_OF(scrontab_record(1, 60, 90), removal, revoked), at_ms(101));
    assert_string_equal(query(EVER "--csv -n -o Attempt,State"), "1,COMPLETED\n1,COMPLETED\n");
    assert_null(strstr(query("7"), "attempt"));
    assert_contains(query(EVER "--rollup"), "2 jobs: 2 COMPLETED");
}

// It keeps one CPU busy, within one bucket of a minute.
static void add_process(Report *report, int32_t pid, int64_t start, int64_t seen)
{
    Process *process = arena_message(&scratch, &process__descriptor);
    Series *series = process->cpu_series = arena_message(&scratch, &series__descriptor);

    if (report->n_processes == 0)
        report->processes = arena_array(&scratch, 4, sizeof(void *));
    report->processes[report->n_processes++] = process;
    process->pid = pid;
    process->step_id = STEP_BATCH;
    process->state = 'R';
    process->start_ms = start * SECOND_MS;
    process->seen_ms = seen * SECOND_MS;
    process->cpu_ms = (uint64_t)(process->seen_ms - process->start_ms);
    series->width_ms = MINUTE_MS;
    series->cells = arena_array(&scratch, series->n_cells = series->columns = 1, sizeof(cell_t));
    series->cells[0] = cell_of(process->cpu_ms);
}

TEST(an_ended_process_is_shown_so_and_charted_within_the_jobs_use)
{
    Report *report = running_script(0, 40);

    add_process(report, 11, 0, 30);
    add_process(report, 12, 30, 40);
    begin_store();
    deliver(RUN_OF(report), at_ms(40));
    struct node_summary *node = SUMMARY_OF(report)->nodes;
    assert_int_equal(summarize_details(&scratch, node, NULL), 0);
    const struct process_summary *processes = node->processes.items;
    const struct grid grid = {T0, 60, 1};
    assert_near(*trace_process(&scratch, grid, node, &processes[0]), 0.75, 1e-6);
    assert_near(*trace_process(&scratch, grid, node, &processes[1]), 0.25, 1e-6);

    report->job_id++;
    report->start_ms = (seconds_now() - 40) * SECOND_MS;
    deliver(RUN_OF(report), report->start_ms);
    const char *text = query("--processes 8");
    assert_contains(text, "           00:00:10           1 ");
    assert_contains(strstr(text, "  00:00:10 "), "  at least 00:00:30       ended ");
}

TEST(many_ranges_and_strides_work_as_a_plain_range_does)
{
    const char *ranges = "1-2";

    begin_store();
    for (uint32_t task = 1; task <= 6; task++) {
        Run *run = SCENE(.seconds = 48);
        SET_FIELD(run->records[0], array_job_id, 7);
        SET_FIELD(run->records[0], array_task_id, task);
        store_run(run, 10 + task, 0);
    }
    for (int first = 4; first < 3300; first += 3)
        ranges = arena_printf(&scratch, "%s,%d-%d", ranges, first, first + 1);
    assert_string_equal(query(arena_printf(&scratch, "-n -o JobID --sort JobID 7_[%s]", ranges)),
                        "7_1\n7_2\n7_4\n7_5\n");
    assert_contains(query(arena_printf(&scratch, "7_[%s]", ranges)), "4 tasks: 4 COMPLETED");
    assert_contains(query("7_[0-1999:2]"), "3 tasks: 3 COMPLETED");
    assert_null(strstr(query("7_[0-1999:2]"), "no job"));
    assert_string_equal(query("-n -o JobID --sort JobID 7_[1-999999:3,2-3]"),
                        "7_1\n7_2\n7_3\n7_4\n");
    assert_int_equal(count_of(query("7_[100-1999:2]"), "no job"), 1);
}

RUN_TESTS(CASE(a_short_job_has_one_efficiency_with_and_without_its_record),
          CASE(rounding_never_gives_a_whole_job_a_negative_zero_as_unmeasured),
          CASE(slurms_start_time_counts_before_the_record_if_it_is_credible),
          CASE(a_limit_from_the_launch_is_unknown_once_it_is_outlasted),
          CASE(a_running_jobs_time_is_that_of_now),
          CASE(seff_has_all_its_lines_for_a_job_that_never_started),
          CASE(a_kill_on_one_node_shows_in_the_gauge_the_list_and_the_charts),
          CASE(each_run_of_a_scrontab_entry_is_a_job_and_its_removal_is_none),
          CASE(an_ended_process_is_shown_so_and_charted_within_the_jobs_use),
          CASE(many_ranges_and_strides_work_as_a_plain_range_does))
