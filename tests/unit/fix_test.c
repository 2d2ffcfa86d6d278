// SPDX-License-Identifier: GPL-2.0-or-later
// --fix and --flags.
#include "tests/unit/reader.h"

#include <sys/time.h>
#include <unistd.h>

#include "common/util/path.h"
#include "query/script/spelling.h"
#include "tests/unit/gist.h"

#define WASTEFUL(...)                                                                              \
    SCENE("-c8 --mem=4096", .cpus = 8, .memory_mib = 4096, .limit = 86400, __VA_ARGS__)

static void store_of_script(Run *run, uint32_t id)
{
    owned(run, "ann", 7, "align")->records[0]->script =
        arena_printf(&scratch, "%s/a.sh", scratch_dir);
    store_run(run, id, 4000 * (int64_t)id);
}

static void write_script(const char *name, const char *text, time_t edit_time)
{
    write_file(name, text);
    assert_int_equal(utimes(name, (struct timeval[]){{edit_time, 0}, {edit_time, 0}}), 0);
}

// The script comes last, as standard output is buffered.
static const char *fixed(const char *script, const char *words)
{
    write_script("a.sh", script, 1);
    const char *start = strstr(query(arena_printf(&scratch, EVER "--fix a.sh%s", words)), "#!");
    assert_non_null(start);
    return start;
}

static void begin_with_one_run(void)
{
    begin_store();
    store_of_script(WASTEFUL(.busy = "2", .memory = "200"), 1);
}

TEST(only_the_values_change_and_they_keep_their_spelling)
{
    static const char *const cases[][2] = {
        {"#SBATCH -c 8  # cores\n#SBATCH --mem 4G\n#SBATCH -t 1-00:00:00\n",
         "#SBATCH -c 2  # cores\n#SBATCH --mem 250M\n#SBATCH -t 0-02:00:00\n"},
        {"#SBATCH -c8 --mem=4096 --time=1440\r\nwork\r\n",
         "#SBATCH -c2 --mem=250 --time=120\r\nwork\r\n"},
        {"#SBATCH\t--cpus-per-t=8 --mem=\"4gb\"#no\n\n  # x\n#SBATCH --time '24:00:00'",
         "#SBATCH\t--cpus-per-t=2 --mem=\"250mb\"#no\n\n  # x\n#SBATCH --time '02:00:00'"},
        {"#SBATCH -c 4\n##SBATCH -c 8\n#SBATCH -c 8 --comment '--mem=4G -c 8' --mem-bind=local\n "
         "#SBATCH -t 5\nwork\n#SBATCH -t 5\n",
         "#SBATCH -c 4\n##SBATCH -c 8\n#SBATCH -c 2 --comment '--mem=4G -c 8' --mem-bind=local\n"
         "#SBATCH --mem=250M\n#SBATCH --time=02:00:00\n #SBATCH -t 5\nwork\n#SBATCH -t 5\n"},
    };

    begin_with_one_run();
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(fixed(arena_printf(&scratch, "#!/bin/sh\n%s", cases[i][0]), ""),
                            arena_printf(&scratch, "#!/bin/sh\n%s", cases[i][1]));
    assert_string_equal(fixed("#!/bin/sh\r\n#SBATCH -c8 -t120", " 1"),
                        "#!/bin/sh\r\n#SBATCH -c2 -t120\r\n#SBATCH --mem=250M\r\n");
    assert_string_equal(respell(OPT_TIME, "2-00:00:00", "8:00:00").chars, "48:00:00");
    assert_string_equal(respell(OPT_TIME, "00:10:00", "30:00").chars, "10:00");
}

TEST(it_says_what_changed_and_which_commands_repeat_a_number)
{
    begin_with_one_run();
    write_script("a.sh",
                 "#!/bin/sh\n#SBATCH -c 8 --mem=4G\nbwa mem -t 8 a\nmake -j8\njava -Xmx3g A\n"
                 "cat hg38 v1.8 8.txt utf-8 $8 8>&1 # 8\nsort -S 100M\n",
                 1);
    const char *said = query(EVER "--fix a.sh");

    assert_contains(said,
                    "Going by job 1.\n    -c 8       ->  -c 2\n    --mem=4G   ->  --mem=250M\n");
    assert_contains(said, "That saves 6.0 core-hours and 3.8 GiB-hours on each run.");
    assert_contains(said, "line 3 has a number that may go with -c 8.");
    assert_contains(said, "line 4 has a number that may go with -c 8.");
    assert_contains(said, "line 5 has a number that may go with --mem=4G.");
    assert_int_equal(count_of(said, "Warning"), 3);
    write_script("a.sh", "#!/bin/sh\n#SBATCH -t\t1-0\nsleep 5m\ntimeout 23h a\nb -w 23:30:00\n", 1);
    said = query(EVER "--fix a.sh");
    assert_contains(said, "    -t 1-0     ->  -t 0-02:00\n");
    assert_int_equal(count_of(said, "Warning"), 2);
}

