// SPDX-License-Identifier: GPL-2.0-or-later
// Totals by user within a period.
#include "tests/unit/reader.h"

#define TOTALS                                                                                     \
    "--totals user --csv -n -o "                                                                   \
    "User,CoreHours,Unmeasured,CPUEff,UnusedCores,GPUHours,UnusedGPUs,UnusedMem "

TEST(totals_are_clipped_to_the_period_and_add_up_over_periods)
{
    begin_store();
    store_run(half_busy(), 1, -3600);
    assert_string_equal(query(TOTALS "-S 2027-01-14 -E 2027-01-15"), "ann,2,0,0.5,1,,,0.5\n");
    assert_string_equal(query(TOTALS "-S 2027-01-15 -E 2027-01-16"), "ann,2,0,0,2,,,0.5\n");
    assert_string_equal(query(TOTALS "-S 2027-01-14 -E 2027-01-16"), "ann,4,0,0.25,3,,,1\n");
}

TEST(totals_leave_out_what_was_not_measured_and_the_cores_of_gpu_work)
{
    Run *gpu = owned(SCENE("-c8 --mem=1024", .cpus = 8, .memory_mib = 1024, .memory = "1024"), "cy",
                     9, "g");

    begin_store();
    add_gpu(gpu->reports[0], 0.75, 100);
    store_run(gpu, 1, 0);
    store_run(half_busy(), 2, 0);
    store_run(owned(RUN_OF(make_record("n1", 12, 100, 0, 3600)), "ann", 7, "a"), 3, 0);
    assert_string_equal(query(EVER TOTALS "--sort cpu"),
                        "ann,16,0.75,0.25,3,,,1\ncy,8,0,0.125,0,1,0.25,0\n");
    assert_string_equal(query(EVER TOTALS "--sort gpu --limit 1"), "cy,8,0,0.125,0,1,0.25,0\n");
    assert_contains(query(EVER "--totals user"),
                    "\n(all)     3     24.0         50%     17%            3.0");
    const char *ranked = query(EVER "--totals user --sort gpu -o User,Runs");
    assert_contains(ranked, "\ncy        1\nann       2\n(all)     3\n");
    assert_int_equal(count_of(query(EVER "--totals user -u cy"), "(all)"), 0);
}

TEST(totals_split_cpu_time_evenly_where_the_held_time_was_uneven)
{
    Run *run = half_busy();

    begin_store();
    SET_FIELD(run->records[0], suspended_seconds, 3600);
    store_run(run, 1, -3600);
    assert_string_equal(query(TOTALS "-S 2027-01-14 -E 2027-01-15"),
                        query(TOTALS "-S 2027-01-15 -E 2027-01-16"));
    assert_contains(query(TOTALS "-S 2027-01-14 -E 2027-01-15"), "ann,1,0,0.5,0.5,");
}

TEST(gpus_without_readings_are_neither_used_nor_unused)
{
    Run *unread = owned(SCENE("-c8 --mem=1024", .cpus = 8), "cy", 9, "g"),
        *unheard = owned(RUN_OF(make_record("n1", 1, 100, 0, 3600)), "di", 10, "g");

    begin_store();
    add_gpu(unread->reports[0], 0, 0);
    unread->reports[0]->gpus[0]->has_read_ms = false;
    unheard->records[0]->tres = arena_strdup(&scratch, "cpu=1,gres/gpu=4");
    store_run(unread, 1, 0);
    store_run(unheard, 2, 0);
    assert_string_equal(
        query(EVER "--totals user --csv -n -o User,UnusedCores,GPUHours,GPUUnmeasured,UnusedGPUs"),
        "cy,,1,1,\ndi,,4,1,\n");
}

RUN_TESTS(CASE(totals_are_clipped_to_the_period_and_add_up_over_periods),
          CASE(totals_leave_out_what_was_not_measured_and_the_cores_of_gpu_work),
          CASE(totals_split_cpu_time_evenly_where_the_held_time_was_uneven),
          CASE(gpus_without_readings_are_neither_used_nor_unused))
