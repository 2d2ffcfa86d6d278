// SPDX-License-Identifier: GPL-2.0-or-later
// Job ids, dates and times as people type them.
#include "tests/unit/support.h"

#include <stdlib.h>

#include "common/util/parse.h"
#include "query/base/dates.h"
#include "query/cli/job_ids.h"

static const char *ids_in(const char *word)
{
    struct buffer jobs = {0};
    const char *text = job_ids_parse(&scratch, word, &jobs) ? "wrong" : "";
    const struct wanted_job *list = (const struct wanted_job *)jobs.bytes;

    for (size_t i = 0; *text != 'w' && i < jobs.size / sizeof *list; i++) {
        const JobId *id = &list[i].id;
        text = arena_printf(
            &scratch, "%s%u%s%s%s;", text, id->id,
            id->has_first_task ? format_text(" tasks %u-%u", id->first_task, id->last_task).chars
                               : "",
            id->has_het_job_offset ? format_text(" part %u", id->het_job_offset).chars : "",
            list[i].step ? format_text(" step %s", list[i].step).chars : "");
    }
    buffer_free(&jobs);
    return text;
}

TEST(job_ids_as_people_paste_them)
{
    static const char *const cases[][2] = {
        {"123", "123;"},
        {"1,2 3\r\n", "1;2;3;"},
        {"123_4", "123 tasks 4-4;"},
        {"123_*", "123;"},
        {"123_[1-3,7%2],9", "123 tasks 1-3;123 tasks 7-7;9;"},
        {"123+1", "123 part 1;"},
        {"123.batch", "123 step batch;"},
        {"123_4.0", "123 tasks 4-4 step 0;"},
        {"123;cluster", "123;"},
        {"slurm-123.out", "123;"},
        {"logs/run2/slurm-123_4.out", "123 tasks 4-4;"},
        {"sample1_123.err", "123;"},
        {"123.out", "123;"},
        {"sample_1_7012.out", "7012;"},
        {"align_7012_1.out", "7012 tasks 1-1;"},
        {"slurm-5_100.out", "5 tasks 100-100;"},
        {"slurm-9_4294967294.out", "9;"},
        {"9_[1-5:3]", "9 tasks 1-1;9 tasks 4-4;"},
        {"align.o123", "123;"},
        {"12x", "wrong"},
        {"", "wrong"},
        {"123_", "wrong"},
        {"123_[1", "wrong"},
        {"123.", "wrong"},
        {"job.out", "wrong"},
        {"run2.out", "wrong"},
        {"99999999999", "wrong"},
        {"-1", "wrong"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(ids_in(cases[i][0]), cases[i][1]);
}

TEST(dates_as_sacct_takes_them)
{
    static const char *const cases[][2] = {
        {"2026-03-01", "2026-03-01 00:00:00"},
        {"2026-03-01T14:30", "2026-03-01 14:30:00"},
        {"2026-07-01T14:30:05", "2026-07-01 14:30:05"},
        {"2026-03-01 14:30", "2026-03-01 14:30:00"},
        {"01/02", "2027-01-02 00:00:00"},
        {"12/24", "2026-12-24 00:00:00"},
        {"03/01/26-14:30", "2026-03-01 14:30:00"},
        {"03/01/2026", "2026-03-01 00:00:00"},
        {"03.01.26", "2026-03-01 00:00:00"},
        {"0102", "2027-01-02 00:00:00"},
        {"030126", "2026-03-01 00:00:00"},
        {"07:15", "2027-01-14 07:15:00"},
        {"2:30 PM", "2027-01-14 14:30:00"},
        {"12:05am", "2027-01-14 00:05:00"},
        {"midnight", "2027-01-14 00:00:00"},
        {"teatime", "2027-01-14 16:00:00"},
        {"yesterday", "2027-01-13 00:00:00"},
        {"now", "2027-01-14 19:00:00"},
        {"now-2days", "2027-01-12 19:00:00"},
        {"NOW+90", "2027-01-14 19:01:30"},
        {"2026-02-30", "wrong"},
        {"13/01", "wrong"},
        {"123", "wrong"},
        {"now-", "wrong"},
        {"", "wrong"},
        {"26-03-01", "wrong"},
        {"25:00", "wrong"},
        {"2026-03-01T", "wrong"},
        {"last week", "wrong"},
    };
    time_t time;

    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    tzset();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct text read = parse_date(cases[i][0], T0, &time) < 0
                                     ? format_text("wrong")
                                     : format_local_time((double)time);
        assert_string_equal(read.chars, cases[i][1]);
    }
}

TEST(times_as_sbatch_takes_them)
{
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {{"90", 5400},     {"1:30", 90},       {"1:30:00", 5400}, {"2-12", 216000},
                 {"1-0:1", 86460}, {"1-0:0:1", 86401}, {"UNLIMITED", -1}, {"1:2:3:4", -1},
                 {"1:", -1},       {"-1", -1}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        int64_t seconds;
        assert_int_equal(parse_slurm_time(cases[i].text, &seconds) < 0 ? -1 : seconds,
                         cases[i].seconds);
    }
}

RUN_TESTS(CASE(job_ids_as_people_paste_them), CASE(dates_as_sacct_takes_them),
          CASE(times_as_sbatch_takes_them))
