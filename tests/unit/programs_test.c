// SPDX-License-Identifier: GPL-2.0-or-later
// What becomes of the samples: figures, advice and views.
#include "tests/unit/reader.h"

#include <stdlib.h>

#include "tests/unit/gist.h"

// `shares` has each rank's percentage of time in that kind of code. A sample is a second, and
// together they cover that share of the CPU time.
static Run *sampled(Run *run, enum code_kind kind, const char *shares, double covered)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct program_counts *counts = &ledger->programs;
    Report *report = run->reports[0];
    size_t ranks = count_of(shares, " ") + 1;
    uint64_t ms =
        (uint64_t)(covered * (double)values_decode(report->totals).of[METRIC_CPU] / 1000) / ranks;

    for (uint32_t rank = 0; rank < ranks; rank++) {
        char *end;
        uint64_t part = ms * strtoul(shares, &end, 10) / 100,
                 waiting = code_is_waiting(kind) * part;
        shares = end;
        counts->samples += ms / 1000;
        counts->kind_ms[kind] += part;
        counts->kind_ms[CODE_OTHER] += ms - part;
        usage_add(&counts->programs, "solver\033[2J", ms, waiting);
        usage_add(&counts->libraries, "libruntime.so", part, waiting);
        if (kind == CODE_MPI)
            ranks_add(counts, &(struct rank_usage){rank, ms, waiting});
    }
    assert_int_equal(report_add_programs(&scratch, ledger, report), 0);
    return run;
}

#define FOUR(...) SCENE("-n4 --mem=1000", .cpus = 4, .busy = "4", .srun_tasks = 4, __VA_ARGS__)

static double waiting_of(const Run *run)
{
    return summarize(&scratch, run, at_ms(1e6))->sampling.waiting_seconds;
}

TEST(waiting_is_unknown_without_enough_samples)
{
    assert_near(waiting_of(sampled(FOUR(.seconds = 48), CODE_MPI, "0 0 0 100", 0.95)), 48, 0.1);
    assert_near(waiting_of(sampled(FOUR(.seconds = 48), CODE_MPI, "0 0 0 0", 1)), 0, 0);
    assert_true(isnan(waiting_of(FOUR(.seconds = 48))));
    assert_true(isnan(waiting_of(sampled(SCENE(.seconds = 6), CODE_MPI, "100", 1))));
    assert_true(isnan(waiting_of(sampled(FOUR(.seconds = 3600), CODE_MPI, "50 50 50 50", 0.5))));
}

TEST(each_kind_of_slow_code_has_its_note)
{
    assert_string_equal(gist(sampled(FOUR(.peers = 4), CODE_MPI, "80 80 2 80", 1)),
                        "waiting_ranks |");
    assert_string_equal(gist(sampled(FOUR(.peers = 4), CODE_MPI, "55 60 50 58", 1)),
                        "too_many_ranks |");
    assert_string_equal(gist(sampled(FOUR(.peers = 4), CODE_OPENMP, "60", 1)),
                        "spinning_threads |");
    assert_string_equal(gist(sampled(FOUR(.peers = 4), CODE_REFERENCE_BLAS, "70", 1)),
                        "reference_blas |");
    assert_contains(advice_of(sampled(FOUR(.peers = 4), CODE_MPI, "80 80 2 80", 1)).notes[0].text,
                    "Rank 2 had the most work, and the other ranks waited in MPI for 80% of their");
}

TEST(but_not_from_a_little_from_chance_or_beside_busy_gpus)
{
    assert_string_equal(gist(sampled(FOUR(.peers = 4), CODE_MPI, "10 20 15 12", 1)), "|");
    assert_string_equal(gist(sampled(SCENE(.seconds = 24), CODE_OPENMP, "26", 1)), "|");
    assert_string_equal(gist(sampled(FOUR(.seconds = 24), CODE_MPI, "50 75 75 75", 1)),
                        "too_many_ranks |");
    assert_string_equal(
        gist(with_gpus(sampled(FOUR(.peers = 4), CODE_MPI, "0 90 90 90", 1), 1, 1, 9000)), "|");
}

TEST(a_master_a_sleeping_rank_and_mpi_io_are_not_told_to_use_fewer_ranks)
{
    Run *master =
        sampled(SCENE("-n3", .cpus = 3, .busy = "3", .srun_tasks = 3), CODE_MPI, "100 4 7", 1);
    Run *sleeper = sampled(FOUR(.peers = 4), CODE_MPI, "95 95 95", 1);
    Run *writers =
        with(sampled(FOUR(.peers = 4), CODE_MPI, "98 98 98 98", 1), METRIC_WRITTEN, 1e11);

    SET_FIELD(writers->reports[0]->profile, heavy_io_ms, HOUR_MS);
    assert_contains(advice_of(master).notes[0].text,
                    "1 of its 3 ranks mostly waited in MPI: rank 0 for 100%");
    assert_contains(advice_of(sleeper).notes[0].text, "while another used little CPU time at all");
    assert_contains(advice_of(writers).notes[0].text, "If that was not MPI-IO");
}

