// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <glob.h>

#include "common/link/spool.h"

struct taker {
    bool refuses;
    size_t records, batches;
};

static int take(void *context, const struct buffer *requests, struct failure *failure)
{
    struct taker *taker = context;
    const Request *request =
        arena_unpack(&scratch, &request__descriptor, requests->bytes, requests->size);

    if (taker->refuses)
        return FAIL(failure, "refused");
    taker->records += request->n_records;
    taker->batches++;
    return 0;
}

static void put_records(size_t count)
{
    Record *record = make_record("n1", 1, 1, 0, 1);
    Request request = REQUEST__INIT;
    struct failure failure;

    request.records = &record;
    request.n_records = 1;
    while (count-- > 0)
        assert_int_equal(spool_put("spool", &request, SURVIVES_PROCESS, &failure), 0);
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

TEST(files_go_in_batches_and_only_once_taken)
{
    struct taker taker = {.refuses = true};
    struct failure failure;

    put_records(300);
    assert_int_equal(spool_drain("spool", take, &taker, INT64_MAX, &failure), -1);
    assert_int_equal(count_files("spool/*"), 300);

    taker.refuses = false;
    assert_int_equal(spool_drain("spool", take, &taker, INT64_MAX, &failure), 0);
    assert_int_equal(taker.records, 300);
    assert_int_equal(taker.batches, 2);
    assert_int_equal(count_files("spool/*"), 0);
}

TEST(a_torn_file_is_set_aside_and_blocks_nothing)
{
    struct taker taker = {0};
    struct failure failure;

    put_records(2);
    write_file("spool/0000000000000001.request", "\x0a\x7f torn");
    write_file("spool/0000000000000002.request", "");
    assert_int_equal(spool_drain("spool", take, &taker, INT64_MAX, &failure), 0);
    assert_int_equal(taker.records, 2);
    assert_int_equal(count_files("spool/*.bad"), 2);
}

TEST(a_spool_that_cannot_be_made_is_named)
{
    const Request request = REQUEST__INIT;
    struct failure failure;

    assert_int_equal(spool_put("no/such/spool", &request, SURVIVES_PROCESS, &failure), -1);
    assert_contains(failure.text, "no/such/spool: No such file");
}

RUN_TESTS(CASE(files_go_in_batches_and_only_once_taken),
          CASE(a_torn_file_is_set_aside_and_blocks_nothing),
          CASE(a_spool_that_cannot_be_made_is_named))