TEST(one_small_input_does_not_size_them_all)
{
    begin_store();
    store_of_script(WASTEFUL(.busy = "4", .memory = "1500"), 1);
    store_of_script(WASTEFUL(.busy = "1", .memory = "100"), 2);
    store_run(owned(WASTEFUL(.busy = "8", .memory = "4000"), "ann", 7, "align"), 3, 20000);

    assert_string_equal(fixed("#!/bin/sh\n#SBATCH -c8 --mem=4G -t120\n", ""),
                        "#!/bin/sh\n#SBATCH -c4 --mem=2000M -t120\n");
    assert_contains(query(EVER "--flags a.sh"), "\n--cpus-per-task=4 --mem=2000M\n");
    assert_contains(query("--flags 2"), "\n--cpus-per-task=1 --mem=120M --time=02:00:00\n");
}

TEST(runs_with_different_requests_lower_what_one_of_them_had)
{
    begin_with_one_run();
    store_of_script(SCENE("-c2 --mem=1000", .cpus = 2, .limit = 7200, .busy = "2", .memory = "200"),
                    2);
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8 --mem=4G -t1440\n", ""),
                    "-c2 --mem=250M -t120\n");
}

TEST(a_run_through_a_link_counts)
{
    Run *run = WASTEFUL(.busy = "4", .memory = "1500");

    begin_with_one_run();
    assert_int_equal(symlink(".", "here"), 0);
    owned(run, "ann", 7, "other")->records[0]->script =
        arena_printf(&scratch, "%s/here/a.sh", scratch_dir);
    store_run(run, 2, 8000);
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8 --mem=4G\n", ""), "-c4 --mem=2000M\n");
}

TEST(what_the_script_has_raised_since_is_never_lowered)
{
    begin_store();
    store_of_script(
        killed(SCENE("--mem=60", .memory_mib = 60, .memory = "60", .state = "OUT_OF_MEMORY")), 1);
    assert_contains(fixed("#!/bin/sh\n#SBATCH --mem=70M\n", ""), "--mem=120M\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH --mem=500M\n", ""), "--mem=500M\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH --mem=500M\n", " 1"), "--mem=500M\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH --mem=0\n", ""), "--mem=0\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH --mem-per-cpu=1G\n", ""), "--mem-per-cpu=1G\n");
}

TEST(a_script_that_asks_for_more_than_its_runs_had_needs_a_job_id)
{
    begin_with_one_run();
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8 --mem=9G\n", ""), "-c8 --mem=9G\n");
    assert_contains(query(EVER "--flags a.sh"), "it now has --mem=9G, which is more");
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8 --mem=9G\n", " 1"), "-c2 --mem=9G\n");
}

TEST(what_a_run_had_from_the_command_line_goes_into_the_script)
{
    Run *run = WASTEFUL(.busy = "2", .memory = "2800");

    begin_store();
    run->reports[0]->environment_record->typed_options =
        arena_strdup(&scratch, "time=1-0 +cpus-per-task=8 +mem=4096");
    store_of_script(run, 1);
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8 --mem=100M\n", ""), "-c2 --mem=4G\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH --mem-per-cpu=9 -c8\n", ""), "--mem=4G -c2\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8\n", ""), "#SBATCH --mem=4G\n");
    assert_contains(query(EVER "--fix a.sh"), "Leave --cpus-per-task=8 off sbatch's command line");
}

TEST(an_edited_script_gets_a_warning_and_no_flags)
{
    begin_with_one_run();
    write_script("a.sh", "#!/bin/sh\n#SBATCH -c8\n", T0 + 86400);
    assert_contains(query(EVER "--fix a.sh"), "Warning: it was edited after its last run");
    assert_null(strstr(query(EVER "--flags a.sh"), "--cpus-per-task"));
    assert_contains(query("--flags a.sh 1"), "\n--cpus-per-task=2 ");
}

TEST(lines_that_sbatch_reads_otherwise_stop_it)
{
    static const char *const scripts[] = {"#!/bin/sh\nset -e\n#SBATCH -c8\n",
                                          "#!/bin/sh\n#PBS -l nodes=1:ppn=8\n"};

    begin_with_one_run();
    for (size_t i = 0; i < LENGTH(scripts); i++)
        assert_string_equal(fixed(scripts[i], ""), scripts[i]);
    assert_contains(query(EVER "--flags a.sh"), "\n--cpus-per-task=2 ");
    assert_contains(fixed("#!/bin/sh\ncat <<E\n#SBATCH -c8\n#PBS -l a\nE\n", ""),
                    "--cpus-per-task=2");
}

