// SPDX-License-Identifier: GPL-2.0-or-later
// What people type from habit, and what they are told when that finds nothing.
#include "tests/unit/reader.h"

#include <stdlib.h>

#include "query/base/dates.h"

TEST(parsable_lists_are_as_sacct_prints_them)
{
    add_three();
    store_run(owned(SCENE(.peers = 1), "ann", 7, "x|y"), 4, 0);

    assert_string_equal(query("-P -o JobName,Start,ReqCPUS,ReqMem,MaxRSS,MaxVMSize 4"),
                        "JobName|Start|ReqCPUS|ReqMem|MaxRSS|MaxVMSize\nx\\x7Cy|2027-01-15T00:00:"
                        "00|1|1000M|800M|\n");
    assert_string_equal(query("-p -n -b 1"), "1|COMPLETED|0:0|\n");
    assert_string_equal(query("-P --delimiter=; -n --units=g -o JobID,MaxRSS 1"), "1;0.78G\n");
    assert_contains(query("--units=K -l 1"), " 819200K ");
    assert_contains(query("-P -o ALL 1"), "|MaxRSS|");
    assert_contains(query(EVER "-P --totals user -o all"), "User|Runs|CoreHrs|");
    assert_contains(query("-P --json 1"), "status 2");
}

TEST(names_take_globs)
{
    add_three();
    store_run(owned(SCENE(.peers = 1), "ann", 7, "a[1]"), 4, 0);
    assert_string_equal(query(EVER "-n -o JobID --sort JobID --name b*,?"), "1\n2\n3\n");
    assert_string_equal(query(EVER "-n -o JobID --name a[1]"), "4\n");
}

TEST(a_date_may_be_a_length_of_time_or_a_month)
{
    time_t moment;

    begin_store();
    assert_true(parse_date("7d", T0, &moment) == 0 && moment == T0 - INT64_C(7) * 86400);
    assert_true(parse_date("2027-01", T0, &moment) == 0 && moment == T0 - INT64_C(14) * 86400);
    assert_int_equal(parse_date("2027-13", T0, &moment), -1);
    assert_int_equal(parse_date("2027-02-30", T0, &moment), -1);
    assert_int_equal(parse_date("7", T0, &moment), -1);
}

TEST(slips_and_empty_answers_name_their_cause)
{
    add_three();
    assert_contains(query("--plot cpu 1"), "did you mean --plot=cpu?");
    assert_contains(query("-u nobody-here"), "there is no user 'nobody-here'\n");
    assert_contains(query("--list -n -o JobID 1 9 3"), "no job 9:");
    assert_contains(query("--list -n -o JobID 1 9 3"), "3\n1\nstatus 1");
    assert_string_equal(query("--list -n -o JobID --limit 1 1 3"), "3\n");
}

static size_t widest_line(const char *text)
{
    size_t widest = 0;

    for (; *text; text += strcspn(text, "\n") + 1)
        widest = MAX(widest, strcspn(text, "\n"));
    return widest;
}

TEST(lists_and_reports_fit_a_narrow_terminal)
{
    add_three();
    assert_contains(query(EVER "-a"), "ReqMem");
    setenv("COLUMNS", "50", 1);
    assert_between(widest_line(query(EVER "-a")), 30, 50);
    assert_contains(query(EVER "-a"), "CPUEff  MemEff\n");
    assert_between(widest_line(query("3")), 30, 50);
    assert_contains(query("1"), "\nCPU Efficiency:     50% 0.5 of 1 core, 00:30:00\n");
    assert_contains(query(EVER "-a -o JobID,JobName,User,State,Elapsed,NCPUS,ReqMem,MaxRSS"),
                    "ReqMem");
    assert_between(count_of(query("--help"), "\n"), 10, 23);
}

RUN_TESTS(CASE(parsable_lists_are_as_sacct_prints_them), CASE(names_take_globs),
          CASE(a_date_may_be_a_length_of_time_or_a_month),
          CASE(slips_and_empty_answers_name_their_cause),
          CASE(lists_and_reports_fit_a_narrow_terminal))
