// SPDX-License-Identifier: GPL-2.0-or-later
// --html. While a page is open, each line on standard output becomes a paragraph of escaped text,
// and each table an HTML one. So every view can be a page, and only page_markup can write a tag.
#pragma once

#include "query/source/options.h"

// Nothing is written unless something is found.
void page_open(const struct options *options);
void page_close(void);
bool page_is_open(void);

// No user's text may go in here.
void page_markup(const char *format, ...) PRINTF_LIKE(1);

// Escaped, for an element or a quoted attribute.
void page_text(const char *text);
void page_element(const char *tag, const char *text);

// The next line on standard output gets this tag.
void page_next_line(const char *tag);

// As a link, if --link was given and the text is a job's id.
void page_job_id(const char *text);

// table.c. A long table comes in several parts.
struct libscols_table;
void page_table_part(struct libscols_table *lines, bool is_first);
void page_table_end(void);

// Made by the build, from the files of these names.
extern const char page_css[], charts_js[], dygraphs_js[], dygraphs_licence[];
