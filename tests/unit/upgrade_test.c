// SPDX-License-Identifier: GPL-2.0-or-later
// What the writer does with a store that another release has written.
#include "tests/unit/old_store.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/store/migrations.h"
#include "common/store/open.h"
#include "common/store/rebuild.h"

#define DISK_MIB 1000 // of which 50 are the reserve

static struct failure failure;
static struct upgrade upgrade;
static unsigned free_mib = DISK_MIB;

// Takes the place of the C library's.
int statfs(const char *file, struct statfs *buf)
{
    (void)file;
    *buf = (struct statfs){.f_bsize = MIB, .f_blocks = DISK_MIB, .f_bavail = free_mib};
    return 0;
}

static enum upgrade_status take_turn(struct store *store)
{
    return store_upgrade(store, LATER_MS, 0, &upgrade, &failure);
}

static void upgrade_whole(void)
{
    struct store *store = open_for_upgrade();

    finish_upgrade(store, MINUTE_MS);
    store_close(store);
}

static void add_job(struct store *store, uint32_t id)
{
    Record *record = make_record("n1", 1, 100, 0, 10);

    record->job_id = id;
    assert_int_equal(
        store_add(store, &(struct delivery){request_of(RUN_OF(record)), 0}, 1, LATER_MS, &failure),
        0);
}

// The columns of every table and view, and the names of all else.
static const char *shape_of_db(void)
{
    return select_text("SELECT m.name, c.name, c.type, c.pk FROM sqlite_master AS m"
                       " LEFT JOIN pragma_table_info(m.name) AS c ORDER BY 1, 2");
}

TEST(the_released_store_gets_the_shape_of_a_new_one_and_keeps_its_runs)
{
    static const char kept[] =
        "SELECT run, job_id, state FROM jobs; SELECT run, node, time,"
        " cpu_cores FROM samples ORDER BY 1, 2, 3; SELECT count(*) FROM steps";

    store_close(open_for_upgrade());
    const char *shape = shape_of_db();
    copy_file(SAMPLES "2/jobeff.db", "db");
    const char *before = select_text(kept);

    upgrade_whole();
    assert_string_equal(shape_of_db(), shape);
    assert_string_equal(select_text(kept), before);
    assert_string_equal(select_text("SELECT sum(next_run + skipped) FROM upgrades"), "0;");
}

TEST(opening_adds_columns_and_tables_with_their_comments)
{
    make_old_store();
    store_close(open_for_upgrade());
    assert_string_equal(select_text("SELECT count(*) > 0, count(oom_kills) FROM steps;"
                                    "SELECT count(*) FROM gpu_samples; PRAGMA user_version;"
                                    "UPDATE samples_data SET cpu_user_cores = 2500;"
                                    "SELECT DISTINCT cpu_user_cores FROM samples"),
                        "1,0;0;2;0.25;");
    const char *schema = select_text("SELECT sql FROM sqlite_master");
    for (char *lines = (char *)select_text(
                  "ATTACH 'expected' AS new; SELECT sql || char(10) FROM new.sqlite_master"),
              *line;
         (line = strsep(&lines, "\n"));)
        if (strncmp(line, "  ", 2) == 0 && strstr(line, " -- "))
            assert_contains(schema, arena_printf(&scratch, "\n%s\n", line));
}

TEST(the_rebuild_goes_newest_first_between_deliveries_and_gives_this_releases_rows)
{
    struct health health;

    make_old_store();
    struct store *store = open_for_upgrade(),
                 *expected = store_open("expected", STORE_WRITE, &failure);
    int64_t runs = sql_number(store, "SELECT count(*) FROM jobs");
    uint32_t turns = 0;
    double done = 0;

    for (; take_turn(store) == UPGRADE_GOES_ON; turns++) {
        assert_int_equal(
            sql_number(store,
                       "SELECT (SELECT ifnull(max(run), 0) FROM jobs WHERE cpu_seconds > 9e5)"
                       " < (SELECT min(run) FROM jobs WHERE ifnull(cpu_seconds, 0) < 9e5)"),
            1);
        assert_int_equal(store_health(store, &scratch, "", LATER_MS, &health, &failure), 0);
        assert_string_equal(health.upgrade.name, "rebuild");
        assert_true(health.upgrade.share_done >= done && health.upgrade.share_done < 1);
        done = health.upgrade.share_done;
        add_job(store, 100 + turns);
        add_job(expected, 100 + turns);
    }
    assert_true(done > 0.5);
    assert_true(turns > runs); // since runs of several nodes are split
    assert_int_equal(take_turn(store), UPGRADE_NONE);
    store_close(store);
    store_close(expected);
    assert_rows_as_expected();
}