TEST(more_time_comes_only_with_the_note)
{
    Run *stuck = sampled(FOUR(.state = "TIMEOUT", .limit = 3600), CODE_MPI, "99 99 99 99", 1);
    Run *thrashing = sampled(FOUR(.state = "TIMEOUT", .limit = 3600, .memory = "995"), CODE_MPI,
                             "0 90 90 90", 1);

    assert_string_equal(gist(stuck), "too_many_ranks |");
    assert_contains(advice_of(stuck).notes[0].text, "deadlock");
    assert_contains(gist(with(thrashing, METRIC_MEMORY_STALL, 2000)),
                    "thrashing time_limit_reached waiting_ranks |");
}

TEST(large_waiting_stands_beside_the_cpu_figure_in_every_view)
{
    begin_store();
    store_run(sampled(FOUR(.peers = 4), CODE_MPI, "0 80 80 80", 1), 1, 0);
    store_run(sampled(FOUR(.peers = 4), CODE_MPI, "5 5 5 5", 1), 2, 4000);

    assert_contains(query("1"),
                    "CPU Efficiency:    100% [####################] 4 of 4 cores, 04:00:00 used\n"
                    "Of That, Waiting:   60% [############........] in MPI\n");
    assert_contains(query("1"), ": 0% in rank 0, 80% in rank 1, 80% in rank 2,");
    assert_contains(query("--list 1"), "  100%      60%  ");
    assert_contains(query("--nodes 1"), "100%      60%  ");
    assert_contains(query(EVER "--rollup"), "Of that, 32% was waiting");
    assert_contains(query(EVER "--totals user -o Waiting --csv"), "\n2.4\n");
    assert_contains(query("--compare 1 2"), "02:24:00");
    assert_null(strstr(query("2"), "Waiting"));
    assert_null(strstr(query("--list 2"), "Waiting"));
}

TEST(the_tables_add_up_to_the_cpu_time)
{
    begin_store();
    store_run(sampled(FOUR(.peers = 4), CODE_MPI, "0 100", 0.5), 1, 0);
    store_run(FOUR(.peers = 4), 2, 4000);

    assert_contains(query("--programs 1"), "solver\\x1B[2J  02:00:00    50%      50%\n"
                                           "(rest)         02:00:00    50%        -\n");
    assert_contains(query("--programs 1"), "libruntime.so  01:00:00    25%     100%\n"
                                           "(rest)         03:00:00    75%        -\n");
    assert_contains(query("--programs --csv 1"), ",(rest),7200,\n");
    assert_contains(query("--programs 2"), "No programs were sampled.");
    assert_contains(query("--json 2"), "\"programs\": []");
}

TEST(only_modules_and_thread_variables_are_kept)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    Run *run = SCENE(.seconds = 48);
    char *modules = "LOADEDMODULES=first/1";

    for (int i = 0; i < 1000; i++)
        modules = arena_printf(&scratch, "%s:tool%d/1.0", modules, i);
    ledger->record_size = 1;
    ledger->environment = (struct kept_environment){WEIGHT_OF_STEP, .program = "solver"};
    environment_take(&ledger->environment, modules);
    environment_take(&ledger->environment, "OMP_NUM_THREADS=4");
    environment_take(&ledger->environment, "OMP_NUM_THREADS_KEY=SECRET");
    environment_join(&ledger->environment, &(struct kept_environment){.weight = WEIGHT_OF_SCRIPT});
    assert_int_equal(report_add_programs(&scratch, ledger, run->reports[0]), 0);
    begin_store();
    store_run(run, 1, 0);

    assert_contains(query("1"), "Its program solver ran with the modules tool995/1.0 tool996/1.0");
    assert_contains(query("1"), "more (--programs); OMP_NUM_THREADS=4.\n");
    assert_contains(query("--programs 1"), "with the modules ... tool");
    assert_null(strstr(query("--json 1"), "SECRET"));
}

RUN_TESTS(CASE(waiting_is_unknown_without_enough_samples),
          CASE(each_kind_of_slow_code_has_its_note),
          CASE(but_not_from_a_little_from_chance_or_beside_busy_gpus),
          CASE(a_master_a_sleeping_rank_and_mpi_io_are_not_told_to_use_fewer_ranks),
          CASE(more_time_comes_only_with_the_note),
          CASE(large_waiting_stands_beside_the_cpu_figure_in_every_view),
          CASE(the_tables_add_up_to_the_cpu_time), CASE(only_modules_and_thread_variables_are_kept))
