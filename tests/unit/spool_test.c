// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "common/util/clock.h"
#include "common/wire/spool_reader.h"

struct taker {
    bool refuses;
    size_t records, reports, reports_cut, batches;
    int64_t clock_step_ms;
};

static int take(void *context, const struct buffer *requests, struct failure *why)
{
    struct taker *taker = context;
    const Request *request =
        arena_unpack(&scratch, &request__descriptor, requests->bytes, requests->size);

    if (taker->refuses)
        return FAIL(why, "refused");
    taker->records += request->n_records;
    taker->reports += request->n_reports;
    for (size_t i = 0; i < request->n_reports; i++) {
        taker->reports_cut += request->reports[i]->series_cut && !request->reports[i]->series;
        taker->clock_step_ms = request->reports[i]->clock_step_ms;
    }
    taker->batches++;
    return 0;
}

static struct failure failure;

static struct spool two_folders(void)
{
    return (struct spool){{"disk", "memory"}, .owner = geteuid()};
}

static int put(const struct spool *spool, const Run *facts)
{
    Request request = REQUEST__INIT;

    request.records = facts->records;
    request.n_records = facts->n_records;
    request.reports = facts->reports;
    request.n_reports = facts->n_reports;
    return spool_put(spool, &request, &failure);
}

static void put_records(size_t count)
{
    struct spool spool = two_folders();

    spool.is_hurried = true;
    while (count-- > 0)
        assert_int_equal(put(&spool, RUN_OF(make_record("n1", 1, 1, 0, 1))), 0);
}

static int drain(struct taker *taker)
{
    const struct spool spool = two_folders();
    return spool_drain(&spool, take, taker, INT64_MAX, &failure);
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

    put_records(300);
    assert_int_equal(drain(&taker), -1);
    assert_int_equal(count_files("disk/*"), 300);

    taker.refuses = false;
    assert_int_equal(drain(&taker), 0);
    assert_int_equal(taker.records, 300);
    assert_int_equal(taker.batches, 2);
    assert_int_equal(count_files("disk/*"), 0);
}

TEST(a_torn_file_is_set_aside_and_blocks_nothing)
{
    struct taker taker = {0};

    put_records(2);
    write_file("disk/0000000000000001.request", "\x0a\x7f torn");
    write_file("disk/0000000000000002.request", "");
    assert_int_equal(drain(&taker), 1);
    assert_int_equal(taker.records, 2);
    assert_int_equal(count_files("disk/*.bad"), 2);
}

TEST(a_draft_is_removed_only_once_it_is_old)
{
    write_file("disk/0000000000000001.draft", "being written");
    write_file("disk/0000000000000002.draft", "left");
    assert_int_equal(utime("disk/0000000000000002.draft", &(struct utimbuf){1, 1}), 0);
    assert_int_equal(drain(&(struct taker){0}), 0);
    assert_int_equal(count_files("disk/*1.draft"), 1);
    assert_int_equal(count_files("disk/*"), 1);
}

static Report *report_with_series(void)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    const struct values busy = cpu_values(1);

    ledger_count(ledger, &busy, at_ms(0), at_ms(1));
    return ledger_report(&scratch, ledger, at_ms(0), 0);
}

TEST(memory_stands_in_for_the_disk_and_gives_up_series_first)
{
    const struct spool spool = two_folders();
    struct taker taker = {0};

    write_file("disk", "a file in the folder's place");
    for (int i = 0; i < 150; i++)
        assert_int_equal(put(&spool, RUN_OF(report_with_series())), 1);
    assert_contains(failure.text, "the spool disk: Not a directory; memory stands in");
    assert_int_equal(drain(&taker), 0);
    assert_int_equal(taker.reports, 150);
    assert_between(taker.reports_cut, 20, 30);
}

TEST(a_folder_in_memory_that_others_could_have_made_is_not_used)
{
    const struct spool spool = two_folders();

    write_file("disk", "");
    assert_int_equal(mkdir("memory", 0755), 0);
    assert_int_equal(put(&spool, RUN_OF(report_with_series())), -1);
    assert_contains(failure.text, "the spool memory: Operation not permitted");
}

static void write_request(const char *path, const Request *request)
{
    struct buffer encoded = {0};

    write_file(path, "");
    FILE *file = fopen(path, "we");
    assert_int_equal(buffer_append_message(&encoded, &request->base), 0);
    assert_int_equal(fwrite(encoded.bytes, encoded.size, 1, file), 1);
    fclose(file);
    buffer_free(&encoded);
}

TEST(a_clock_that_was_set_meanwhile_is_allowed_for_within_one_boot)
{
    Report *closing = make_closing("n1", 0);
    Request request = REQUEST__INIT;

    request.reports = &closing;
    request.n_reports = 1;
    SET_FIELD(&request, boot_time_ms, boot_time_ms() + MINUTE_MS);
    for (uint64_t reboots = 0; reboots < 2; reboots++) {
        struct taker taker = {0};
        SET_FIELD(&request, boot_id, boot_id() + reboots);
        write_request("disk/0000000000000001.request", &request);
        assert_int_equal(drain(&taker), 0);
        assert_int_equal(taker.reports, 1);
        assert_near((double)taker.clock_step_ms, reboots ? 0 : -60000, 100);
    }
}

RUN_TESTS(CASE(files_go_in_batches_and_only_once_taken),
          CASE(a_torn_file_is_set_aside_and_blocks_nothing),
          CASE(a_draft_is_removed_only_once_it_is_old),
          CASE(memory_stands_in_for_the_disk_and_gives_up_series_first),
          CASE(a_folder_in_memory_that_others_could_have_made_is_not_used),
          CASE(a_clock_that_was_set_meanwhile_is_allowed_for_within_one_boot))
