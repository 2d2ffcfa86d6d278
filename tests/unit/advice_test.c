// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/gist.h"

#define LOADS_MPI .habits.traits = TRAIT_BIT(TRAIT_MPI)

TEST(a_good_job_gets_no_note)
{
    assert_gist(SCENE(.busy = "0.98"), "|");
    assert_gist(SCENE("-n8 --mem=1000", "n[1-2]", .cpus = 4, .busy = "3.9", .srun_tasks = 4), "|");
}

TEST(cores_come_from_the_busiest_stretch)
{
    assert_gist(SCENE("-c16 --mem=1000", .cpus = 16, .seconds = 25, .limit = 600, .busy = "4.05"),
                "too_many_cores | --cpus-per-task=16>--cpus-per-task=4");
    assert_gist(SCENE("-c16 --mem=1000", .cpus = 16, .busy = "2 2 2 2 2 2 2 2 2 2 2 8"),
                "too_many_cores | --cpus-per-task=16>--cpus-per-task=8");
    assert_gist(SCENE("-c4 --mem=1000", .cpus = 4),
                "serial_program | --cpus-per-task=4>--cpus-per-task=1");
}

TEST(tasks_that_are_each_a_little_busy_are_not_called_serial)
{
    assert_gist(SCENE("-n2 -c4 --mem=1000", .cpus = 8, .busy = "0.8", .srun_tasks = 2),
                "too_many_cores | --cpus-per-task=4>--cpus-per-task=1");
}

TEST(fewer_cores_come_with_twice_the_time)
{
    assert_gist(
        SCENE("-c16 --mem=1000", .cpus = 16, .limit = 4000, .busy = "4"),
        "too_many_cores | --cpus-per-task=16>--cpus-per-task=4 --time=01:06:40>--time=02:00:00");
    assert_gist(
        SCENE("-c16 --mem=1000", .cpus = 16, .seconds = 160000, .limit = 172800, .busy = "4"),
        "too_many_cores |");
}

TEST(fewer_cores_still_hold_the_memory)
{
    assert_gist(SCENE("-c16 --mem-per-cpu=100", .cpus = 16, .memory_mib = 1600, .busy = "2",
                      .memory = "1000"),
                "too_many_cores | --cpus-per-task=16>--cpus-per-task=2 "
                "--mem-per-cpu=100M>--mem-per-cpu=600M");
    assert_gist(SCENE("-c16 --mem-per-cpu=100 default", .cpus = 16, .memory_mib = 1600, .busy = "2",
                      .memory = "1000"),
                "too_many_cores | --cpus-per-task=16>--cpus-per-task=2 >--mem-per-cpu=600M");
    assert_gist(SCENE("-c16 --mem-per-cpu=100 default", .cpus = 16, .memory_mib = 1600, .busy = "2",
                      .memory = "100"),
                "too_many_cores | --cpus-per-task=16>--cpus-per-task=2");
}

TEST(two_nodes_become_one_with_the_memory_of_both)
{
    assert_gist(SCENE("-c8 --mem=1000", "n[1-2]", .cpus = 8, .busy = "2", .srun_tasks = 1),
                "too_many_cores | --nodes=2>--nodes=1 >--ntasks=2 "
                "--cpus-per-task=8>--cpus-per-task=2 --mem=1000M>--mem=2000M");
    assert_gist(SCENE("--ntasks-per-node=2 -c4 --mem=1000", "n[1-2]", .cpus = 8, .busy = "2",
                      .srun_tasks = 2),
                "too_many_cores | --nodes=2>--nodes=1 --ntasks-per-node=2>--ntasks-per-node=4 "
                "--cpus-per-task=4>--cpus-per-task=1 --mem=1000M>--mem=2000M");
}

TEST(smaller_tasks_stay_spread_over_the_nodes_that_hold_their_memory)
{
    assert_gist(SCENE("-n8 -c16 --mem=204800", "n[1-4]", .cpus = 32, .memory_mib = 204800,
                      .busy = "4", .memory = "160000", .srun_tasks = 2),
                "too_many_cores | >--ntasks-per-node=2 --cpus-per-task=16>--cpus-per-task=2");
}

