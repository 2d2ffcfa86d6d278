// SPDX-License-Identifier: GPL-2.0-or-later
// The reading handle that the collector keeps between queries.
#include "tests/unit/support.h"

#include "common/store/spare.h"
#include "common/store/sql.h"

#define MARK 12345

static struct failure failure;

static struct store *open_writer(void)
{
    struct store *writer = store_open("db", STORE_WRITE, &failure);

    assert_non_null(writer);
    store_allow_spare(true);
    return writer;
}

static void close_writer(struct store *writer)
{
    store_allow_spare(false);
    store_close(writer);
}

// Whether it got the handle of the call before. It then runs the statement on it.
static bool is_reused(const char *sql)
{
    struct store *store = store_borrow("db", &failure);

    assert_non_null(store);
    bool is_marked = sql_number(store, "PRAGMA busy_timeout") == MARK;
    sqlite3_busy_timeout(store->db, MARK);
    sql_script(store, sql);
    store_give_back(store);
    return is_marked;
}

TEST(a_handle_serves_again_and_sees_what_was_written_meanwhile)
{
    struct store *writer = open_writer();

    assert_false(is_reused(""));
    assert_true(is_reused(""));
    sql_script(writer, "CREATE TABLE later (number); INSERT INTO later VALUES (7)");

    struct store *first = store_borrow("db", &failure), *second = store_borrow("db", &failure);
    assert_ptr_not_equal(first, second);
    assert_int_equal(sql_number(first, "SELECT number FROM later"), 7);
    store_give_back(first);
    store_give_back(second);
    close_writer(writer);
    assert_int_equal(access("db-wal", F_OK), -1);
    assert_false(is_reused("") || is_reused(""));
}

TEST(one_with_temporary_tables_does_not)
{
    struct store *writer = open_writer();

    assert_false(is_reused("CREATE TABLE temp.periods (until)"));
    assert_false(is_reused(""));
    close_writer(writer);
}

TEST(a_store_that_has_moved_or_has_a_later_format_is_refused)
{
    struct store *writer = open_writer();

    is_reused("");
    assert_int_equal(rename("db", "aside"), 0);
    assert_null(store_borrow("db", &failure));
    assert_int_equal(rename("aside", "db"), 0);
    is_reused("");
    sql_script(writer, "PRAGMA user_version = 999");
    assert_null(store_borrow("db", &failure));
    assert_contains(failure.text, "format 999");
    close_writer(writer);
}

RUN_TESTS(CASE(a_handle_serves_again_and_sees_what_was_written_meanwhile),
          CASE(one_with_temporary_tables_does_not),
          CASE(a_store_that_has_moved_or_has_a_later_format_is_refused))
