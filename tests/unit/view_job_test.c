// SPDX-License-Identifier: GPL-2.0-or-later
// The view of one job, and those of seff and of two jobs compared.
#include "tests/unit/reader.h"

#include <stdlib.h>

TEST(a_job_of_500_nodes_fits_a_screen_and_shows_its_outliers)
{
    Run *run = SCENE("--mem=1000", "n[1-500]", .srun_tasks = 1);

    begin_store();
    set_total(run->reports[76], METRIC_CPU, 1800);
    set_total(run->reports[311], METRIC_MEMORY_PEAK, 900.0 * MIB);
    store_run(run, 1, 0);
    const char *text = query("1");
    assert_between(count_of(text, "\n"), 10, 24);
    assert_contains(text, "\nn77 ");
    assert_contains(text, "\nn312 ");
    assert_contains(text, "outliers of 500 (--nodes). Median: 100% busy, 80% of memory.");
    assert_int_equal(count_of(query("--nodes 1"), "\nn"), 500);
}

TEST(a_filter_keeps_the_report_if_that_is_asked_for)
{
    begin_store();
    store_run(owned(SCENE("-c1", .cpus = 1), "ann", 7, "hers"), 1, 0);
    store_run(owned(SCENE("-c1", .cpus = 1), "bea", 8, "other"), 1, 100000);
    const char *text = query("--report -u 7 1");
    assert_contains(text, "Job 1 (hers) finished");
    assert_int_equal(count_of(text, "other"), 0);
}

TEST(seffs_lines_for_its_published_examples)
{
    Run *first = owned(SCENE("-c10 --mem=1000", .cpus = 10, .seconds = 386, .memory = "287.5"),
                       "ann", 7, "a");
    Run *second = SCENE("-c4 --mem-per-cpu=1000", .cpus = 4, .memory_mib = 4000, .seconds = 27);

    begin_store();
    first->records[0]->cluster = first->records[0]->group = arena_strdup(&scratch, "lab");
    set_total(first->reports[0], METRIC_CPU, 3982);
    set_total(second->reports[0], METRIC_CPU, 96);
    store_run(first, 1, 0);
    store_run(second, 2, 0);
    assert_string_equal(query("--seff 1"),
                        "Job ID: 1\nCluster: lab\nUser/Group: ann/lab\n"
                        "State: COMPLETED (exit code 0)\nNodes: 1\nCores per node: 10\n"
                        "CPU Utilized: 01:06:22\n"
                        "CPU Efficiency: 103.16% of 01:04:20 core-walltime\n"
                        "Job Wall-clock time: 00:06:26\nMemory Utilized: 287.50 MB\n"
                        "Memory Efficiency: 28.75% of 1000.00 MB (1000.00 MB/node)\n");
    assert_contains(query("--seff 2"), "CPU Efficiency: 88.89% of 00:01:48 core-walltime\n");
    assert_contains(query("--seff 2"), "% of 3.91 GB (1000.00 MB/core)\n");
}

TEST(attempts_add_up_but_a_reused_id_does_not)
{
    const uint32_t restarts[] = {0, 0, 1};

    begin_store();
    for (size_t i = 0; i < LENGTH(restarts); i++) {
        Run *run = SCENE(.busy = i == 1 ? "1" : "0");
        run->records[0]->restart_count = restarts[i];
        store_run(run, 1, 10000 * (int64_t)i);
    }
    const char *text = query("1");
    assert_int_equal(count_of(text, " attempts: "), 1);
    assert_contains(text,
                    "All 2 attempts: 02:00:00 elapsed, CPU time 01:00:00, CPU efficiency 50%.");
}

TEST(a_comparison_marks_what_changed)
{
    begin_store();
    store_run(SCENE("-c16 --mem=1000", .cpus = 16, .busy = "4"), 1, 0);
    store_run(SCENE("-c4 --mem=1000", .cpus = 4, .seconds = 3960, .busy = "4"), 2, 0);
    const char *text = query("--compare 1 2");
    assert_contains(text, "CPUs               16         4          -12\n");
    assert_contains(text, "Run time           01:00:00   01:06:00   +10%\n");
    assert_contains(text, "CPU efficiency     25%        100%       +75 points\n");
    assert_contains(query("--compare 1 3"), "no job 3");
}

TEST(a_plot_marks_the_limit_and_keeps_to_its_range)
{
    begin_store();
    store_run(half_busy(), 1, 0);
    setenv("LC_ALL", "C", 1);
    setenv("COLUMNS", "42", 1);
    assert_contains(query("--plot=cpu 1"), "CPUs busy\n"
                                           "         2 |------------------------ limit\n"
                                           "           |\n"
                                           "           |\n"
                                           "         1 |############\n"
                                           "           |############\n"
                                           "           |############____________\n"
                                           "         0 +------------------------\n"
                                           "            00:00:00        02:00:00\n");
    assert_contains(query("--plot=cpu --from 45m --to 1:45:00 1"), "|######__________________\n");
    assert_contains(query("--plot=memory 1"), "Memory: no readings\n");
    assert_contains(query("--plot=nothing 1"), "status 2");
}

RUN_TESTS(CASE(a_job_of_500_nodes_fits_a_screen_and_shows_its_outliers),
          CASE(a_filter_keeps_the_report_if_that_is_asked_for),
          CASE(seffs_lines_for_its_published_examples),
          CASE(attempts_add_up_but_a_reused_id_does_not), CASE(a_comparison_marks_what_changed),
          CASE(a_plot_marks_the_limit_and_keeps_to_its_range))
