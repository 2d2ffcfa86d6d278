// SPDX-License-Identifier: GPL-2.0-or-later
// Lists: their filters and columns.
#include "tests/unit/reader.h"

#include "query/source/columns.h"

TEST(filters_choose_jobs)
{
    static const char *const cases[][2] = {
        {EVER "-a", "321"},
        {EVER "-u 7", "31"},
        {EVER "-u no-such-user,8", "2"},
        {EVER "-s f,to", "2"},
        {EVER "-N n[2-9]", "3"},
        {EVER "--name b,c", "2"},
        {EVER "-A it's", "2"},
        {EVER "--workdir /data/run/", "2"},
        {EVER "--workdir /data/ru", ""},
        {EVER "-u 7 -s FAILED", ""},
        {"-S 2027-01-15T00:30 -E 2027-01-16T00:01", "21"},
        {"-S 2027-01-15T00:30 -E 2027-01-16T00:01 -s FAILED", ""},
        {"-S 2027-01-15T00:30 -E 2027-01-15T00:31 -s R", "1"},
        {EVER "--sort Elapsed", "321"},
        {EVER "--sort User,-Elapsed --limit 2", "13"},
        {"1,3 --sort JobID", "13"},
    };

    add_three();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *text = query(arena_printf(&scratch, "%s -n -o JobID", cases[i][0]));
        char ids[8] = "";
        for (size_t count = 0; *text >= '1' && *text <= '3'; text = strchr(text, '\n') + 1)
            ids[count++] = *text;
        assert_string_equal(ids, cases[i][1]);
        assert_true(*ids ? !*text : strstr(text, "status 1") != NULL);
    }
}

TEST(columns_take_sacct_names)
{
    add_three();
    assert_string_equal(
        query("1 --csv -o "
              "ncpus,Elapsed,Timelimit,CPUTime,TotalCPU,MaxRSS,ReqMem,AllocTRES,Start,oom_kills"),
        "cpus,elapsed_seconds,time_limit_seconds,cpu_allocated_seconds,cpu_seconds,memory_peak_"
        "bytes,"
        "memory_allocated_bytes,tres,start_time,oom_kills\n"
        "1,3600,7200,3600,1800,838860800,1048576000,\"cpu=1,mem=1000M,node=1\",2027-01-15T00:00:00+"
        "00:00,\n");
    assert_string_equal(query("1 -o JobName%1,CPUEff,MaxRSS,ExitCode,Wait"),
                        "JobName  CPUEff   MaxRSS  ExitCode      Wait\n"
                        "a           50%  800 MiB  0:0       00:00:01\n");
    assert_contains(query("-o MaxPages"), "'MaxPages' is not a column; -e lists them");
}

TEST(every_column_can_be_shown_and_sorted_by)
{
    add_three();
    for (const struct column *column = job_columns; column->names; column++)
        assert_null(
            strstr(query(arena_printf(&scratch, "1 -o %s --sort %s", column->field, column->field)),
                   "status"));
    for (const struct column *column = total_columns + 3; column->names; column++)
        assert_null(strstr(query(arena_printf(&scratch, EVER "--totals user -o %s --sort %s",
                                              column->field, column->field)),
                           "status"));
}

TEST(a_long_list_keeps_its_columns)
{
    begin_store();
    for (uint32_t id = 1; id <= 1100; id++)
        store_run(RUN_OF(make_record("n1", id == 1100 ? 1000 : 1, 100, 0, 10)), id, id);
    const char *text = query(EVER "-o JobID,NCPUS,State");
    assert_int_equal(count_of(text, "JobID"), 1);
    assert_int_equal(count_of(text, "\n"), 1101);
    assert_contains(text, "\n1100    1000  COMPLETED\n");
    assert_contains(text, "\n1          1  COMPLETED\n");
}

TEST(names_stay_text_in_csv)
{
    begin_store();
    store_run(owned(SCENE(.busy = "1"), "ann", 7, "=1+1,\"x\"\n\x1b[31m字\xe9"), 1, 0);
    assert_string_equal(query("--csv -n -o JobName,JobID 1"),
                        "\"'=1+1,\"\"x\"\"\\x0A\\x1B[31m字\\xE9\",1\n");
}

RUN_TESTS(CASE(filters_choose_jobs), CASE(columns_take_sacct_names),
          CASE(every_column_can_be_shown_and_sorted_by), CASE(a_long_list_keeps_its_columns),
          CASE(names_stay_text_in_csv))
