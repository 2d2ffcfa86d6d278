// SPDX-License-Identifier: GPL-2.0-or-later
// A list of jobs that its reader can sort and search, with arrays folded. It is only for a page.
#pragma once

#include "query/output/output.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_RUNNING, TONE_WARNING, TONE_BAD };

struct page_column {
    const char *heading, *help;
    bool is_number;  // aligned to the right
    bool has_orders; // its cells sort by their `order`, and not by their text
};

struct page_cell {
    const char *text;
    const char *detail; // a smaller line under it, or NULL
    const char *link;   // the job to which it links, or NULL
    const char *hint;   // for the pointer and for searches, or NULL
    double order;       // NAN for none
    enum tone tone;
    bool is_badge, is_date;
};

struct page_row {
    const struct page_cell *cells;
    const char *array; // the array under which it is folded, or for which it stands; else NULL
    bool stands_for_array;
};

struct page_list {
    struct output *out;
    const struct page_column *columns;
    size_t count;
};

void page_list_begin(const struct page_list *list);
void page_list_add(const struct page_list *list, const struct page_row *row);
void page_list_end(const struct page_list *list);
