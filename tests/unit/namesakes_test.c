// SPDX-License-Identifier: GPL-2.0-or-later
// The other runs of the same owner and name that come with a run.
#include "tests/unit/reader.h"
#include "tests/unit/store_files.h"

#include "common/store/sql.h"
#include "common/util/buffer.h"

static struct failure failure;
static const struct viewer admin = {.sees_all = true};

static int collect(void *pieces, const Reply *piece, struct failure *unused)
{
    (void)unused;
    return buffer_append_message(pieces, &piece->base);
}

// Each as its job id and the first letter of success, failure, memory or time.
static const char *ask(struct store *store, uint32_t id, struct viewer viewer)
{
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query question = QUERY__INIT;
    struct buffer pieces = {0};
    const char *text = "";

    job.id = id;
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    question.filter = &filter;
    if (store_answer(store, &question, viewer, collect, &pieces, &failure) < 0)
        fail_msg("%s", failure.text);
    const Reply *reply = arena_unpack(&scratch, &reply__descriptor, pieces.bytes, pieces.size);
    buffer_free(&pieces);
    assert_int_equal(reply->n_runs, 1);
    for (size_t i = 0; i < reply->runs[0]->n_namesakes; i++) {
        const Namesake *namesake = reply->runs[0]->namesakes[i];
        text = arena_printf(&scratch, "%s%u%c ", text, namesake->job_id, "sfmt"[namesake->outcome]);
    }
    return text;
}

static const char *namesakes_of(uint32_t id, struct viewer viewer)
{
    struct store *store = store_open("db", STORE_READ_COPY, &failure);
    const char *text = ask(store, id, viewer);

    store_close(store);
    return text;
}

static Run *job(const char *name, const char *state, uint64_t memory_mib)
{
    return owned(SCENE(.state = state, .memory_mib = memory_mib, .seconds = 48), "ann", 7, name);
}

static void add(Run *run, uint32_t id)
{
    store_run(run, id, 100 * (int64_t)id);
}

static void add_every_ending(void)
{
    Run *killed = job("a", NULL, 300), *failed_step = job("a", NULL, 400);

    set_total(killed->reports[0], METRIC_OOM_KILLS, 1);
    add_ended_step(failed_step->reports[0], 0, 5, 1 << 8);
    begin_store();
    add(job("a", NULL, 900), 1);
    add(job("a", "FAILED", 200), 2);
    add(killed, 3);
    add(failed_step, 4);
    add(job("a", "CANCELLED", 500), 5);
    add(job("a", "NODE_FAIL", 600), 6);
    add(job("a", NULL, 900), 7);
    add(job("a", "TIMEOUT", 700), 8);
    add(job("a", "FAILED", 200), 9);
    add(job("b", "FAILED", 800), 10);
    add(owned(job("a", "FAILED", 800), "bob", 8, "a"), 11);
}

TEST(they_are_the_distinct_failures_and_the_success_before)
{
    add_every_ending();
    assert_string_equal(namesakes_of(1, admin), "9f 8t 4f 3m ");
    assert_string_equal(namesakes_of(7, admin), "9f 8t 4f 3m 1s ");
    assert_string_equal(namesakes_of(9, admin), "8t 4f 3m 2f 7s ");
    assert_string_equal(namesakes_of(11, admin), "");
}

TEST(a_store_from_before_the_table_has_them_as_a_copy_and_once_rebuilt)
{
    struct upgrade upgrade;

    add_every_ending();
    select_text("DROP TABLE outcomes; DELETE FROM upgrades WHERE name != 'records.derivation'");
    assert_string_equal(namesakes_of(9, admin), "8t 4f 3m 2f 7s ");

    struct store *store = store_open("db", STORE_WRITE, &failure);
    assert_int_equal(store_upgrade(store, at_ms(1e6), MINUTE_MS, &upgrade, &failure),
                     UPGRADE_ENDED);
    assert_string_equal(ask(store, 9, admin), "8t 4f 3m 2f 7s ");
    assert_int_equal(store_tidy(store, at_ms(1000), 0, 600 * SECOND_MS, &failure), 0);
    assert_string_equal(ask(store, 9, admin), "8t 4f 7s ");
    assert_string_equal(select_text("SELECT min(run) FROM outcomes"), "4;");
    store_close(store);
}

