// SPDX-License-Identifier: GPL-2.0-or-later
// What the files of the HTML output share. Only this folder includes it.
#pragma once

#include "query/output/ops.h"

struct html {
    struct output output; // first, so that a pointer to it or to its writer points to the whole
    struct page_setup setup;
    bool has_head, has_scripts;
};

// Writes markup as it is, after the page's head. Never pass it text from a view.
void html_markup(struct output *out, const char *format, ...) PRINTF_LIKE(2);

// Writes the text escaped, which makes it safe in an element and in a quoted attribute.
void html_text(struct output *out, const char *text);

// Writes the escaped text in an element. `tag` may have attributes, as in "p class=note".
void html_element(struct output *out, const char *tag, const char *text);

void html_table_part(const struct table *table);
void html_table_end(struct output *out);
void html_gauges(struct output *out, const struct gauge *gauges, size_t count);
void html_charts(struct output *out, const struct chart_menu *menu);
void html_trend(struct output *out, const struct trend *trend);

// The build makes these from the files of the same names.
extern const char page_css[], charts_js[], dygraphs_js[], dygraphs_licence[];
