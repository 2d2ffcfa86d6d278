// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "plugins/spank/ledger/file.h"

static struct ledger_key key_for(uint32_t step_id)
{
    return (struct ledger_key){
        "run", "n1", JOB_ID, OWNER, step_id, .shape = {16, 0, 1}, .interval_ms = SECOND_MS};
}

static int count_rescue(void *count, const struct ledger *ledger)
{
    (void)ledger;
    ++*(int *)count;
    return 0;
}

static struct ledger_file join(struct ledger_key key, int *rescues)
{
    struct ledger_file file;
    struct failure failure;

    assert_int_equal(ledger_file_join(&file, &key, count_rescue, rescues, &failure), 0);
    ledger_begin_step(file.ledger, &(struct ledger_step){.id = key.step_id}, SECOND_MS);
    return file;
}

// Whether the second step gets the ledger of the first, which has left unless `overlap`.
static bool shares(struct ledger_key first_key, struct ledger_key second_key, bool overlap)
{
    int rescues = 0;
    struct ledger_file first = join(first_key, &rescues);
    uint64_t first_id = first.ledger->id;

    if (!overlap)
        ledger_file_close(&first);
    struct ledger_file second = join(second_key, &rescues);
    bool same = second.ledger->id == first_id;
    assert_int_equal(rescues, !same);
    ledger_file_close(&first);
    ledger_file_close(&second);
    ledger_file_remove(&second_key);
    return same;
}

TEST(steps_of_one_run_share_a_ledger)
{
    assert_true(shares(key_for(STEP_EXTERN), key_for(STEP_BATCH), true));
    assert_true(shares(key_for(STEP_BATCH), key_for(0), true));
    assert_true(shares(key_for(0), key_for(1), false));
}

TEST(a_ledger_that_no_epilog_took_is_rescued_not_reused)
{
    struct ledger_key next_attempt = key_for(0), other_user = key_for(0);

    next_attempt.run_hint = 1;
    other_user.uid++;
    assert_false(shares(key_for(STEP_BATCH), key_for(STEP_BATCH), false));
    assert_false(shares(key_for(STEP_BATCH), key_for(0), false));
    assert_false(shares(key_for(0), key_for(STEP_EXTERN), false));
    assert_false(shares(key_for(0), next_attempt, false));
    assert_false(shares(key_for(0), other_user, true));
}

static char *path_of_job(int job_id)
{
    char *path = arena_array(&scratch, 64, 1);
    snprintf(path, 64, "run/n1.%d.%d.ledger", job_id, LEDGER_LAYOUT);
    return path;
}

TEST(a_half_made_file_is_replaced)
{
    int rescues = 0;

    write_file(path_of_job(JOB_ID), "half");
    struct ledger_file file = join(key_for(0), &rescues);
    assert_true(ledger_is_valid(file.ledger, file.size));
    assert_int_equal(rescues, 0);
    ledger_file_close(&file);
}

TEST(old_ledgers_are_swept_unless_a_step_holds_them)
{
    const struct timespec long_ago[2] = {{1, 0}, {1, 0}};
    struct ledger_file files[3];
    int rescues = 0;

    for (int job = 0; job < 3; job++) {
        struct ledger_key key = key_for(0);
        key.job_id = (uint32_t)job;
        files[job] = join(key, &rescues);
        futimens(files[job].fd, long_ago);
        if (job == 1)
            ledger_file_close(&files[job]);
    }
    assert_int_equal(rescues, 1);
    assert_int_equal(stat(path_of_job(0), &(struct stat){0}), 0);
    assert_int_equal(stat(path_of_job(1), &(struct stat){0}), -1);
    ledger_file_close(&files[0]);
    ledger_file_close(&files[2]);
}

RUN_TESTS(CASE(steps_of_one_run_share_a_ledger),
          CASE(a_ledger_that_no_epilog_took_is_rescued_not_reused),
          CASE(a_half_made_file_is_replaced), CASE(old_ledgers_are_swept_unless_a_step_holds_them))
