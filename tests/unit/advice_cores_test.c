// SPDX-License-Identifier: GPL-2.0-or-later
// Advice on CPUs, tasks and nodes.
#include "tests/unit/gist.h"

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

RUN_TESTS(CASE(cores_come_from_the_busiest_stretch),
          CASE(tasks_that_are_each_a_little_busy_are_not_called_serial),
          CASE(fewer_cores_come_with_twice_the_time), CASE(fewer_cores_still_hold_the_memory),
          CASE(two_nodes_become_one_with_the_memory_of_both),
          CASE(smaller_tasks_stay_spread_over_the_nodes_that_hold_their_memory),
          CASE(with_mincpus_tasks_cannot_be_spread_so_each_node_gets_room_for_all),
          CASE(a_mincpus_that_sbatch_may_have_raised_is_quoted_without_its_value),
          CASE(threads_asked_for_as_tasks_become_one_task), CASE(ranks_that_wait_keep_their_number),
          CASE(a_missing_srun_is_asked_about_before_less_is_suggested),
          CASE(a_node_that_was_not_heard_from_is_not_given_up),
          CASE(hardware_threads_are_not_blamed),
          CASE(a_serial_job_keeps_a_whole_core_where_srun_would_fill_it_with_tasks),
          CASE(one_cpu_for_each_core_is_allowed_for),
          CASE(tasks_that_had_a_node_each_keep_that_with_less_memory),
          CASE(a_whole_nodes_tasks_keep_their_places),
          CASE(a_node_that_was_reached_by_ssh_is_not_idle),
          CASE(ranks_of_mpirun_are_no_missing_srun), CASE(a_whole_node_for_a_few_cores_is_waste),
          CASE(threads_that_queue_are_told_from_threads_that_sleep),
          CASE(unbalanced_tasks_are_named_and_keep_their_cores))
