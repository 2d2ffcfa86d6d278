// SPDX-License-Identifier: GPL-2.0-or-later
// Advice on GPUs.
#include <string.h>

#include "tests/unit/gist.h"

TEST(gpu_jobs_answer_for_their_gpus_and_not_their_cores)
{
    const struct scene scene = {"-c16 --mem=1000 --gres=gpu:2", .cpus = 16, .busy = "0.05"};

    assert_gist(with_gpus(make_scene(scene), 0.9, 0.9, 1000), "|");
    assert_gist(with_gpus(make_scene(scene), 0.1, 0.1, 1000), "underused_gpus |");
    assert_gist(with_gpus(make_scene(scene), 0.8, 0, 0), "idle_gpus | --gres=gpu:2>--gres=gpu:1");
    assert_gist(with_gpus(make_scene(scene), 0.8, 0, 600), "idle_gpus |");
    assert_gist(with_gpus(SCENE("--gres=gpu:2 --mem=1000", .busy = "1"), 0, 0, 0),
                "idle_gpus | --gres=gpu:2>");
}

TEST(what_came_with_a_gpu_does_not_go_with_it)
{
    assert_gist(
        with_gpus(SCENE("--gres=gpu:2 --cpus-per-gpu=4 --mem-per-gpu=500", .cpus = 8, .busy = "8"),
                  0.8, 0, 0),
        "idle_gpus | --cpus-per-gpu=4>--cpus-per-task=8 --gres=gpu:2>--gres=gpu:1 "
        "--mem-per-gpu=500M>--mem-per-gpu=1000M");
}

#define JOB(cores) SCENE("-c8 --mem=1000 --gres=gpu:1", .cpus = 8, .busy = (cores))

static Run *with_gpu(Run *run, double busy, double mib)
{
    add_gpu(run->reports[0], busy, mib);
    return run;
}

static Gpu *gpu_of(Run *run)
{
    return run->reports[0]->gpus[0];
}

// Shares of the whole run.
static Run *with_efforts(Run *run, double sms, double bandwidth)
{
    Gpu *gpu = gpu_of(run);

    gpu->totals[GPU_EFFORT_KNOWN_MS] = cell_of((uint64_t)gpu->sampled_ms);
    gpu->totals[GPU_EFFORT_MS + EFFORT_SM] = cell_of((uint64_t)(sms * (double)gpu->sampled_ms));
    gpu->totals[GPU_EFFORT_MS + EFFORT_BANDWIDTH] =
        cell_of((uint64_t)(bandwidth * (double)gpu->sampled_ms));
    return run;
}

static const char *note_of(const Run *run)
{
    return advice_of(run).notes[0].text;
}

TEST(a_gpu_that_a_program_has_touched_is_not_called_unused_or_given_up)
{
    Run *with_memory = with_gpu(JOB("8"), 0, 600), *brief = with_gpu(JOB("8"), 0.005, 0);

    assert_gist(with_memory, "idle_gpus |");
    assert_contains(note_of(with_memory), "It used its GPU, but kept it busy under 1%");
    assert_gist(brief, "idle_gpus |");
    assert_contains(note_of(with_gpu(JOB("8"), 0, 0)), "never busy");
}

TEST(a_job_that_picks_its_gpus_by_number_keeps_them)
{
    Run *second = with_gpus(SCENE("--gres=gpu:2 --mem=1000", .busy = "1"), 0, 0.8, 1000);
    Run *foreign = with_gpu(
        SCENE("--gres=gpu:1 --mem=1000", .busy = "1", .habits.traits = TRAIT_BIT(TRAIT_PICKS_GPUS)),
        0, 0);

    assert_gist(second, "idle_gpus |");
    assert_contains(note_of(second), "pick its GPUs by number");
    assert_gist(foreign, "idle_gpus |");
    assert_contains(note_of(foreign), "The script sets CUDA_VISIBLE_DEVICES");
}

static Run *with_option(const char *option)
{
    return with_gpus(
        make_scene((struct scene){arena_printf(&scratch, "--mem=1000 %s", option), .busy = "1"}),
        0.8, 0, 0);
}

