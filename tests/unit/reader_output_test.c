// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's outputs: pages, and a pipe that is not read.
#include "tests/unit/reader.h"

#include <sys/wait.h>
#include <unistd.h>

#include "common/analysis/text/text.h"
#include "query/output/backlog.h"

TEST(a_page_has_markup_only_of_its_own)
{
    begin_store();
    store_run(owned(SCENE("-c1", .cpus = 1), "<u>", 7, "</title><i a='b'>&\""), 1, 0);
    const char *words[] = {"--html 1", "--html --list 1", "--html --rollup 1",
                           "--html --compare 1 1", ("--html --totals user " EVER "1")};
    for (size_t i = 0; i < LENGTH(words); i++) {
        const char *page = query(words[i]);
        assert_contains(page, "</html>\n");
        assert_int_equal(count_of(page, "<u>") + count_of(page, "<i a"), 0);
    }
    assert_contains(query("--html 1"), "(&#60;/title&#62;&#60;i a=&#39;b&#39;&#62;&#38;&#34;)");
    assert_int_equal(count_of(query("--html 2"), "<"), 0);
    assert_contains(query("--html --json 1"), "status 2");
}

TEST(a_reader_that_pauses_holds_nothing_up_and_misses_nothing)
{
    int output[2] = {0}, written[2] = {0}, status;
    size_t total = 0;
    char bytes[4 * KIB];

    assert_true(pipe(output) == 0 && pipe(written) == 0 && fflush(stdout) == 0);
    if (fork() == 0) {
        dup2(output[1], STDOUT_FILENO);
        backlog_begin();
        alarm(60);
        for (size_t i = 0; i < MIB; i++)
            putchar('a' + (int)(i % 7));
        _exit(fflush(stdout) != 0 || write(written[1], "", 1) != 1 || backlog_finish() < 0);
    }
    close(output[1]);
    close(written[1]);
    assert_int_equal(read(written[0], bytes, 1), 1);
    for (ssize_t size; (size = read(output[0], bytes, sizeof bytes)) > 0; total += (size_t)size)
        assert_int_equal(bytes[0], 'a' + total % 7);
    assert_int_equal(total, MIB);
    assert_true(wait(&status) > 0 && status == 0);
}

TEST(a_page_marks_notes_and_options_and_does_not_fold_them)
{
    begin_store();
    store_run(SCENE("-c16 --mem=1000", .cpus = 16, .busy = "1"), 1, 0);
    const char *page = query("--html 1"), *note = strstr(page, "<p class=note>");
    assert_non_null(note);
    assert_true(strcspn(note, "\n") > strlen("<p class=note></p>") + TEXT_COLUMNS);
    assert_contains(page, "<pre>--cpus-per-task=16  -&#62;  --cpus-per-task=1</pre>");
    assert_int_equal(count_of(page, "<details"), count_of(page, "</details>"));
}

RUN_TESTS(CASE(a_page_has_markup_only_of_its_own),
          CASE(a_reader_that_pauses_holds_nothing_up_and_misses_nothing),
          CASE(a_page_marks_notes_and_options_and_does_not_fold_them))
