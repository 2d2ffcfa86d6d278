// SPDX-License-Identifier: GPL-2.0-or-later
// Advice on time limits, and on stretches in which a job was idle.
#include "tests/unit/gist.h"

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

TEST(phases_are_named)
{
    assert_gist(SCENE(.busy = "0 1"), "idle_start |");
    assert_contains(advice_of(SCENE(.busy = "0 1")).notes[0].text,
                    "first 00:30:00 (50% of the run)");
    assert_gist(SCENE(.busy = "1 1 0"), "idle_tail |");
    assert_gist(SCENE(.busy = "1 0 0 0 0 1"), "idle |");
    assert_gist(SCENE("-c8 --mem=1000", .cpus = 8, .busy = "1 8"), "serial_phase |");
}

TEST(a_later_component_of_a_heterogeneous_job_is_not_taken_for_a_session)
{
    Run *run = SCENE(.busy = "1 1 0");

    run->records[0]->batch_node = NULL;
    run->reports[0]->has_batch_step = false;
    assert_contains(advice_of(run).notes[0].text, "Leave a session");
    SET_FIELD(run->records[0], het_job_id, 6);
    SET_FIELD(run->records[0], het_job_offset, 1);
    assert_contains(advice_of(run).notes[0].text, "Did the program hang");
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

RUN_TESTS(CASE(time_limits),
          CASE(a_later_component_of_a_heterogeneous_job_is_not_taken_for_a_session),
          CASE(a_checkpointing_job_gets_no_advice_on_time),
          CASE(an_idle_session_is_told_its_idle_time_and_not_to_ask_for_more),
          CASE(phases_are_named), CASE(suspension_is_not_taken_for_idleness),
          CASE(waiting_on_io_is_named_in_place_of_idleness),
          CASE(an_allocation_that_ran_nothing_is_to_be_released_and_not_resized),
          CASE(a_job_that_was_busy_at_its_time_limit_may_have_been_stuck),
          CASE(a_stretch_and_its_percentage_agree_with_the_elapsed_time))
