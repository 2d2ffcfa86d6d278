// SPDX-License-Identifier: GPL-2.0-or-later
// What the files of the HTML output share. Only this folder includes it.
#pragma once

#include "query/output/ops.h"
#include "query/output/page_list.h"

enum script { SCRIPT_PAGE = 1 << 0, SCRIPT_CHARTS = 1 << 1, SCRIPT_LIST = 1 << 2 };

struct html {
    struct output output; // first, so that a pointer to it or to its writer points to the whole
    struct page_setup setup;
    bool has_head;
    unsigned scripts;      // those that the page needs, which come at its end
    size_t tables, groups; // so far, for their ids
};

// Writes markup as it is, after the page's head. Never pass it text from a view.
void html_markup(struct output *out, const char *format, ...) PRINTF_LIKE(2);

// Writes the text escaped, which makes it safe in an element and in a quoted attribute.
void html_text(struct output *out, const char *text);

// Writes the escaped text in an element. `tag` may have attributes, as in "p class=note".
void html_element(struct output *out, const char *tag, const char *text);

// Writes the text as a link to `target`, which is a job's id or the "#ID" of a part of the page. It
// stays plain if the target is NULL, or is a job and the page has no job_link.
void html_link(struct output *out, const char *text, const char *target);

void html_needs(struct output *out, enum script script);

// Opens a table, in an element that scrolls. On a narrow screen, each row of one that is wide or
// has many columns becomes a card, on which the headings label the cells.
void html_table_begin(struct output *out, const char *const *headings, size_t count, bool is_wide);
void html_cell(struct output *out, const struct page_cell *cell, bool is_number);
void html_table_part(const struct table *table);
void html_table_end(struct output *out);

void html_gauges(struct output *out, const struct gauge *gauges, size_t count);
void html_charts(struct output *out, const struct chart_menu *menu);
void html_trend(struct output *out, const struct trend *trend);

// The build makes these from the files of the same names.
extern const char page_css[], page_js[], charts_js[], list_js[];
extern const char dygraphs_js[], jquery_js[], datatables_js[];
extern const char dygraphs_licence[], jquery_licence[], datatables_licence[];