TEST(with_mincpus_tasks_cannot_be_spread_so_each_node_gets_room_for_all)
{
    assert_gist(SCENE("-n4 --mincpus=4 --mem=8000", "n[1-2]", .cpus = 4, .memory_mib = 8000,
                      .busy = "4", .memory = "1000", .srun_tasks = 2),
                "too_much_memory | --mem=8000M>--mem=2500M");
}

TEST(a_mincpus_that_sbatch_may_have_raised_is_quoted_without_its_value)
{
    assert_gist(SCENE("-c6 --mincpus=6 --mem=1000", .cpus = 6, .busy = "2"),
                "too_many_cores | --cpus-per-task=6>--cpus-per-task=2 --mincpus>--mincpus=2");
}

TEST(threads_asked_for_as_tasks_become_one_task)
{
    assert_gist(SCENE("-n16 --mem=1000", .cpus = 16, .busy = "4", .peers = 1),
                "too_many_cores | --ntasks=16>--ntasks=1 >--cpus-per-task=4");
    assert_gist(SCENE("-n16 --mem=1000", .cpus = 16, .busy = "4", .peers = 4),
                "too_many_cores | --ntasks=16>--ntasks=4");
}

TEST(ranks_that_wait_keep_their_number)
{
    assert_gist(SCENE("-n16 --mem=1000", .cpus = 16, .busy = "4", .peers = 16), "too_many_cores |");
    assert_gist(SCENE("-n16 --mem=1000", .cpus = 16, .busy = "4", .srun_tasks = 16),
                "too_many_cores |");
}

TEST(a_missing_srun_is_asked_about_before_less_is_suggested)
{
    assert_gist(SCENE("-n4 --mem=1000", .cpus = 4, LOADS_MPI),
                "missing_srun | --ntasks=4>--ntasks=1");
    assert_true(advice_of(SCENE("-n4 --mem=1000", .cpus = 4, LOADS_MPI)).has_suspect);
    assert_gist(SCENE(.nodes = "n[1-2]", LOADS_MPI),
                "missing_srun idle_nodes | --nodes=2>--nodes=1");
    assert_gist(SCENE("-n4 --mem=1000", "n[1-2]", .cpus = 2, .busy = "2"),
                "idle_nodes | --nodes=2>--nodes=1 --ntasks=4>--ntasks=1 >--cpus-per-task=2");
}

TEST(a_node_that_was_not_heard_from_is_not_given_up)
{
    Run *run = SCENE("-c4 --mem=1000", "n[1-2]", .cpus = 4, .busy = "4", LOADS_MPI);

    run->n_reports = 1;
    assert_gist(run, "missing_srun |");
}

TEST(hardware_threads_are_not_blamed)
{
    assert_gist(SCENE("-c1 --mem=1000", .cpus = 2, .threads_per_core = 2), "|");
    assert_gist(SCENE("-c8 --mem=1000", .cpus = 8, .threads_per_core = 2, .busy = "4"), "|");
    assert_gist(SCENE("-c32 --mem=1000", .cpus = 32, .threads_per_core = 2, .busy = "4"),
                "too_many_cores | --cpus-per-task=32>--cpus-per-task=8");
}

TEST(a_serial_job_keeps_a_whole_core_where_srun_would_fill_it_with_tasks)
{
    assert_gist(SCENE("-c6 --mem=1000", .cpus = 6, .threads_per_core = 2, .busy = "1"),
                "serial_program | --cpus-per-task=6>--cpus-per-task=2");
    assert_gist(SCENE("-n1 -c6 --mem=1000", .cpus = 6, .threads_per_core = 2, .busy = "1"),
                "serial_program | --cpus-per-task=6>--cpus-per-task=1");
}

