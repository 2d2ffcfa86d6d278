// SPDX-License-Identifier: GPL-2.0-or-later
// Totals by other keys than the user, their losses, and the report that a page makes of them.
#include <stdlib.h>

#include "tests/unit/reader.h"
#include "tests/unit/store_files.h"

#define CSV "--csv -n "
#define DAY INT64_C(86400)

TEST(a_run_is_split_at_midnight_by_its_series_and_counts_once_in_all)
{
    begin_store();
    store_run(half_busy(), 1, -3600);
    store_run(owned(SCENE(.state = "TIMEOUT", .seconds = 7200), "ann", 7, "a"), 2, DAY - 3600);
    assert_string_equal(query(CSV "-S 2027-01-01 -E 2027-02 --totals day -o "
                                  "Day,Runs,CoreHrs,UnusedCoreHrs,Timeouts,TimeoutCoreHrs"),
                        "2027-01-14,1,2,1,0,0\n2027-01-15,2,3,2,0,1\n2027-01-16,1,1,0,1,1\n");
    assert_contains(query("-S 2027-01-01 -E 2027-02 --totals day -o Day,Runs,CoreHrs"),
                    "\n(all)          2      6.0\n");
    assert_string_equal(query(CSV "-S 2026-12 -E 2027-02 --totals user,week -o User,Week,Runs"),
                        "ann,2027-01-11,2\n");
    assert_string_equal(query(CSV "-S 2026-12 -E 2027-02 --totals month -o Month,CoreHrs"),
                        "2027-01,6\n");
    assert_contains(query("-S 2001-09-10 -E 2027-02 --totals day"), "4,000 days");
}

TEST(days_are_those_of_the_callers_time_zone_also_when_clocks_change)
{
    begin_store();
    // From 27 March at noon, UTC, for two days.
    store_run(SCENE(.seconds = 2 * DAY), 1, 71 * DAY + DAY / 2);
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    assert_string_equal(query(CSV "-S 2027-03 -E 2027-04 --totals day -o Day,CoreHrs"),
                        "2027-03-27,11\n2027-03-28,23\n2027-03-29,14\n");
}

TEST(a_run_that_ended_long_after_the_period_is_in_it)
{
    begin_store();
    store_run(SCENE(.seconds = 10 * DAY), 1, 0);
    store_run(SCENE(.seconds = DAY), 2, DAY + DAY / 2);
    store_run(SCENE(), 3, 5 * DAY);
    assert_string_equal(select_text("SELECT run FROM long_runs"), "1;");
    assert_string_equal(query(CSV "-S 2027-01-16 -E 2027-01-17 --totals user -o Runs,CoreHrs"),
                        "2,36\n");
    assert_string_equal(query(CSV "-S 2027-01-16 -E 2027-01-17 -o JobID --sort Start"), "1\n2\n");
}

TEST(nodes_get_their_own_parts_which_add_up_to_the_jobs)
{
    Run *run = owned(SCENE("-N2 -c2 --mem=1024", .nodes = "n[1-2]", .cpus = 2, .memory_mib = 1024,
                           .memory = "512", .state = "FAILED"),
                     "ann", 7, "a");

    begin_store();
    add_gpu(run->reports[0], 0, 0);
    store_run(run, 1, 0);
    assert_string_equal(
        query(EVER CSV "--totals node --sort Node -o "
                       "Node,Runs,CoreHrs,CPUEff,UnusedCoreHrs,UnusedGPUHrs,UnusedGiBHrs,Failed"),
        "n1,1,2,0.5,1,1,0.5,1\nn2,1,2,0,2,,1,1\n");
    assert_string_equal(
        query(EVER CSV "--totals user -o CoreHrs,UnusedCoreHrs,UnusedGPUHrs,UnusedGiBHrs"),
        "4,3,1,1.5\n");
    assert_string_equal(query(EVER CSV "--totals node,user -N n2 -o Node,User,CoreHrs"),
                        "n2,ann,2\n");
    assert_contains(query(EVER "--totals node -o Node,Runs,CoreHrs"), "\n(all)     -      4.0\n");
}

static Run *running(const char *program, const char *modules)
{
    Run *run = SCENE(.busy = "0.5");
    Report *report = run->reports[0];

    report->programs = arena_array(&scratch, report->n_programs = 2, sizeof(void *));
    for (size_t i = 0; i < 2; i++) {
        report->programs[i] = arena_message(&scratch, &usage__descriptor);
        report->programs[i]->name = arena_strdup(&scratch, i ? program : "gzip");
        report->programs[i]->ms = 1000 + 9000 * i;
    }
    report->environment = arena_message(&scratch, &environment__descriptor);
    report->environment->variables = arena_array(&scratch, 1, sizeof(void *));
    if (modules)
        report->environment->variables[report->environment->n_variables++] =
            arena_printf(&scratch, "LOADEDMODULES=%s", modules);
    return run;
}

