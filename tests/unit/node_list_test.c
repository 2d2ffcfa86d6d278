// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include "common/util/node_list.h"

TEST(lists_expand_and_compress)
{
    static const struct {
        const char *text;
        size_t count;
        const char *last, *compressed;
    } cases[] = {
        {"n1", 1, "n1", "n1"},
        {"n[8-11,13]", 5, "n13", "n[8-11,13]"},
        {"c[008-010],login", 4, "login", "c[008-010],login"},
        {"r[1-2]n[1-2]", 4, "r2n2", "r1n[1-2],r2n[1-2]"},
        {"a1,a2,b[1-2]-ib", 4, "b2-ib", "a[1-2],b1-ib,b2-ib"},
        {"a4294967295,a4294967296", 2, "a4294967296", "a4294967295,a4294967296"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct node_list list;
        assert_int_equal(node_list_expand(&scratch, cases[i].text, &list), 0);
        assert_int_equal(list.count, cases[i].count);
        assert_string_equal(list.names[list.count - 1], cases[i].last);
        assert_string_equal(node_list_compress(&scratch, list), cases[i].compressed);
    }
}

TEST(malformed_and_huge_lists_are_refused)
{
    static const char *const cases[] = {"n[",    "n[]", "n[2-1]",          "n[1-]",          "n[a]",
                                        "n[1,]", ",n",  "n[1-4000000000]", "n[1-999][1-999]"};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct node_list list;
        assert_int_equal(node_list_expand(&scratch, cases[i], &list), -1);
        assert_int_equal(list.count, 0);
    }
}

RUN_TESTS(CASE(lists_expand_and_compress), CASE(malformed_and_huge_lists_are_refused))