TEST(only_a_run_of_no_known_script_goes_by_its_name)
{
    begin_with_one_run();
    write_script("b.sh", "#!/bin/sh\n#SBATCH -J align -c8\n", 1);
    write_script("c.sh", "#!/bin/sh\n#SBATCH -c8\n", 1);

    assert_contains(query(EVER "--fix b.sh"), "no run of b.sh has ended since");
    assert_contains(query("--fix b.sh 1"), "Warning: that job ran another file");
    store_run(owned(WASTEFUL(.busy = "2"), "ann", 7, "align"), 2, 8000);
    assert_contains(query(EVER "--fix b.sh"), "Going by job 2, named align.\n");
    assert_contains(query(EVER "--fix c.sh"), "no run of c.sh has ended since");
    assert_contains(query(EVER "--fix c.sh"), "#!/bin/sh\n#SBATCH -c8\nstatus 1");
}

TEST(an_option_that_must_go_becomes_a_comment_and_is_no_flag)
{
    begin_store();
    store_of_script(SCENE("--exclusive --mem=1000", .cpus = 64, .busy = "2"), 1);

    assert_contains(fixed("#!/bin/sh\n#SBATCH --exclusive # all\n", ""),
                    "\n##SBATCH --exclusive # all\n#SBATCH --cpus-per-task=2\n");
    assert_string_equal(
        query("--flags 1"),
        "Going by job 1.\nNo flags: --exclusive must be taken out, which only --fix can do.\n");
}

TEST(with_nothing_safe_it_says_why_and_the_script_stays)
{
    static const char script[] = "#!/bin/sh\n#SBATCH -c8 --mem=4G\n";

    begin_store();
    store_of_script(WASTEFUL(.state = "FAILED", .busy = "1"), 1);
    store_of_script(WASTEFUL(.seconds = 5, .busy = "1"), 2);
    store_of_script(SCENE(.peers = 1), 3);

    assert_string_equal(fixed(script, " 1"), script);
    assert_contains(query("--flags 1"), "Nothing to change: it did not succeed (signal 15");
    assert_contains(query("--flags 2"), "Nothing to change: it was too short to judge.\n");
    assert_string_equal(query("--flags 3"),
                        "Going by job 3.\nNothing to change: its request fits what it used.\n");
    assert_contains(fixed("#!/bin/sh\n#SBATCH -c8\n#SBATCH hetjob\n", ""), "#SBATCH -c8\n");
}

TEST(what_is_no_script_is_refused)
{
    begin_with_one_run();
    write_file("empty", "");
    write_file("data", "1,2\n");
    assert_contains(query("--fix absent"), "'absent' cannot be read: No such file or directory\n");
    assert_contains(query("--fix ."), "cannot be read: Is a directory\n");
    assert_contains(query("--fix empty"), "'empty' is empty");
    assert_contains(query("--fix data"), "does not start with #!");
    assert_contains(query("--flags"), "--flags takes a job id or a script");
}

TEST(paths_are_compared_without_dots)
{
    static const char *const cases[][2] = {{"/a/./b//c.sh", "/a/b/c.sh"},
                                           {"/a/b/../../../c/", "/c"},
                                           {"/a/..", "/"},
                                           {"/..a/.b", "/..a/.b"}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *path = arena_strdup(&scratch, cases[i][0]);
        path_tidy(path);
        assert_string_equal(path, cases[i][1]);
    }
}

RUN_TESTS(CASE(only_the_values_change_and_they_keep_their_spelling),
          CASE(it_says_what_changed_and_which_commands_repeat_a_number),
          CASE(one_small_input_does_not_size_them_all),
          CASE(a_script_that_asks_for_more_than_its_runs_had_needs_a_job_id),
          CASE(runs_with_different_requests_lower_what_one_of_them_had),
          CASE(a_run_through_a_link_counts),
          CASE(what_the_script_has_raised_since_is_never_lowered),
          CASE(what_a_run_had_from_the_command_line_goes_into_the_script),
          CASE(an_edited_script_gets_a_warning_and_no_flags),
          CASE(lines_that_sbatch_reads_otherwise_stop_it),
          CASE(only_a_run_of_no_known_script_goes_by_its_name),
          CASE(an_option_that_must_go_becomes_a_comment_and_is_no_flag),
          CASE(with_nothing_safe_it_says_why_and_the_script_stays),
          CASE(what_is_no_script_is_refused), CASE(paths_are_compared_without_dots))