TEST(a_job_counts_for_its_busiest_program_and_for_each_of_its_modules)
{
    begin_store();
    store_run(running("gmx", "gcc/13:gromacs/2024"), 1, 0);
    store_run(running("gmx", "gromacs/2024"), 2, 0);
    store_run(running("bwa", "gcc/13:bwa"), 3, 0);
    store_run(running("bwa", NULL), 4, 0);
    assert_string_equal(query(EVER CSV "--totals program -o Program,Runs,UnusedCoreHrs"),
                        "bwa,2,1\ngmx,2,1\n");
    assert_string_equal(query(EVER CSV "--totals module -o Module,Runs"),
                        "gcc/13,2\ngromacs/2024,2\nbwa,1\n,1\n");
    assert_contains(query(EVER "--totals module -o Module,Runs"), "\n(all)            4\n");
    assert_string_equal(query(EVER CSV "-o JobID --sort JobID --where Modules=gromacs/*"),
                        "1\n2\n");
    assert_string_equal(query(EVER CSV "-o JobID --where Module=bwa,Program=bwa"), "3\n");
}

TEST(each_bad_ending_counts_once_with_its_hours)
{
    Run *killed_in_a_pipe = SCENE(.seconds = 7200);

    begin_store();
    set_total(killed_in_a_pipe->reports[0], METRIC_OOM_KILLS, 1);
    store_run(killed_in_a_pipe, 1, 0);
    store_run(SCENE(.state = "OUT_OF_MEMORY"), 2, 0);
    store_run(SCENE(.state = "FAILED", .cpus = 4), 3, 0);
    store_run(SCENE(.state = "NODE_FAIL"), 4, 0);
    store_run(SCENE(.state = "TIMEOUT", .cpus = 8), 5, 0);
    store_run(SCENE(.state = "CANCELLED"), 6, 0);
    store_run(SCENE(.limit = 36000), 7, 0);
    assert_string_equal(query(EVER CSV "--totals qos,group,name -o "
                                       "Runs,Failed,FailedCoreHrs,Timeouts,TimeoutCoreHrs,OOM,"
                                       "OOMCoreHrs,Lost,LostGPUHrs,UnusedLimitHrs"),
                        "7,2,5,1,8,2,3,16,,11\n");
}

TEST(a_page_has_the_change_the_trend_and_the_worst_jobs)
{
    const int64_t march = -685 * DAY, april = march + 31 * DAY;

    begin_store();
    store_run(owned(SCENE(.cpus = 4, .busy = "1"), "ann", 7, "old"), 1, march);
    store_run(owned(SCENE("-c8", .cpus = 8, .busy = "4"), "ann", 7, "<b>big"), 2, april + 2 * DAY);
    store_run(owned(SCENE(.cpus = 2, .busy = "2"), "bob", 8, "good"), 3, april + 4 * DAY);

    const char *page = query("--html --link ?job= --totals user -u 7,8 -S 2025-04 -E 2025-05");
    assert_contains(page, "The period before is from 2025-03-01 00:00:00 to 2025-04-01 00:00:00.");
    assert_contains(page, "+150 percent");
    assert_contains(page, "+35 points");
    assert_contains(page, "2025-04-03: used 4, unused 4, unmeasured 0");
    assert_contains(page, "2025-04-30: used 0, unused 0, unmeasured 0");
    assert_contains(page, "Users: ");

    const char *worst = strstr(page, "the most unused cores"),
               *next = strstr(page, "the most unused memory");
    assert_non_null(worst);
    worst = arena_printf(&scratch, "%.*s", (int)(next - worst), worst);
    assert_contains(worst, "?job=2");
    assert_contains(worst, "&#60;b&#62;big");
    assert_contains(worst, ">unused cores<");
    assert_contains(page, "It had 31 days, and this one has 30.");
    assert_int_equal(count_of(worst, "good") + count_of(page, "unused GPUs"), 0);
    assert_contains(query("--html --totals user -S 2025-03-01 -E 2025-03-08"),
                    "no such jobs in the period before, from 2025-02-22 00:00:00 to 2025-03-01");
}

TEST(the_trend_does_not_show_idle_cores_beside_a_busy_gpu_as_used)
{
    Run *run = SCENE(.cpus = 8, .busy = "1");

    begin_store();
    add_gpu(run->reports[0], 0.75, 1000);
    store_run(run, 1, 0);

    const char *page = query("--html --totals user -S 2027-01-10 -E 2027-01-20");
    assert_contains(page, "2027-01-15: used 1, unused 0, unmeasured 0, excused 7");
    assert_contains(page, "2027-01-15: used 0.75, unused 0.25, unmeasured 0, excused 0");
}

RUN_TESTS(CASE(the_trend_does_not_show_idle_cores_beside_a_busy_gpu_as_used),
          CASE(a_run_is_split_at_midnight_by_its_series_and_counts_once_in_all),
          CASE(days_are_those_of_the_callers_time_zone_also_when_clocks_change),
          CASE(a_run_that_ended_long_after_the_period_is_in_it),
          CASE(nodes_get_their_own_parts_which_add_up_to_the_jobs),
          CASE(a_job_counts_for_its_busiest_program_and_for_each_of_its_modules),
          CASE(each_bad_ending_counts_once_with_its_hours),
          CASE(a_page_has_the_change_the_trend_and_the_worst_jobs))
