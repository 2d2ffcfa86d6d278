// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/store_files.h"

#include <sqlite3.h>

static int append_row(void *text, int count, char **cells, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        sqlite3_str_appendf(text, "%s%c", cells[i], i + 1 < count ? ',' : ';');
    return 0;
}

const char *select_text(const char *sql)
{
    sqlite3 *db;
    sqlite3_str *text = sqlite3_str_new(NULL);

    assert_int_equal(sqlite3_open("db", &db), SQLITE_OK);
    if (sqlite3_exec(db, sql, append_row, text, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    const char *copy =
        arena_strdup(&scratch, sqlite3_str_length(text) ? sqlite3_str_value(text) : "");
    sqlite3_free(sqlite3_str_finish(text));
    sqlite3_close(db);
    return copy;
}

void copy_file(const char *from, const char *to)
{
    char bytes[4 * KIB];

    write_file(to, "");
    FILE *in = fopen(from, "re"), *out = fopen(to, "we");
    assert_true(in && out);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, in)) > 0;)
        assert_int_equal(fwrite(bytes, 1, size, out), size);
    fclose(in);
    assert_int_equal(fclose(out), 0);
}
