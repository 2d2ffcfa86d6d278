// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugins/spank/agent/summary_place.h"
#include "plugins/spank/sources/kernel_file.h"
#include "plugins/spank/summary/append.h"

TEST(auto_picks_the_log_and_never_the_data)
{
    static const struct {
        const char *out, *err;
        int stream;
    } cases[] = {
        {"slurm-1.out", "slurm-1.out", 1},
        {"notes.txt", "notes.txt", 1},
        {"a.json/run", "a.json/run", 1},
        {"r.JSON", "r.JSON", -1},
        {"x.vcf.gz", "x.vcf.gz", -1},
        {"job.out", "job.err", 1},
        {"job.o123", "job.e123", 1},
        {"counts.txt", "err", 2},
        {"model.obj", "err", 2},
        {"a.csv", "b.csv", -1},
        {"/dev/null", "job.err", 2},
        {"call-a/execution/stdout", "call-a/execution/stderr", -1},
        {"_scheduler-stdout.txt", "_scheduler-stderr.txt", 1},
        {"out.txt", "err.txt", 2},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(summary_stream_for(SUMMARY_AUTO, cases[i].out, cases[i].err,
                                            strcmp(cases[i].out, cases[i].err) == 0),
                         cases[i].stream);
    assert_int_equal(summary_stream_for(SUMMARY_STDOUT, "r.json", "r.json", true), 1);
    assert_int_equal(summary_stream_for(SUMMARY_OFF, "a.out", "a.out", true), -1);
}

static int append_to(const char *path, struct failure *failure)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC),
        status = append_text(fd, "block\n", failure);

    close(fd);
    return status;
}

TEST(the_block_starts_on_a_line_of_its_own)
{
    static const char *const cases[][2] = {
        {"", "block\n"}, {"a\n", "a\nblock\n"}, {"a", "a\nblock\n"}};
    struct failure failure;
    char text[64];

    for (size_t i = 0; i < LENGTH(cases); i++) {
        write_file("out", cases[i][0]);
        assert_int_equal(append_to("out", &failure), 0);
        kernel_file_read(AT_FDCWD, "out", text, sizeof text);
        assert_string_equal(text, cases[i][1]);
    }
}

TEST(devices_and_kernel_files_are_not_written)
{
    static const char *const paths[] = {"/dev/null", "/proc/self/comm"};
    struct failure failure;

    for (size_t i = 0; i < LENGTH(paths); i++) {
        assert_int_equal(append_to(paths[i], &failure), -1);
        assert_contains(failure.text, "not a plain file");
    }
}

TEST(no_part_of_a_block_stays_that_does_not_fit)
{
    struct rlimit before;
    struct failure failure;
    char text[64];

    write_file("out", "a\n");
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, before.rlim_max});
    int status = append_to("out", &failure);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(status, -1);
    kernel_file_read(AT_FDCWD, "out", text, sizeof text);
    assert_string_equal(text, "a\n");
}

RUN_TESTS(CASE(no_part_of_a_block_stays_that_does_not_fit),
          CASE(auto_picks_the_log_and_never_the_data), CASE(the_block_starts_on_a_line_of_its_own),
          CASE(devices_and_kernel_files_are_not_written))