TEST(the_same_release_rebuilds_nothing_and_another_writes_only_what_differs)
{
    make_old_store();
    upgrade_whole();
    struct store *store = open_for_upgrade();
    assert_int_equal(sqlite3_total_changes(store->db), 0);
    assert_int_equal(take_turn(store), UPGRADE_NONE);
    store_close(store);

    select_text(
        "UPDATE upgrades SET derivation = derivation + 1; UPDATE jobs SET cpus = 99 WHERE run = 2");
    store = open_for_upgrade();
    int before = sqlite3_total_changes(store->db), turns = finish_upgrade(store, MINUTE_MS);
    assert_int_equal(sqlite3_total_changes(store->db) - before, 1 + turns);
    store_close(store);
    assert_rows_as_expected();
}

TEST(what_the_first_release_stored_in_between_is_rebuilt)
{
    make_old_store();
    upgrade_whole();
    select_text(
        "UPDATE records SET derivation = NULL WHERE rowid = (SELECT max(rowid) FROM records);"
        "UPDATE jobs SET gpu_count = 77");
    upgrade_whole();
    assert_rows_as_expected();
}

TEST(messages_are_sorted_into_runs_again)
{
    make_old_store();
    // As if the old release had taken a job's last two attempts for one.
    select_text("CREATE TEMP TABLE pair AS SELECT max(run) AS last FROM jobs GROUP BY job_id "
                "HAVING count(*) > 1 LIMIT 1;"
                "UPDATE records SET run = run - 1 WHERE run IN pair; UPDATE reports SET run = run "
                "- 1 WHERE run IN pair;"
                "DELETE FROM nodes WHERE run IN pair; DELETE FROM jobs WHERE run IN pair");
    upgrade_whole();
    struct store *store = open_for_upgrade(),
                 *expected = store_open("expected", STORE_READ, &failure);
    assert_string_equal(store_blocks(store, LATER_MS), store_blocks(expected, LATER_MS));
    store_close(store);
    store_close(expected);
    static const char figures[] =
        "SELECT job_id, attempt, cpu_seconds, (SELECT count(*) FROM samples WHERE run = jobs.run),"
        " (SELECT count(*) FROM steps WHERE run = jobs.run) FROM jobs ORDER BY job_id, start_time";
    const char *rebuilt = select_text(figures);
    copy_file("expected", "db");
    assert_string_equal(rebuilt, select_text(figures));
}

TEST(an_id_with_more_runs_than_are_sorted_again_has_them_all_rebuilt)
{
    enum { RUNS = SORTED_RUNS_MAX + 50 };
    void **messages = arena_array(&scratch, 2 * RUNS + 1, sizeof *messages), **next = messages;
    struct store *store = open_for_upgrade();

    for (int i = 0; i < RUNS; i++) {
        Record *record = make_record("n1", 1, 100, 60 * i, 60 * i + 10);
        record->restart_count = (uint32_t)i;
        *next++ = record;
        *next++ = make_batch_report("n1", 60 * i, 60 * i + 10, 4, 1);
    }
    assert_int_equal(store_add(store, &(struct delivery){request_of(make_run(messages)), 0}, 1,
                               LATER_MS, &failure),
                     0);
    store_close(store);
    static const char rows[] = "SELECT count(*), sum(run * attempt), sum(cpu_seconds) FROM jobs";
    const char *expected = select_text(rows);

    assert_contains(expected, arena_printf(&scratch, "%d,", RUNS));
    select_text("UPDATE jobs SET cpu_seconds = 0; UPDATE upgrades SET derivation = 0");
    upgrade_whole();
    assert_string_equal(select_text(rows), expected);
}

TEST(what_a_site_has_added_survives_with_its_values)
{
    static const char own[] =
        "SELECT run, cost FROM jobs INDEXED BY by_cost WHERE cost > 0; SELECT run, name, "
        "rack FROM nodes WHERE name != 'gone';"
        "SELECT report, item, note FROM steps_data WHERE item < 999; SELECT "
        "count(*) FROM step_names;"
        "SELECT name FROM sqlite_master WHERE type = 'trigger' ORDER BY 1";

    make_old_store();
    select_text(
        "ALTER TABLE jobs ADD cost REAL; ALTER TABLE nodes ADD rack; ALTER TABLE steps_data ADD "
        "note;"
        "ALTER TABLE jobs ADD gpu_count; CREATE INDEX by_cost ON jobs (cost);"
        "UPDATE jobs SET cost = run * 1.5, gpu_count = 'ours'; UPDATE nodes SET rack = name || run;"
        "UPDATE steps_data SET note = report + item; CREATE TABLE audit (run);"
        "CREATE VIEW step_names AS SELECT name FROM steps WHERE item < 999;"
        "CREATE TRIGGER billed AFTER INSERT ON jobs BEGIN INSERT INTO audit VALUES (new.run); END;"
        "CREATE TRIGGER on_view INSTEAD OF DELETE ON steps BEGIN SELECT 1; END;"
        "CREATE TABLE gpu_samples (mine); INSERT INTO gpu_samples VALUES (5)");
    const char *before = select_text(own);

    upgrade_whole();
    assert_rows_as_expected();
    assert_string_equal(select_text(own), before);
    assert_string_equal(
        select_text("SELECT DISTINCT site_gpu_count FROM jobs; SELECT mine FROM site_gpu_samples;"
                    "SELECT count(*) FROM audit"),
        "ours;5;0;");
}