TEST(one_cpu_for_each_core_is_allowed_for)
{
    assert_gist(SCENE("-c4 --mem-per-cpu=8192", .cpus = 8, .threads_per_core = 2,
                      .memory_mib = 32768, .busy = "4", .memory = "8000"),
                "too_much_memory | --mem-per-cpu=8G>--mem-per-cpu=2500M");
    assert_gist(SCENE("-c32 --mem=1000", "n[1-2]", .cpus = 64, .threads_per_core = 2, .busy = "18",
                      .srun_tasks = 1),
                "too_many_cores | --cpus-per-task=32>--cpus-per-task=18");
    assert_gist(SCENE("--exclusive --mem=1000", .cpus = 64, .threads_per_core = 2, .busy = "20"),
                "too_many_cores |");
}

TEST(tasks_that_had_a_node_each_keep_that_with_less_memory)
{
    assert_gist(
        SCENE("-n2 --mem=10240", "n[1-2]", .memory_mib = 10240, .memory = "2000", .srun_tasks = 1),
        "too_much_memory | >--ntasks-per-node=1 --mem=10G>--mem=2500M");
}

TEST(a_whole_nodes_tasks_keep_their_places)
{
    assert_gist(SCENE("--exclusive --mem=1000", .cpus = 64, .busy = "16", .srun_tasks = 16),
                "too_many_cores | --exclusive> >--ntasks=16");
}

TEST(a_node_that_was_reached_by_ssh_is_not_idle)
{
    Run *run = SCENE(.nodes = "n[1-2]", .srun_tasks = 1);

    run->reports[0]->steps_started = 1;
    run->reports[1]->steps_started = 0;
    assert_gist(run, "|");
}

TEST(ranks_of_mpirun_are_no_missing_srun)
{
    assert_gist(SCENE("-n4 -c8 --mem=1000", .cpus = 32, .busy = "4", .peers = 4),
                "too_many_cores | --cpus-per-task=8>--cpus-per-task=1");
}

TEST(a_whole_node_for_a_few_cores_is_waste)
{
    assert_gist(
        SCENE("--exclusive --mem=0", .cpus = 64, .memory_mib = 262144, .busy = "4"),
        "too_many_cores too_much_memory | --exclusive> >--cpus-per-task=4 --mem=0>--mem=1000M");
    assert_gist(SCENE("--mem=0", .memory_mib = 262144), "too_much_memory | --mem=0>--mem=1000M");
}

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

TEST(time_limits)
{
    assert_gist(SCENE(.limit = 86400), "long_time_limit | --time=1-00:00:00>--time=02:00:00");
    assert_gist(SCENE(.state = "TIMEOUT", .limit = 3600),
                "time_limit_reached | --time=01:00:00>--time=02:00:00");
    assert_gist(SCENE(.state = "TIMEOUT", .seconds = 129600, .limit = 129600),
                "time_limit_reached | --time=1-12:00:00>--time=2-00:00:00");
    assert_gist(SCENE(.state = "TIMEOUT", .limit = 3600, .busy = "1 0"), "idle_tail |");
}

TEST(a_checkpointing_job_gets_no_advice_on_time)
{
    Run *full = SCENE(.state = "TIMEOUT", .limit = 3600),
        *last = SCENE(.seconds = 120, .limit = 86400);

    full->others = arena_message(&scratch, &other_attempts__descriptor);
    full->others->later = 1;
    last->records[0]->restart_count = 3;
    assert_gist(full, "|");
    assert_gist(last, "|");
    assert_gist(SCENE("--mem=1000 --signal=B:USR1", .state = "TIMEOUT", .limit = 3600), "|");
}

TEST(an_idle_session_is_told_its_idle_time_and_not_to_ask_for_more)
{
    Run *run = SCENE(.state = "TIMEOUT", .limit = 3600, .busy = "0.01");

    run->reports[0]->has_batch_step = false;
    assert_gist(run, "idle |");
    assert_contains(advice_of(run).notes[0].text, "idle for about 01:00:00");
}

