// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/scene.h"

#include <stdlib.h>

#include "common/analysis/summary/format.h"
#include "common/analysis/text/block.h"
#include "common/analysis/text/text.h"

static const char *block_of(const struct summary *summary)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    struct settings settings;

    settings_default(&settings);
    snprintf(settings.collector.host, sizeof settings.collector.host, "ctl");
    text_block(stream, summary, NULL, &settings);
    fclose(stream);
    const char *copy = arena_strdup(&scratch, text);
    free(text);
    return copy;
}

TEST(the_block_of_a_finished_job)
{
    Record *record = make_record("n1", 16, 32768, 0, 4360);

    record->name = arena_strdup(&scratch, "align");
    SET_FIELD(record, time_limit_seconds, 86400);
    Report *report = make_batch_report("n1", 0, 4360, 17004, 9523);
    report->environment_record =
        SCENE("-c16 --mem=32G", .limit = 86400)->reports[0]->environment_record;
    assert_string_equal(
        block_of(SUMMARY_OF(record, report)),
        "==================================== jobeff ====================================\n"
        "Job 7 (align) finished (exit code 0) after 01:12:40 on n1.\n"
        "CPU Efficiency:     24% [#####...............] 3.9 of 16 cores, 04:43:24 used\n"
        "Memory Efficiency:  29% [######..............] peak 9.3 of 32 GiB\n"
        "Time Limit Used:     5% [#...................] 01:12:40 of 1-00:00:00\n"
        "\n"
        "* At its busiest it used 3.9 of its 16 cores: 14.7 of 19.4 core-hours went\n"
        "  unused.\n"
        "* Memory peaked at 9.3 of 32 GiB.\n"
        "* It took 01:12:40 of its 1-00:00:00. With a closer limit, Slurm can start it in\n"
        "  a gap.\n"
        "For the same program and input, change these #SBATCH lines:\n"
        "    --cpus-per-task=16  ->  --cpus-per-task=4\n"
        "    --mem=32G           ->  --mem=12G\n"
        "    --time=1-00:00:00   ->  --time=03:00:00\n"
        "That saves 15 core-hours and 24 GiB-hours on each run.\n"
        "Details: jobeff-query 7\n"
        "================================================================================\n");
}

TEST(the_block_is_ascii_in_80_columns_whatever_the_job)
{
    Record *record = make_record("a-very-long-node-name-[0001-0400,0402,0404,0406,0408,0410,0412]",
                                 192, 1 << 20, 0, 9000000);
    size_t column = 0;

    record->name = arena_strdup(&scratch, "\x1b[31m\n%s 字字字字字字字字字字字字字字字 \xe9");
    for (const char *c = block_of(
             SUMMARY_OF(record, make_batch_report("a-very-long-node-name-0001", 0, 9e6, 1e9, 9e5)));
         *c; c++) {
        column = *c == '\n' ? 0 : column + 1;
        assert_true(column <= 80 && (*c == '\n' || (*c >= ' ' && *c <= '~')));
    }
}

TEST(a_failed_job_gets_few_lines_and_its_cause_in_words)
{
    Report *report = make_batch_report("n1", 0, 100, 100, 10);

    report->batch_wait_status = 139 << 8;
    Record *record = make_record("n1", 16, 32768, 0, 100);
    record->state = arena_strdup(&scratch, "FAILED");
    const char *block = block_of(SUMMARY_OF(record, report));
    assert_contains(block,
                    "Job 7 failed (exit code 139: a segmentation fault) after 00:01:40 on n1.");
    assert_null(strchr(block, '*'));
}

TEST(a_kill_at_the_memory_limit_is_told_with_its_node_and_time)
{
    Record *record = make_record("n[1-2]", 1, 200, 0, 2475);
    Report *batch = make_batch_report("n1", 0, 2475, 10, 10),
           *other = make_report("n2", 0, 2475, 10, 200);

    record->state = arena_strdup(&scratch, "OUT_OF_MEMORY");
    batch->batch_wait_status = 1 << 8;
    set_total(other, METRIC_OOM_KILLS, 1);
    SET_FIELD(other, first_oom_ms, 2470 * SECOND_MS);
    assert_contains(block_of(SUMMARY_OF(record, batch, other)),
                    "Job 7 was killed at its memory limit on n2 at 00:41:10.\n");
}

TEST(unknown_is_a_dash_and_never_0)
{
    const char *block = block_of(SUMMARY_OF(make_record("n1", 1, 100, 0, 10)));
    assert_contains(block, "CPU Efficiency:       - not measured\n");
    assert_contains(block, "Memory Efficiency:    - not measured\n");
    assert_contains(block, "No readings have come from n1.");
}

TEST(a_peak_without_the_kernels_mark_is_called_sampled)
{
    Report *report = make_batch_report("n1", 0, 10, 1, 40);
    struct values totals = values_decode(report->totals);

    totals = values_only(&totals, ~METRIC_BIT(METRIC_MEMORY_BOUND));
    report->totals = values_encode(&scratch, &totals);
    assert_contains(block_of(SUMMARY_OF(make_record("n1", 1, 100, 0, 10), report)),
                    "sampled peak 40 of 100 MiB\n");
}