TEST(series_that_keep_series_deleted_stay_deleted)
{
    make_old_store();
    struct store *store = open_for_upgrade();
    assert_int_equal(store_tidy(store, LATER_MS, DAY_MS, 0, &failure), 0);
    finish_upgrade(store, MINUTE_MS);
    store_close(store);
    assert_string_equal(
        select_text("SELECT count(*) FROM samples; SELECT count(*) FROM gpu_samples;"
                    "SELECT count(*) FROM core_samples; SELECT count(*) FROM process_samples;"
                    "SELECT count(*) > 0 FROM gpus"),
        "0;0;0;0;1;");
}

TEST(a_run_that_cannot_be_derived_again_keeps_its_rows)
{
    static const char rows[] = "SELECT run, cpu_seconds FROM jobs WHERE job_id IN (1, 2, 4);"
                               "SELECT count(*) FROM samples; SELECT count(*) FROM rejected";

    make_old_store();
    select_text("UPDATE reports SET message = x'ff' WHERE job_id = 1;"
                "DELETE FROM reports WHERE job_id = 2; DELETE FROM records WHERE job_id = 2;"
                "CREATE TRIGGER frozen BEFORE UPDATE ON nodes WHEN new.run IN (SELECT run FROM jobs"
                " WHERE job_id = 4) BEGIN SELECT raise(ABORT, 'no'); END");
    const char *before = select_text(rows);

    upgrade_whole();
    assert_string_equal(select_text(rows), before);
    assert_string_equal(select_text("SELECT skipped FROM upgrades WHERE name = 'rebuild'"),
                        select_text("SELECT count(*) FROM jobs WHERE job_id IN (1, 4)"));
    assert_string_equal(
        select_text("SELECT DISTINCT job_id FROM jobs WHERE cpu_seconds > 9e5 ORDER BY 1"),
        "1;2;4;");
}

TEST(the_rebuild_waits_for_space_and_for_a_reader_that_holds_a_long_log)
{
    make_old_store();
    struct store *store = open_for_upgrade(), *reader = store_open("db", STORE_READ, &failure);
    int changes = sqlite3_total_changes(store->db);

    free_mib = 40;
    enum upgrade_status status = take_turn(store);
    free_mib = DISK_MIB;
    assert_int_equal(status, UPGRADE_WAITS);
    assert_contains(failure.text, "nearly full");
    assert_int_equal(sqlite3_total_changes(store->db), changes);

    sql_script(reader, "BEGIN; SELECT count(*) FROM jobs");
    sql_run_formatted(store, "CREATE TABLE filler AS SELECT zeroblob(%d)", (int)LOG_KEPT_BYTES);
    assert_int_equal(take_turn(store), UPGRADE_WAITS);
    assert_contains(failure.text, "a reader keeps");
    store_close(reader);
    assert_int_equal(take_turn(store), UPGRADE_GOES_ON);
    assert_true(store_log_bytes(store) < MIB);
    store_close(store);
}

// A later release's migration. A run that was converted twice, or not at all, shows in its table.
static void begin_ranks(struct store *store)
{
    sql_script(store, "CREATE TABLE visits (run INTEGER, filler BLOB)");
}

static bool convert_ranks(struct store *store, struct conversion *conversion)
{
    SQL_RUN(store, "INSERT INTO visits VALUES (?1, zeroblob(30000))", "i", conversion->run);
    return true;
}

static void stand_in_for_ranks(struct store *store)
{
    sql_script(store, "CREATE TEMP TABLE visits (run)");
}

static bool dies_in_opening;

static void die_if_asked(struct store *store)
{
    sqlite3_db_cacheflush(store->db);
    if (dies_in_opening)
        raise(SIGKILL);
}

static struct store *open_as_later_release(enum store_mode mode)
{
    static struct migration later[16] = {
        {"visits", 3, false, begin_ranks, convert_ranks, stand_in_for_ranks}};
    size_t count = 1;

    for (const struct migration *each = migrations; each->name; each++)
        later[count++] = *each;
    later[count] = (struct migration){"last", 3, .begin = die_if_asked};
    return open_with_migrations("db", mode, later, &failure);
}

