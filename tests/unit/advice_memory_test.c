// SPDX-License-Identifier: GPL-2.0-or-later
// Advice on memory.
#include "tests/unit/gist.h"

TEST(a_full_node_and_the_default_are_not_blamed_for_memory)
{
    assert_gist(SCENE("-c64 --mem=0", .cpus = 64, .memory_mib = 262144, .busy = "63"), "|");
    assert_gist(SCENE("--mem-per-cpu=8000 default", .memory_mib = 8000), "|");
    assert_gist(SCENE("-c8 --mem-per-cpu=1234", .cpus = 8, .memory_mib = 9872, .busy = "8"), "|");
}

TEST(memory_comes_from_the_fullest_node)
{
    Run *run = SCENE("--mem=1500", "n[1-2]", .memory_mib = 1500, .memory = "100", .srun_tasks = 1);

    set_total(run->reports[1], METRIC_MEMORY_PEAK, 400.0 * MIB);
    set_total(run->reports[1], METRIC_MEMORY_BOUND, 400.0 * MIB);
    assert_gist(run, "too_much_memory | --mem=1500M>--mem=500M");
}

TEST(memory_is_lowered_only_as_far_as_its_bound_unless_it_was_long_flat)
{
    const struct scene brief = {"--mem=8192", .memory_mib = 8192, .seconds = 300, .memory = "100"};
    struct scene long_flat = brief;

    long_flat.seconds = 3600;
    assert_gist(with(make_scene(brief), METRIC_MEMORY_BOUND, 2000.0 * MIB),
                "too_much_memory | --mem=8G>--mem=2500M");
    assert_gist(with(make_scene(brief), METRIC_MEMORY_BOUND, 8000.0 * MIB), "|");
    assert_gist(with(make_scene(long_flat), METRIC_MEMORY_BOUND, 8000.0 * MIB),
                "too_much_memory | --mem=8G>--mem=140M");

    Run *sampled = make_scene(brief);
    struct values totals = values_decode(sampled->reports[0]->totals);
    totals = values_only(&totals, ~METRIC_BIT(METRIC_MEMORY_BOUND));
    sampled->reports[0]->totals = values_encode(&scratch, &totals);
    assert_gist(sampled, "|");
}

TEST(memory_keeps_room_for_files_that_are_mapped_or_reread)
{
    const struct scene scene = {"--mem=8192", .memory_mib = 8192, .memory = "100"};
    Run *rereads = with(make_scene(scene), METRIC_CACHE, 3000.0 * MIB);

    assert_gist(with(make_scene(scene), METRIC_MAPPED, 300.0 * MIB),
                "too_much_memory | --mem=8G>--mem=500M");
    assert_gist(
        with(with(make_scene(scene), METRIC_MAPPED, 200.0 * MIB), METRIC_CACHE, 300.0 * MIB),
        "too_much_memory | --mem=8G>--mem=500M");
    assert_gist(with(with(rereads, METRIC_READ, 30000.0 * MIB), METRIC_STORAGE_READ, 3000.0 * MIB),
                "too_much_memory | --mem=8G>--mem=3750M");
}

TEST(a_kill_or_a_near_one_gets_more_memory)
{
    assert_gist(killed(SCENE("--mem=200", .memory_mib = 200, .seconds = 2, .memory = "200")),
                "out_of_memory | --mem=200M>--mem=400M");
    assert_gist(SCENE(.memory = "980"), "near_memory_limit | --mem=1000M>--mem=1250M");
    assert_gist(killed(SCENE("--mem=204800", .memory_mib = 204800, .memory = "204800")),
                "out_of_memory | --mem=200G>--mem=256G");
    assert_gist(killed(SCENE("--mem=0", .memory_mib = 262144, .memory = "262144")),
                "out_of_memory |");
}

TEST(a_kill_under_the_jobs_limit_is_not_answered_with_more)
{
    assert_gist(killed(SCENE(.memory = "100")), "out_of_memory |");
    assert_contains(advice_of(killed(SCENE(.memory = "100"))).notes[0].text, "srun --mem");
}

TEST(thrashing_is_told_from_cache_that_only_fills_the_limit)
{
    Run *streams =
        with(with(SCENE(.seconds = 300, .memory = "100"), METRIC_MEMORY_WITH_CACHE, 1000.0 * MIB),
             METRIC_MEMORY_STALL, 100);

    assert_gist(with(streams, METRIC_MEMORY_BOUND, 1000.0 * MIB), "|");
    assert_gist(with(streams, METRIC_MAPPED, 880.0 * MIB), "thrashing | --mem=1000M>--mem=2000M");
}

TEST(growing_memory_is_named_and_not_shrunk)
{
    assert_gist(
        SCENE("--mem=8192", .memory_mib = 8192, .memory = "100 200 300 400 500 600 700 800"),
        "memory_growth |");
    assert_gist(SCENE(.memory = "100 100 800 800"), "|");
}

RUN_TESTS(CASE(a_full_node_and_the_default_are_not_blamed_for_memory),
          CASE(memory_comes_from_the_fullest_node),
          CASE(memory_is_lowered_only_as_far_as_its_bound_unless_it_was_long_flat),
          CASE(memory_keeps_room_for_files_that_are_mapped_or_reread),
          CASE(a_kill_or_a_near_one_gets_more_memory),
          CASE(a_kill_under_the_jobs_limit_is_not_answered_with_more),
          CASE(thrashing_is_told_from_cache_that_only_fills_the_limit),
          CASE(growing_memory_is_named_and_not_shrunk))