TEST(a_job_that_did_not_finish_is_not_sized)
{
    assert_gist(
        SCENE("-c16 --mem=8192", .state = "FAILED", .cpus = 16, .memory_mib = 8192, .seconds = 2),
        "|");
    assert_gist(SCENE("-c16 --mem=8192", .state = "CANCELLED", .cpus = 16, .memory_mib = 8192),
                "serial_program |");
}

TEST(phases_are_named)
{
    assert_gist(SCENE(.busy = "0 1"), "idle_start |");
    assert_contains(advice_of(SCENE(.busy = "0 1")).notes[0].text,
                    "first 00:30:00 (50% of the run)");
    assert_gist(SCENE(.busy = "1 1 0"), "idle_tail |");
    assert_gist(SCENE(.busy = "1 0 0 0 0 1"), "idle |");
    assert_gist(SCENE("-c8 --mem=1000", .cpus = 8, .busy = "1 8"), "serial_phase |");
}

TEST(suspension_is_not_taken_for_idleness)
{
    Run *run = SCENE(.busy = "1 0 0 1");

    SET_FIELD(run->records[0], suspended_seconds, 1800);
    assert_gist(run, "|");
}

TEST(waiting_on_io_is_named_in_place_of_idleness)
{
    assert_gist(with(SCENE(.busy = "0.05"), METRIC_IO_STALL, 3000), "io_wait |");
    assert_gist(
        with(with(SCENE(.busy = "0.2"), METRIC_STORAGE_READ, 3e11), METRIC_STORAGE_WRITTEN, 0),
        "io_wait |");
}

TEST(threads_that_queue_are_told_from_threads_that_sleep)
{
    const struct scene two = {"-c2 --mem=1000", .cpus = 2, .busy = "2"},
                       four = {"-c4 --mem=1000", .cpus = 4};

    assert_gist(with(with_threads(make_scene(two), 8, 2), METRIC_CPU_STALL, 3400),
                "too_many_threads |");
    assert_gist(with(with_threads(make_scene(two), 8, 2), METRIC_FORCED_SWITCHES, 1e6),
                "too_many_threads |");
    assert_gist(with(with_threads(make_scene(two), 64, 2), METRIC_CPU_STALL, 10), "|");
    assert_gist(with(with_threads(make_scene(four), 4, 1), METRIC_CPU_STALL, 3400),
                "bad_binding |");
    assert_gist(SCENE(.busy = "6"), "too_many_threads |");
}

TEST(unbalanced_tasks_are_named_and_keep_their_cores)
{
    Run *run = SCENE("-n4 -c2 --mem=1000", .cpus = 8, .busy = "2.3", .srun_tasks = 4);
    Profile *profile = run->reports[0]->profile;

    SET_FIELD(profile, main_step, 0);
    profile->main_tasks = 4;
    profile->main_ms = HOUR_MS;
    profile->main_cpu_ms = 8280000;
    profile->busiest_task_cpu_ms = 7200000;
    profile->idlest_task_cpu_ms = 360000;
    assert_gist(run, "unbalanced_tasks |");
}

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

TEST(there_are_three_notes_at_most_and_the_worst_come_first)
{
    assert_gist(SCENE("-n4 --mem=8192", "n[1-2]", .cpus = 2, .memory_mib = 8192, .limit = 86400,
                      .busy = "0 1", LOADS_MPI),
                "missing_srun idle_nodes idle_start | --nodes=2>--nodes=1 --ntasks=4>--ntasks=1 "
                "--mem=8G>--mem=1000M --time=1-00:00:00>--time=02:00:00");
}

TEST(a_site_can_move_a_threshold_or_turn_a_rule_off)
{
    struct settings settings;
    const struct summary *summary =
        summarize(&scratch, SCENE("-c16 --mem=1000", .cpus = 16, .busy = "8"), 0);

    settings_default(&settings);
    assert_int_equal(advise(&scratch, summary, settings.advice).note_count, 1);
    settings.advice[RULE_TOO_MANY_CORES].threshold = 0.4;
    assert_int_equal(advise(&scratch, summary, settings.advice).note_count, 0);
    settings.advice[RULE_TOO_MANY_CORES] = (struct rule_limits){true, 1, 0};
    assert_int_equal(advise(&scratch, summary, settings.advice).note_count, 0);
}