static void assert_migrated_once(void)
{
    assert_string_equal(select_text("SELECT run FROM visits ORDER BY rowid"),
                        select_text("SELECT run FROM jobs ORDER BY run DESC"));
    assert_string_equal(select_text("PRAGMA user_version"), "3;");
    assert_rows_as_expected();
}

static int die_at_third_commit(void *count)
{
    if (++*(int *)count == 3)
        raise(SIGKILL);
    return 0;
}

// Returns whether the upgrade was killed, as opposed to finished.
static bool upgrade_in_child(void)
{
    int status = 0, commits = 0;

    if (fork() == 0) {
        struct store *store = open_as_later_release(STORE_WRITE);
        if (!store)
            _exit(1);
        // With no cache to speak of, pages reach the log before the commit.
        sql_script(store, "PRAGMA cache_size = 1");
        sqlite3_commit_hook(store->db, die_at_third_commit, &commits);
        enum upgrade_status last;
        while ((last = take_turn(store)) == UPGRADE_GOES_ON || last == UPGRADE_ENDED)
            continue;
        _exit(last != UPGRADE_NONE);
    }
    wait(&status);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status != 0;
}

TEST(a_migration_and_the_rebuild_survive_being_killed_again_and_again)
{
    int kills = 0;

    make_old_store();
    const char *shape = shape_of_db();
    dies_in_opening = true;
    assert_true(upgrade_in_child());
    dies_in_opening = false;
    assert_string_equal(shape_of_db(), shape);
    assert_string_equal(select_text("PRAGMA user_version"), "2;");

    while (upgrade_in_child())
        assert_true(++kills < 100);
    assert_true(kills > OLD_JOBS);
    assert_migrated_once();
}

// Returns NULL if it could not open the store, the name of the upgrade that failed, or "".
static const char *upgrade_within(rlim_t file_bytes)
{
    struct rlimit usual;
    enum upgrade_status status = UPGRADE_GOES_ON;

    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, usual.rlim_max});
    struct store *store = open_as_later_release(STORE_WRITE);
    while (store && (status == UPGRADE_GOES_ON || status == UPGRADE_ENDED))
        status = take_turn(store);
    const char *outcome = !store ? NULL : status == UPGRADE_NONE ? "" : upgrade.name;
    if (store)
        store_mark_if_damaged(store);
    store_close(store);
    setrlimit(RLIMIT_FSIZE, &usual);
    return outcome;
}

TEST(they_survive_a_disk_that_fills_up_at_any_point)
{
    bool in_opening = false, in_migration = false, in_rebuild = false;
    const char *failed = NULL;

    make_old_store();
    signal(SIGXFSZ, SIG_IGN);
    for (rlim_t bytes = 32 * KIB; !failed || *failed; bytes += 6 * KIB) {
        assert_true(bytes < 16 * MIB);
        failed = upgrade_within(bytes);
        in_opening |= !failed;
        in_migration |= failed && strcmp(failed, "visits") == 0;
        in_rebuild |= failed && strcmp(failed, "rebuild") == 0;
    }
    assert_true(in_opening && in_migration && in_rebuild);
    assert_migrated_once();
}

TEST(a_migration_that_raises_the_format_shuts_out_the_older_release)
{
    make_old_store();
    struct store *older = open_for_upgrade(), *reader = open_as_later_release(STORE_READ);

    assert_int_equal(sql_number(reader, "SELECT 1 + count(*) FROM visits"), 1);
    store_close(reader);
    store_close(open_as_later_release(STORE_WRITE));
    assert_int_equal(take_turn(older), UPGRADE_FAILED);
    store_close(older);
    assert_null(store_open("db", STORE_WRITE, &failure));
    assert_contains(failure.text, "it has format 3, and this jobeff knows format 2");
}

RUN_TESTS(CASE(the_released_store_gets_the_shape_of_a_new_one_and_keeps_its_runs),
          CASE(opening_adds_columns_and_tables_with_their_comments),
          CASE(the_rebuild_goes_newest_first_between_deliveries_and_gives_this_releases_rows),
          CASE(the_same_release_rebuilds_nothing_and_another_writes_only_what_differs),
          CASE(what_the_first_release_stored_in_between_is_rebuilt),
          CASE(messages_are_sorted_into_runs_again),
          CASE(an_id_with_more_runs_than_are_sorted_again_has_them_all_rebuilt),
          CASE(what_a_site_has_added_survives_with_its_values),
          CASE(series_that_keep_series_deleted_stay_deleted),
          CASE(a_run_that_cannot_be_derived_again_keeps_its_rows),
          CASE(the_rebuild_waits_for_space_and_for_a_reader_that_holds_a_long_log),
          CASE(a_migration_and_the_rebuild_survive_being_killed_again_and_again),
          CASE(they_survive_a_disk_that_fills_up_at_any_point),
          CASE(a_migration_that_raises_the_format_shuts_out_the_older_release))