TEST(options_for_gpus_that_advice_cannot_change_are_named_and_stay_in_a_groups_request)
{
    Run *per_task = with_option("--gpus-per-task=2");

    assert_gist(per_task, "idle_gpus |");
    assert_contains(note_of(per_task), "change its --gpus-per-task.");
    assert_contains(REQUEST_FOR(per_task, per_task), ">--gpus-per-task=2 ");
    assert_contains(REQUEST_FOR(with_option("--gres=shard:2")), ">--gres=shard:2 ");
    assert_null(strstr(REQUEST_FOR(per_task, with_option("--gpus-per-task=1")), "per-task=2"));
}

TEST(a_gpu_that_was_missed_for_a_while_is_not_called_idle)
{
    Run *run = with_gpu(JOB("8"), 0, 0);

    SET_FIELD(gpu_of(run), missed_ms, gpu_of(run)->sampled_ms / 4);
    assert_gist(run, "|");
}

TEST(a_gpu_that_waits_for_its_cpus_or_for_data_keeps_the_cores)
{
    Run *one_loader = with_gpu(JOB("1"), 0.3, 4000), *full = with_gpu(JOB("7.8"), 0.3, 4000);
    Run *reading = with_gpu(JOB("0.3"), 0.3, 4000);

    assert_gist(one_loader, "waiting_gpus |");
    assert_contains(note_of(one_loader), "more loader workers, not fewer cores");
    assert_contains(note_of(full), "its CPUs were full");
    with(reading, METRIC_IO_STALL, 0.6 * (double)gpu_of(reading)->sampled_ms / 1000);
    assert_gist(reading, "waiting_gpus |");
    assert_contains(note_of(reading), "waited for data");
    // Its one busy core only waits for the GPU.
    assert_gist(with_gpu(JOB("1"), 0.9, 4000), "|");
    assert_gist(with_gpu(JOB("0.1"), 0.4, 4000), "|");
}

TEST(a_busy_but_empty_gpu_is_offered_a_slice_only_if_it_would_fit)
{
    Run *small = with_efforts(with_gpu(JOB("1"), 0.95, 1000), 0.1, 0.02);
    Run *large = with_efforts(with_gpu(JOB("1"), 0.95, 12000), 0.1, 0.02);

    assert_gist(small, "oversized_gpus |");
    assert_contains(note_of(small), "A MIG slice or a smaller GPU would do");
    assert_contains(note_of(large), "with as much memory");
    assert_gist(with_efforts(with_gpu(JOB("1"), 0.95, 1000), 0.1, 0.6), "|");
    assert_gist(with_efforts(with_gpu(JOB("1"), 0.95, 1000), 0.8, 0.02), "|");
    Run *pair = with_efforts(with_gpu(JOB("2"), 0.95, 1000), 0.3, 0.02);
    pair->reports[0]->gpus[pair->reports[0]->n_gpus++] = gpu_of(small);
    gpu_of(small)->index = 1;
    assert_gist(pair, "|");
    // Its SMs were full whenever it had work.
    assert_gist(with_efforts(with_gpu(JOB("1"), 0.2, 1000), 0.18, 0.02), "waiting_gpus |");
}

TEST(a_share_of_a_gpu_is_not_expected_to_fill_it)
{
    Run *run = with_gpu(JOB("1"), 0.1, 1000);

    SET_FIELD(gpu_of(run), kind, GPU_KIND__SHARED);
    assert_gist(run, "|");
    assert_true(isnan(summarize(&scratch, run, at_ms(1e6))->gpu_unused_seconds));
}

RUN_TESTS(CASE(gpu_jobs_answer_for_their_gpus_and_not_their_cores),
          CASE(what_came_with_a_gpu_does_not_go_with_it),
          CASE(a_gpu_that_a_program_has_touched_is_not_called_unused_or_given_up),
          CASE(a_job_that_picks_its_gpus_by_number_keeps_them),
          CASE(options_for_gpus_that_advice_cannot_change_are_named_and_stay_in_a_groups_request),
          CASE(a_gpu_that_was_missed_for_a_while_is_not_called_idle),
          CASE(a_gpu_that_waits_for_its_cpus_or_for_data_keeps_the_cores),
          CASE(a_busy_but_empty_gpu_is_offered_a_slice_only_if_it_would_fit),
          CASE(a_share_of_a_gpu_is_not_expected_to_fill_it))
