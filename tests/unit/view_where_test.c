// SPDX-License-Identifier: GPL-2.0-or-later
// Conditions on columns, and on advice.
#include "tests/unit/reader.h"

static const char *chosen(const char *condition)
{
    char *ids = arena_strdup(
        &scratch, query(arena_printf(&scratch, EVER "-n -o JobID --sort JobID %s", condition)));

    for (char *end; (end = strchr(ids, '\n'));)
        *end = ' ';
    return strstr(ids, "status 1") ? "" : ids;
}

TEST(values_are_in_the_units_that_a_list_shows)
{
    static const char *const cases[][2] = {{"CPUEff<60%", "1 3 "},
                                           {"CPUEff<60%,Elapsed>10m", "1 "},
                                           {"cpueff>=100", "2 "},
                                           {"cpu_efficiency>0.6", "2 "},
                                           {"CPUEff=50%", "1 3 "},
                                           {"CPUEff!=50%", "2 "},
                                           {"Elapsed>=1h", "1 "},
                                           {"Elapsed>01:00:00", ""},
                                           {"Elapsed<=0-00:10:00", "2 3 "},
                                           {"ElapsedRaw=600", "2 "},
                                           {"elapsed_seconds<61", "3 "},
                                           {"ReqMem>1G", "3 "},
                                           {"ReqMem<=1000MiB", "1 2 "},
                                           {"ReqMem>1.9gb", "3 "},
                                           {"NNodes>1", "3 "},
                                           {"ExitCode!=0", "2 "},
                                           {"Exit=0:15", "2 "},
                                           {"NodeList=n2", "3 "},
                                           {"NodeList!=n[02-16]|n2", "1 2 "},
                                           {"NodeList=gpu*", "2 "},
                                           {"Start>2027-01-16T12:00", "3 "},
                                           {"Timelimit<unlimited", "1 2 3 "},
                                           {"complete=yes", "1 2 3 "},
                                           {"State=f|oom", "2 "},
                                           {"User!=ann", "2 "},
                                           {"Name=b*", "2 "},
                                           {"Account=it's", "2 "},
                                           {"Account=-", "1 3 "},
                                           {"Account!=it's", "1 3 "},
                                           {"GPUEff<50%", ""},
                                           {"GPUEff!=50%", ""},
                                           {"GPUEff=-", "1 2 3 "},
                                           {"Name=x')OR('1", ""},
                                           {"CPUEff<60% --where NNodes=1", "1 "}};

    add_three();
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (strcmp(chosen(arena_printf(&scratch, "--where %s", cases[i][0])), cases[i][1]) != 0)
            fail_msg("%s chose '%s'", cases[i][0],
                     chosen(arena_printf(&scratch, "--where %s", cases[i][0])));
}

TEST(a_mistake_is_named)
{
    static const char *const cases[][2] = {
        {"--where Elapsed", "in a shell quote it"},
        {"--where Elapsed>", "has no value"},
        {"--where Elapsed=>1h", "needs one of"},
        {"--where Elapsed>60", "with its unit"},
        {"--where CPUEff<0.2", "such as 20%"},
        {"--where MaxRSS>4", "such as 500M"},
        {"--where NCPUS>4x", "takes a number"},
        {"--where Name>a", "is text"},
        {"--where JobID>5", "JobIDRaw"},
        {"--where Colour=red", "is not a column"},
        {"--where State=DONE", "is not a state"},
        {"--where Name=a|", "empty choice"},
        {"--where CoreHrs>1", "needs --totals"},
        {"--advice lazy", "too_many_cores"},
        {"--totals user --having Elapsed>1h", "is for --where"},
        {"--totals user --where Node=n1", "is not what these totals are by"}};

    add_three();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(query(cases[i][0]), cases[i][1]);
        assert_contains(query(cases[i][0]), "status 2");
    }
}

static void add_wasteful(void)
{
    add_three();
    store_run(
        owned(SCENE("-c8 --mem=9000", .cpus = 8, .memory_mib = 9000, .busy = "2"), "cy", 9, "w"), 4,
        0);
}

TEST(the_advice_of_a_list_is_that_of_the_report)
{
    add_wasteful();
    assert_contains(query("-n -o Advice 4"), "too_many_cores,too_much_memory\n");
    assert_contains(query("--json 4"), "\"rule\": \"too_many_cores\"");
    assert_string_equal(chosen("--advice too_much_memory"), "4 ");
    assert_string_equal(chosen("--advice thrashing,too_many_cores"), "4 ");
    assert_string_equal(chosen("--advice too_many_cores --advice thrashing"), "");
    assert_string_equal(chosen("--advice too_many_*"), "4 ");
    assert_string_equal(chosen("--where Advice=- -u bob"), "2 ");
    assert_contains(query(EVER "--advice too_many_cores"), "  Advice\n");
}

TEST(conditions_go_with_every_view)
{
    add_wasteful();
    assert_contains(query(EVER "--report --where NCPUS=8"), "Job 4 (w)");
    assert_int_equal(count_of(query(EVER "--json --advice too_many_cores"), "\"job_id\""), 1);
    assert_int_equal(count_of(query(EVER "--rollup --json --where User=cy"), "\"kind\""), 1);
    assert_contains(query(EVER "--rollup --json --where User=cy"),
                    "\"lowers\": [\n        \"cores\",\n        \"memory\"\n");
    assert_contains(query(EVER "--rollup --json --where User=bob"),
                    "\"1 run did not finish, and may need more");
    assert_string_equal(
        query(EVER "--totals user --csv -n -o User,Runs --where Elapsed<1h --sort User"),
        "ann,1\nbob,1\n");
    assert_string_equal(query(EVER "--totals user --csv -n -o User --advice too_many_cores"),
                        "cy\n");
    assert_contains(query("--seff 4 --where NCPUS=1"), "status 1");
    assert_contains(query(EVER "--where NCPUS>99"), "no jobs with NCPUS>99 since");
}

TEST(in_totals_a_column_of_theirs_chooses_rows)
{
    add_wasteful();
    assert_string_equal(query(EVER "--totals user --csv -n -o User --where Runs>1"), "ann\n");
    assert_string_equal(query(EVER "--totals user --csv -n -o User --having CPUEff<60%,CoreHrs>2"),
                        "cy\n");
    assert_contains(query(EVER "--totals user --where Elapsed>1m,UnusedCoreHrs>1"),
                    "Only jobs with Elapsed>1m\nOnly rows with UnusedCoreHrs>1\n");
}

RUN_TESTS(CASE(values_are_in_the_units_that_a_list_shows), CASE(a_mistake_is_named),
          CASE(the_advice_of_a_list_is_that_of_the_report), CASE(conditions_go_with_every_view),
          CASE(in_totals_a_column_of_theirs_chooses_rows))
