// SPDX-License-Identifier: GPL-2.0-or-later
// Which jobs get notes, how many, and in what order.
#include "tests/unit/gist.h"

TEST(a_good_job_gets_no_note)
{
    assert_gist(SCENE(.busy = "0.98"), "|");
    assert_gist(SCENE("-n8 --mem=1000", "n[1-2]", .cpus = 4, .busy = "3.9", .srun_tasks = 4), "|");
}

TEST(a_job_that_did_not_finish_is_not_sized)
{
    assert_gist(
        SCENE("-c16 --mem=8192", .state = "FAILED", .cpus = 16, .memory_mib = 8192, .seconds = 2),
        "|");
    assert_gist(SCENE("-c16 --mem=8192", .state = "CANCELLED", .cpus = 16, .memory_mib = 8192),
                "serial_program |");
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

RUN_TESTS(CASE(a_good_job_gets_no_note), CASE(a_job_that_did_not_finish_is_not_sized),
          CASE(there_are_three_notes_at_most_and_the_worst_come_first),
          CASE(a_site_can_move_a_threshold_or_turn_a_rule_off))