TEST(an_estimate_that_cache_may_have_raised_is_called_a_bound)
{
    Report *report = make_batch_report("n1", 0, 10, 1, 75);
    struct values totals = values_decode(report->totals);

    values_set(&totals, METRIC_MEMORY, 2 * MIB);
    values_set(&totals, METRIC_MEMORY_WITH_CACHE, 283 * MIB);
    report->totals = values_encode(&scratch, &totals);
    assert_contains(block_of(SUMMARY_OF(make_record("n1", 1, 500, 0, 10), report)),
                    "at most 75 of 500 MiB\n");
}

TEST(figures_read_well)
{
    assert_string_equal(format_duration(90061).chars, "1-01:01:01");
    assert_string_equal(format_duration(59.6).chars, "00:01:00");
    assert_string_equal(format_size_of(300.0 * MIB, 2048.0 * MIB).chars, "300 MiB of 2 GiB");
    assert_string_equal(format_size_of(1.5 * MIB, NAN).chars, "1.5 MiB");
    assert_string_equal(format_number(0.254).chars, "0.25");
    assert_string_equal(format_percent(NAN).chars, "-");
}

TEST(users_text_cannot_steer_a_terminal)
{
    const char *name =
        "a\x1b[2J\xc2\x9b\xe2\x80\xae字\xe9"; // NOLINT(misc-misleading-bidirectional)
    assert_string_equal(format_printable(&scratch, name, true, 99),
                        "a\\x1B[2J\\u009B\\u202E字\\xE9");
    assert_string_equal(format_printable(&scratch, "字", false, 99), "\\u5B57");
    assert_string_equal(format_printable(&scratch, "abcdef", false, 3), "abc...");
}

// As the block gets it: the script has exited with 0, and Slurm's record has not come.
static const char *block_before_record(Run *run)
{
    Record *environment_record = run->reports[0]->environment_record;

    run->records[0]->limits = environment_record->limits;
    run->records[0]->typed_options = environment_record->typed_options;
    run->reports[0]->environment_record = run->records[0];
    run->n_records = 0;
    return block_of(summarize(&scratch, run, at_ms(3601)));
}

static const char *block_with_step(double end, int wait_status)
{
    Run *run = SCENE("--mem=8192", .memory_mib = 8192, .limit = 86400, .srun_tasks = 1);

    add_ended_step(run->reports[0], STEP_BATCH, 3599, 0);
    add_ended_step(run->reports[0], 0, 100, 0);
    add_ended_step(run->reports[0], 1, end, wait_status);
    return block_before_record(run);
}

TEST(a_failed_step_is_named_and_nothing_shrinks)
{
    assert_contains(block_with_step(3598, 1 << 8),
                    "Job 7 failed in step 1 (sh, exit code 1), but exited with code 0 after");
    assert_contains(block_with_step(3598, 15), "in step 1 (sh, signal 15: a request to stop), but");
    assert_contains(block_with_step(3600, 11), "(sh, signal 11: a segmentation fault)");
    assert_null(strstr(block_with_step(3598, 1 << 8), "->"));
}

TEST(a_step_that_was_left_running_has_not_failed)
{
    const int statuses[] = {0, 9, 15, 143 << 8};

    for (size_t i = 0; i < LENGTH(statuses); i++) {
        assert_contains(block_with_step(3600, statuses[i]), "Job 7 finished (exit code 0)");
        assert_contains(block_with_step(3600, statuses[i]), "->  --mem=1000M");
    }
}

TEST(nor_has_a_monitor_that_the_script_ended)
{
    Run *run = SCENE(.srun_tasks = 1);
    const struct values little = cpu_values(2);

    add_ended_step(run->reports[0], STEP_BATCH, 3599, 0);
    add_ended_step(run->reports[0], 0, 3000, 9);
    run->reports[0]->steps[1]->totals = values_encode(&scratch, &little);
    assert_contains(block_before_record(run), "Job 7 finished (exit code 0)");
}

TEST(a_kill_leads_whatever_the_script_exits_with)
{
    static const char hidden[] = "Job 7 ran out of memory, but exited with code 0 after 01:00:00";
    Run *run = SCENE(.memory = "100");

    set_total(run->reports[0], METRIC_OOM_KILLS, 1);
    assert_contains(block_of(summarize(&scratch, run, at_ms(3601))), hidden);
    run->records[0]->state = arena_strdup(&scratch, "OUT_OF_MEMORY");
    assert_contains(block_of(summarize(&scratch, run, at_ms(3601))), hidden);
    assert_contains(block_before_record(run), hidden);
    run->reports[0]->batch_wait_status = 2 << 8;
    assert_contains(block_of(summarize(&scratch, run, at_ms(3601))),
                    "Job 7 ran out of memory and failed (exit code 2) after");
}

RUN_TESTS(CASE(the_block_of_a_finished_job),
          CASE(the_block_is_ascii_in_80_columns_whatever_the_job),
          CASE(a_failed_job_gets_few_lines_and_its_cause_in_words),
          CASE(a_kill_at_the_memory_limit_is_told_with_its_node_and_time),
          CASE(unknown_is_a_dash_and_never_0),
          CASE(a_peak_without_the_kernels_mark_is_called_sampled),
          CASE(an_estimate_that_cache_may_have_raised_is_called_a_bound), CASE(figures_read_well),
          CASE(users_text_cannot_steer_a_terminal),
          CASE(a_failed_step_is_named_and_nothing_shrinks),
          CASE(a_step_that_was_left_running_has_not_failed),
          CASE(nor_has_a_monitor_that_the_script_ended),
          CASE(a_kill_leads_whatever_the_script_exits_with))