static Run *as_task(Run *run)
{
    SET_FIELD(run->records[0], array_job_id, 5);
    SET_FIELD(run->records[0], array_task_id, 1);
    return run;
}

TEST(an_arrays_tasks_are_sized_together)
{
    Run *small = as_task(SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .seconds = 360,
                               .limit = 86400, .memory = "200"));
    Run *large = as_task(SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .limit = 86400,
                               .busy = "2", .memory = "2000"));
    Run *dead = as_task(killed(
        SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .limit = 86400, .memory = "8192")));

    assert_gist(small, "|");
    assert_true(advice_of(small).defers_to_array);
    assert_string_equal(REQUEST_FOR(small, large),
                        " --cpus-per-task=8>--cpus-per-task=2 --mem=8G>--mem=2500M "
                        "--time=1-00:00:00>--time=02:00:00");
    assert_string_equal(REQUEST_FOR(small, large, dead),
                        " --cpus-per-task=8>--cpus-per-task=2 --mem=8G>--mem=16G "
                        "--time=1-00:00:00>--time=1-00:00:00");
}

TEST(a_killed_member_gets_more_memory_whatever_becomes_of_its_cores)
{
    Run *fine = SCENE("-c8 --mem-per-cpu=1000", .cpus = 8, .memory_mib = 8000, .busy = "2");
    Run *dead =
        killed(SCENE("-c8 --mem-per-cpu=1000", .cpus = 8, .memory_mib = 8000, .memory = "8000"));

    assert_contains(REQUEST_FOR(fine, dead),
                    "--cpus-per-task=2 --mem-per-cpu=1000M>--mem-per-cpu=8G ");
}

TEST(a_group_never_asks_for_more_than_any_member_could_use)
{
    const struct scene wide = {"-c8 --mem=100000",   "n[1-2]",    .cpus = 8,
                               .memory_mib = 100000, .busy = "7", .memory = "80000",
                               .srun_tasks = 1};

    assert_string_equal(
        REQUEST_FOR(SCENE("-n16 --mem=1000", .cpus = 16, .busy = "16", .srun_tasks = 16),
                    SCENE("-c16 --mem=1000", .cpus = 16, .busy = "16")),
        " >--mem=1000M >--time=02:00:00");
    assert_contains(REQUEST_FOR(make_scene(wide)),
                    "--nodes=2 --cpus-per-task=8>--cpus-per-task=8 --mem=100000M>--mem=100000M");
    assert_contains(REQUEST_FOR(killed(
                        SCENE("--mem=204800", "n[1-2]", .memory_mib = 204800, .memory = "204800"))),
                    ">--mem=256G");
}