static int steps_to_ask(uint32_t id, const char *expected)
{
    struct store *store = store_open("db", STORE_READ_COPY, &failure);
    int steps = 0;

    assert_string_equal(ask(store, id, admin), expected);
    for (size_t i = 0; store->prepared[i].statement; i++)
        steps += sqlite3_stmt_status(store->prepared[i].statement, SQLITE_STMTSTATUS_VM_STEP, 0);
    store_close(store);
    return steps;
}

TEST(later_runs_neither_hide_a_failure_nor_cost_more)
{
    begin_store();
    add(job("a", "TIMEOUT", 100), 1);
    for (uint32_t id = 2; id <= 6; id++)
        add(job("a", id % 2 ? "FAILED" : NULL, 200), id);
    int steps = steps_to_ask(6, "5f 1t 4s ");
    for (uint32_t id = 7; id <= 200; id++)
        add(job("a", id % 2 ? "FAILED" : NULL, 200), id);
    assert_between(steps_to_ask(200, "199f 1t 198s "), 1, steps + 20);

    for (uint32_t id = 201; id <= 220; id++)
        add(job("a", "FAILED", 100 + id), id);
    assert_int_equal(count_of(namesakes_of(200, admin), "f"), 16);
}

TEST(workflows_go_by_rule_and_vague_names_by_folder)
{
    static const char *const jobs[][4] = {
        {"snakejob.align.1.sh", "/a", NULL, "3f 2f "},
        {"snakejob.align.22.sh", "/b", NULL, "3f 1f "},
        {"6f1c", "/c", "rule_align_wildcards_x", "2f 1f "},
        {"snakejob.sort.1.sh", "/a", NULL, ""},
        {"nf-MAP_(1)", "/a", NULL, "6f "},
        {"nf-MAP_(2)", "/b", NULL, "5f "},
        {"wrap", "/a", NULL, "9f "},
        {"wrap", "/b", NULL, ""},
        {"wrap", "/a", NULL, "7f "},
    };

    begin_store();
    for (uint32_t i = 0; i < LENGTH(jobs); i++) {
        Run *run = job(jobs[i][0], "FAILED", 100 + i);
        run->records[0]->work_dir = (char *)jobs[i][1];
        run->records[0]->comment = (char *)jobs[i][2];
        add(run, i + 1);
    }
    for (uint32_t i = 0; i < LENGTH(jobs); i++)
        assert_string_equal(namesakes_of(i + 1, admin), jobs[i][3]);
    assert_contains(query(EVER "--rollup"), "Snakemake rule align of ann, 3 jobs");
}

TEST(a_viewer_of_one_account_learns_nothing_of_another)
{
    char physics[] = "physics", secret[] = "secret", *accounts[] = {physics};

    begin_store();
    for (uint32_t id = 1; id <= 5; id++) {
        Run *run = job("a", id <= 2 ? "FAILED" : NULL, 200);
        run->records[0]->account = id % 2 ? physics : secret;
        add(run, id);
    }
    assert_string_equal(namesakes_of(5, (struct viewer){.uid = 7}), "2f 4s ");
    assert_string_equal(
        namesakes_of(5, (struct viewer){.uid = 9, .accounts = accounts, .account_count = 1}),
        "1f 3s ");
}

RUN_TESTS(CASE(they_are_the_distinct_failures_and_the_success_before),
          CASE(a_store_from_before_the_table_has_them_as_a_copy_and_once_rebuilt),
          CASE(later_runs_neither_hide_a_failure_nor_cost_more),
          CASE(workflows_go_by_rule_and_vague_names_by_folder),
          CASE(a_viewer_of_one_account_learns_nothing_of_another))
