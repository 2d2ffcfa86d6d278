// SPDX-License-Identifier: GPL-2.0-or-later
// Roll-ups of workflows and arrays.
#include "tests/unit/reader.h"

#include "common/analysis/summary/format.h"

static Run *task_of(uint32_t array, uint32_t task)
{
    Run *run = SCENE(.busy = "1");

    SET_FIELD(run->records[0], array_job_id, array);
    SET_FIELD(run->records[0], array_task_id, task);
    return run;
}

TEST(workflow_jobs_get_a_group_and_a_request_for_each_rule_or_process)
{
    begin_store();
    for (uint32_t i = 0; i < 400; i++) {
        bool is_large = i % 2, is_snakemake = i < 200;
        Run *run =
            SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .busy = is_large ? "4" : "1",
                  .memory = format_text("%u", (is_large ? 2000 : 200) + i % 200).chars);
        owned(run, "ann", 7,
              is_snakemake
                  ? "3f2a-uuid"
                  : format_text("nf-%s_(sample_%u)", is_large ? "ALIGN" : "QC_RAW", i).chars);
        if (is_snakemake)
            run->records[0]->comment =
                arena_printf(&scratch, "rule_%s_wildcards_s%u", is_large ? "bwa_map" : "sort", i);
        store_run(run, i + 1, 0);
    }
    const char *text = query(EVER "--rollup");
    assert_int_equal(count_of(text, "One request that fits them all"), 4);
    assert_contains(text, "Snakemake rule bwa_map of ann, 100 jobs: 100 COMPLETED.\n");
    assert_contains(text, "Nextflow process QC_RAW of ann, 100 jobs");
    assert_contains(text,
                    "ALIGN     100       50%  --cpus-per-task=4 --mem=2750M --time=02:00:00\n");
    assert_contains(text,
                    "sort      100       12%  --cpus-per-task=1 --mem=500M --time=02:00:00\n");
    assert_contains(text, "Memory peak         200 MiB   299 MiB   378 MiB   398 MiB\n");
    assert_int_equal(count_of(query(EVER "--rollup=name --csv"), "\n"), 1 + 1 + 200);
}

TEST(an_array_counts_each_task_once_and_apart_from_an_earlier_one_of_its_id)
{
    Run *rest = RUN_OF(make_record("n1", 1, 100, 0, 0));

    begin_store();
    for (uint32_t task = 0; task < 14; task++)
        store_run(task_of(5, task % 12), 6 + task % 12, task < 12 ? 0 : -1000000);
    rest->records[0]->has_start_time = false;
    SET_FIELD(rest->records[0], array_job_id, 5);
    store_run(rest, 5, 0);
    const char *text = query("5 5 5_[1-3]");
    assert_int_equal(count_of(text, "Array 5 "), 2);
    assert_contains(
        text, ", 12 tasks: 12 COMPLETED.\nFurther tasks were cancelled before they started.\n");
    assert_contains(text, ", 2 tasks: 2 COMPLETED.\n");
    assert_int_equal(count_of(query("--steps 5"), "\nState "), 10);
    assert_contains(query("--compare 5 5_1"), "'5' is an array");
}

TEST(a_failed_step_reaches_the_report_and_the_rollup)
{
    Run *run = SCENE("--mem=8192", .memory_mib = 8192, .limit = 86400, .srun_tasks = 1);

    begin_store();
    add_ended_step(run->reports[0], 0, 10, 3 << 8);
    add_ended_step(run->reports[0], 1, 20, 0);
    add_ended_step(run->reports[0], 2, 30, 1 << 8);
    store_run(run, 1, 0);
    assert_contains(query("1"), "Job 1 failed in step 0 (sh, exit code 3) and later, but exited");
    assert_contains(query("1 --rollup"), "  failed\n");
    assert_null(strstr(query("1"), "--mem=1000M"));
    assert_null(strstr(query("1 --rollup"), "--mem="));
    assert_contains(query("1 --rollup"), "No request is known to fit them all. No run has succ");
    assert_contains(query("--steps 1"), "exit code 0\n");
}

RUN_TESTS(CASE(workflow_jobs_get_a_group_and_a_request_for_each_rule_or_process),
          CASE(an_array_counts_each_task_once_and_apart_from_an_earlier_one_of_its_id),
          CASE(a_failed_step_reaches_the_report_and_the_rollup))
