// SPDX-License-Identifier: GPL-2.0-or-later
// One request for a group of runs.
#include "tests/unit/gist.h"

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

RUN_TESTS(CASE(an_arrays_tasks_are_sized_together),
          CASE(a_killed_member_gets_more_memory_whatever_becomes_of_its_cores),
          CASE(a_group_never_asks_for_more_than_any_member_could_use),
          CASE(a_group_without_a_finished_or_with_an_unmeasured_member_is_not_shrunk),
          CASE(a_group_is_not_offered_a_smaller_request_that_has_failed),
          CASE(a_group_gets_no_request_if_the_only_one_is_known_to_fail),
          CASE(a_group_that_only_timed_out_gets_more_time))
