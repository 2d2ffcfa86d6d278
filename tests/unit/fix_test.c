// SPDX-License-Identifier: GPL-2.0-or-later
// --fix and --flags.
#include "tests/unit/reader.h"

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

// The script comes last, as standard output is buffered.
static const char *fixed(const char *script, const char *words)
{
    write_file("a.sh", script);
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
        {"#SBATCH --mem-per-cpu=512 -c8 -t120", "#SBATCH --mem=250M -c2 -t120"},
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
    write_file("a.sh", "#!/bin/sh\n#SBATCH -c 8 --mem=4G\nbwa mem -t 8 a\nmake -j8\njava -Xmx3g A\n"
                       "cat hg38 v1.8 8.txt utf-8 $8 8>&1 # 8\nsort -S 100M\n");
    const char *said = query(EVER "--fix a.sh");

    assert_contains(said,
                    "Going by job 1.\n    -c 8       ->  -c 2\n    --mem=4G   ->  --mem=250M\n");
    assert_contains(said, "That saves 6.0 core-hours and 3.8 GiB-hours on each run.");
    assert_contains(said, "line 3 has a number that may go with -c 8.");
    assert_contains(said, "line 4 has a number that may go with -c 8.");
    assert_contains(said, "line 5 has a number that may go with --mem=4G.");
    assert_int_equal(count_of(said, "Warning"), 3);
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

TEST(a_copy_goes_by_its_job_name_and_says_so)
{
    begin_with_one_run();
    write_file("b.sh", "#!/bin/sh\n#SBATCH -J align -c8\n");
    write_file("c.sh", "#!/bin/sh\n#SBATCH -c8\n");

    assert_contains(query(EVER "--fix b.sh"),
                    "Going by job 1, named align.\nWarning: that job ran another file");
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
          CASE(a_copy_goes_by_its_job_name_and_says_so),
          CASE(an_option_that_must_go_becomes_a_comment_and_is_no_flag),
          CASE(with_nothing_safe_it_says_why_and_the_script_stays),
          CASE(what_is_no_script_is_refused), CASE(paths_are_compared_without_dots))
