// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's command line.
#include "tests/unit/reader.h"

TEST(options_that_do_not_go_together_are_refused)
{
    static const char *const cases[] = {"--compare 1",
                                        "--seff",
                                        "--json --csv",
                                        "--plot --json 1",
                                        "--from 1m 1",
                                        "--totals colour",
                                        "--totals day,month",
                                        "--totals user -o CPUTaken",
                                        "--having Runs>1",
                                        "--sick-nodes --totals user",
                                        "--list --steps",
                                        "-S now -E now-1day",
                                        "-s PD",
                                        "--limit 0",
                                        "--totals user -o Account",
                                        "--csv --steps --tasks 1",
                                        "--watch=0 1",
                                        "-u ,"};

    add_three();
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(query(cases[i]), "Try 'jobeff-query --help'.\nstatus 2");
}

TEST(the_help_fits_a_screen)
{
    const char *text = query("--help");

    assert_between(count_of(text, "\n"), 10, 23);
    for (; *text; text = strchr(text, '\n') + 1)
        assert_between(strcspn(text, "\n"), 0, 80);
}

RUN_TESTS(CASE(options_that_do_not_go_together_are_refused), CASE(the_help_fits_a_screen))
