// SPDX-License-Identifier: GPL-2.0-or-later
// Runs of several sizes, workflows' settings, and an array's failures.
#include "tests/unit/reader.h"

#include "tests/unit/gist.h"

static void store_on_tasks(uint32_t id, uint32_t tasks, int seconds)
{
    const char *count = arena_printf(&scratch, "%u", tasks);
    Run *run = SCENE(arena_printf(&scratch, "-n%u --mem=1000", tasks), .cpus = tasks, .busy = count,
                     .srun_tasks = tasks, .seconds = seconds, .limit = 600);

    store_run(owned(run, "ann", 7, "solve"), id, 1000 * (int64_t)id);
}

TEST(runs_that_hardly_gain_from_more_tasks_get_the_smallest)
{
    begin_store();
    store_on_tasks(1, 1, 42);
    store_on_tasks(2, 2, 33);
    store_on_tasks(3, 4, 28);

    assert_contains(query("--compare 3 1 2"),
                    "   2     1  00:00:33      1.27         64%       0.018\n"
                    "   4     1  00:00:28      1.50         38%       0.031\n"
                    "If they did the same work, pick 1 CPU:");
    assert_contains(query(EVER "--rollup"), "A request of that size: --ntasks=1 ");
    write_file("a.sh", "#!/bin/sh\n#SBATCH -J solve -n2 --mem=1000 -t10\n");
    assert_contains(query(EVER "--fix a.sh"), "1 CPU is the one to pick");
    assert_contains(query(EVER "--fix a.sh"), "#SBATCH -J solve -n2 --mem=1000 -t10\n");
}

TEST(the_fastest_efficient_size_is_picked_from_medians_of_successes)
{
    static const int runs[][2] = {{1, 400}, {1, 900}, {1, 390}, {2, 205}, {4, 120}, {8, 100}};

    begin_store();
    for (uint32_t i = 0; i < LENGTH(runs); i++)
        store_on_tasks(i + 1, (uint32_t)runs[i][0], runs[i][1]);
    store_run(SCENE("-n16", .cpus = 16, .seconds = 24, .state = "FAILED"), 7, 0);

    assert_contains(query("--compare 1 2 3 4 5 6 7"), "   1     3  00:06:40      1.00        100%");
    assert_contains(query("--compare 1 2 3 4 5 6 7"), "pick 4 CPUs:");
    assert_contains(query("--compare 1 2 3 4 5 6 7"), "That leaves out 1 run that did not succeed");
    assert_null(strstr(query("--compare 1 2"), "Speed-up"));
}

TEST(a_larger_run_that_took_longer_had_more_to_do)
{
    begin_store();
    store_on_tasks(1, 1, 48);
    store_on_tasks(2, 4, 240);
    assert_contains(query(EVER "--rollup"),
                    "One request that fits them all: --nodes=1 --ntasks=4 ");
}

TEST(gpus_are_the_size_where_they_differ)
{
    Run *one = SCENE(.seconds = 3600), *two = with_gpus(SCENE(.seconds = 1920), 1, 1, 100);

    add_gpu(one->reports[0], 1, 100);
    begin_store();
    store_run(one, 1, 0);
    store_run(two, 2, 0);
    assert_contains(query("--compare 1 2"), "pick 2 GPUs:");
}

static void store_named(uint32_t id, const char *name, const char *comment)
{
    Run *run = owned(SCENE("-c8 --mem=4096", .cpus = 8, .memory_mib = 4096, .limit = 86400,
                           .busy = "2", .memory = "200"),
                     "ann", 7, name);

    run->records[0]->comment = comment ? arena_strdup(&scratch, comment) : NULL;
    store_run(run, id, 0);
}

TEST(workflows_get_their_own_settings)
{
    begin_store();
    store_named(1, "uuid", "rule_no_wildcards_a");
    store_named(2, "nf-MAIN_BWA_(a)", NULL);
    store_named(3, "nf-X'}\nevil()_(a)", NULL);

    assert_contains(query(EVER "--rollup --for snakemake"),
                    "\nset-threads:\n  \"no\": 2\nset-resources:\n  \"no\":\n    cpus_per_task: 2\n"
                    "    mem_mb: 250\n    runtime: 120\n");
    assert_contains(
        query(EVER "--for nextflow"),
        "\n// X'}\\x0Aevil(): It is left out, as its name is not a plain one.\nprocess {\n    "
        "withName: 'MAIN[_:]BWA' "
        "{\n"
        "        cpus = 2\n        memory = '250 MB'\n        time = '120m'\n    }\n}\n");
    assert_contains(query("--for nextflow 1"),
                    "none of those jobs is named as nextflow names its own");
}

TEST(an_arrays_failures_have_their_causes_and_can_be_run_again)
{
    begin_store();
    for (uint32_t task = 1; task <= 9; task++) {
        Run *run = task == 2 || task == 9   ? killed(SCENE(.memory = "1000"))
                   : task >= 5 && task <= 7 ? SCENE(.state = "FAILED")
                                            : SCENE(.peers = 1);
        if (task >= 5 && task <= 7)
            run->reports[0]->batch_wait_status = 3 << 8;
        SET_FIELD(run->records[0], array_job_id, 100);
        SET_FIELD(run->records[0], array_task_id, task);
        store_run(run, 99 + task, 0);
    }
    assert_contains(query("100"), "exit code 3        3  5-7\nout of memory      2  2,9\n"
                                  "To run them again, give sbatch: --array=2,5-7,9 --mem=2000M\n");
    assert_contains(query("100"), "their own reports: out of memory (2 runs).");
    assert_contains(query("--json 100"), "\"failed_tasks\": \"2,5-7,9\"");
}

RUN_TESTS(CASE(runs_that_hardly_gain_from_more_tasks_get_the_smallest),
          CASE(the_fastest_efficient_size_is_picked_from_medians_of_successes),
          CASE(a_larger_run_that_took_longer_had_more_to_do),
          CASE(gpus_are_the_size_where_they_differ), CASE(workflows_get_their_own_settings),
          CASE(an_arrays_failures_have_their_causes_and_can_be_run_again))