TEST(a_group_without_a_finished_or_with_an_unmeasured_member_is_not_shrunk)
{
    const struct scene scene = {"-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .limit = 86400};
    const char same[] = " --cpus-per-task=8>--cpus-per-task=8 --mem=8G>--mem=8G "
                        "--time=1-00:00:00>--time=1-00:00:00";
    Run *unmeasured = make_scene(scene), *cancelled = make_scene(scene);

    unmeasured->n_reports = 0;
    cancelled->records[0]->state = arena_strdup(&scratch, "CANCELLED");
    assert_string_equal(REQUEST_FOR(make_scene(scene), unmeasured), same);
    assert_string_equal(REQUEST_FOR(cancelled), same);
}

TEST(an_allocation_that_ran_nothing_is_to_be_released_and_not_resized)
{
    const struct scene scene = {"-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .busy = "0",
                                .memory = "3"};
    Run *empty = make_scene(scene), *shell = make_scene(scene), *used = make_scene(scene);

    empty->reports++;
    empty->n_reports--;
    shell->reports[0]->has_batch_step = used->reports[0]->has_batch_step = false;
    used->reports[0]->profile->most_tasks = 1;
    assert_gist(empty, "idle |");
    assert_gist(shell, "idle |");
    assert_contains(advice_of(empty).notes[0].text, "never used: nothing ran in its 01:00:00");
    assert_string_equal(REQUEST_FOR(empty), "");
    assert_contains(gist(used), "--mem=8G>--mem=100M");
}

TEST(a_job_that_was_busy_at_its_time_limit_may_have_been_stuck)
{
    assert_contains(advice_of(SCENE(.state = "TIMEOUT", .limit = 3600)).notes[0].text,
                    "how much more is unknown. Or it was stuck");
}

TEST(a_stretch_and_its_percentage_agree_with_the_elapsed_time)
{
    Run *idle = SCENE(.seconds = 72, .busy = "0"),
        *serial = SCENE("-c8 --mem=1000", .cpus = 8, .seconds = 72, .busy = "1 8");

    idle->records[0]->end_time += 8;
    serial->records[0]->end_time += 8;
    assert_contains(advice_of(idle).notes[0].text, "00:01:12 (90% of the run)");
    assert_contains(advice_of(serial).notes[0].text, "00:00:36 (45% of the run)");
    idle->records[0]->end_time -= 10;
    assert_contains(advice_of(idle).notes[0].text, "00:01:10 (100% of the run)");
}

TEST(a_group_is_not_offered_a_smaller_request_that_has_failed)
{
    Run *fine = SCENE("--mem=1600", .memory_mib = 1600, .limit = 86400, .memory = "280");
    Run *small = SCENE("--mem=350", .state = "FAILED", .memory_mib = 350, .seconds = 24,
                       .limit = 86400, .memory = "100");
    Run *unlucky = SCENE("--mem=1600", .state = "FAILED", .memory_mib = 1600, .seconds = 24,
                         .limit = 86400, .memory = "100");
    Run *brief = SCENE("--mem=1600", .state = "FAILED", .memory_mib = 1600, .seconds = 7170,
                       .limit = 7200, .memory = "280");

    assert_contains(REQUEST_FOR(fine, unlucky), ">--mem=350M --time=1-00:00:00>--time=02:00:00");
    assert_contains(REQUEST_FOR(fine, small), ">--mem=1600M >--time=02:00:00");
    assert_contains(REQUEST_FOR(unlucky, small, fine), ">--mem=1600M ");
    assert_contains(REQUEST_FOR(fine, brief), ">--mem=350M >--time=1-00:00:00");
}

TEST(a_group_gets_no_request_if_the_only_one_is_known_to_fail)
{
    Run *full = killed(SCENE("--mem=0", .memory_mib = 262144, .memory = "262144"));
    Run *longest = SCENE(.state = "TIMEOUT", .seconds = 172800, .limit = 172800);

    assert_string_equal(REQUEST_FOR(SCENE(.state = "FAILED"), SCENE(.state = "FAILED")), "");
    assert_string_equal(REQUEST_FOR(killed(SCENE(.memory = "100"))), "");
    assert_string_equal(REQUEST_FOR(SCENE(.busy = "1"), full), "");
    assert_string_equal(REQUEST_FOR(SCENE(.busy = "1"), longest), "");
    assert_contains(REQUEST_FOR(SCENE(.state = "FAILED"), killed(SCENE(.memory = "1000"))),
                    ">--mem=2000M");
}

TEST(a_group_that_only_timed_out_gets_more_time)
{
    Run *idle = SCENE(.state = "TIMEOUT", .limit = 3600, .busy = "0");

    assert_contains(REQUEST_FOR(idle), "--time=01:00:00>--time=02:00:00");
    assert_contains(REQUEST_FOR(SCENE(.state = "TIMEOUT", .limit = 3600)), ">--time=02:00:00");
    assert_contains(REQUEST_FOR(idle, SCENE(.seconds = 60, .limit = 3600)), ">--time=01:00:00");
    assert_string_equal(
        REQUEST_FOR(SCENE("--mem=1000 --signal=B:USR1", .state = "TIMEOUT", .limit = 3600)), "");
}

RUN_TESTS(
    CASE(a_good_job_gets_no_note), CASE(cores_come_from_the_busiest_stretch),
    CASE(tasks_that_are_each_a_little_busy_are_not_called_serial),
    CASE(fewer_cores_come_with_twice_the_time), CASE(fewer_cores_still_hold_the_memory),
    CASE(two_nodes_become_one_with_the_memory_of_both),
    CASE(smaller_tasks_stay_spread_over_the_nodes_that_hold_their_memory),
    CASE(with_mincpus_tasks_cannot_be_spread_so_each_node_gets_room_for_all),
    CASE(a_mincpus_that_sbatch_may_have_raised_is_quoted_without_its_value),
    CASE(threads_asked_for_as_tasks_become_one_task), CASE(ranks_that_wait_keep_their_number),
    CASE(a_missing_srun_is_asked_about_before_less_is_suggested),
    CASE(a_node_that_was_not_heard_from_is_not_given_up), CASE(hardware_threads_are_not_blamed),
    CASE(a_serial_job_keeps_a_whole_core_where_srun_would_fill_it_with_tasks),
    CASE(one_cpu_for_each_core_is_allowed_for),
    CASE(tasks_that_had_a_node_each_keep_that_with_less_memory),
    CASE(a_whole_nodes_tasks_keep_their_places), CASE(a_node_that_was_reached_by_ssh_is_not_idle),
    CASE(ranks_of_mpirun_are_no_missing_srun), CASE(a_whole_node_for_a_few_cores_is_waste),
    CASE(a_full_node_and_the_default_are_not_blamed_for_memory),
    CASE(memory_comes_from_the_fullest_node),
    CASE(memory_is_lowered_only_as_far_as_its_bound_unless_it_was_long_flat),
    CASE(memory_keeps_room_for_files_that_are_mapped_or_reread),
    CASE(a_kill_or_a_near_one_gets_more_memory),
    CASE(a_kill_under_the_jobs_limit_is_not_answered_with_more),
    CASE(thrashing_is_told_from_cache_that_only_fills_the_limit),
    CASE(growing_memory_is_named_and_not_shrunk), CASE(time_limits),
    CASE(a_checkpointing_job_gets_no_advice_on_time),
    CASE(an_idle_session_is_told_its_idle_time_and_not_to_ask_for_more),
    CASE(a_job_that_did_not_finish_is_not_sized), CASE(phases_are_named),
    CASE(suspension_is_not_taken_for_idleness), CASE(waiting_on_io_is_named_in_place_of_idleness),
    CASE(threads_that_queue_are_told_from_threads_that_sleep),
    CASE(unbalanced_tasks_are_named_and_keep_their_cores),
    CASE(gpu_jobs_answer_for_their_gpus_and_not_their_cores),
    CASE(what_came_with_a_gpu_does_not_go_with_it),
    CASE(there_are_three_notes_at_most_and_the_worst_come_first),
    CASE(a_site_can_move_a_threshold_or_turn_a_rule_off), CASE(an_arrays_tasks_are_sized_together),
    CASE(a_killed_member_gets_more_memory_whatever_becomes_of_its_cores),
    CASE(a_group_never_asks_for_more_than_any_member_could_use),
    CASE(a_group_without_a_finished_or_with_an_unmeasured_member_is_not_shrunk),
    CASE(an_allocation_that_ran_nothing_is_to_be_released_and_not_resized),
    CASE(a_job_that_was_busy_at_its_time_limit_may_have_been_stuck),
    CASE(a_stretch_and_its_percentage_agree_with_the_elapsed_time),
    CASE(a_group_is_not_offered_a_smaller_request_that_has_failed),
    CASE(a_group_gets_no_request_if_the_only_one_is_known_to_fail),
    CASE(a_group_that_only_timed_out_gets_more_time))
