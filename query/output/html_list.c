// SPDX-License-Identifier: GPL-2.0-or-later
// A list as a table that can be read without scripts, and that list.js takes over.
#include "query/output/html.h"

void page_list_begin(const struct page_list *list)
{
    const char *headings[TABLE_COLUMNS_MAX];
    struct output *out = list->out;

    for (size_t i = 0; i < list->count; i++)
        headings[i] = list->columns[i].heading;
    html_needs(out, SCRIPT_LIST);
    html_markup(out, "<section class=list>\n<form hidden autocomplete=off>"
                     "<input type=search name=search placeholder=Search aria-label=Search>"
                     "<select name=sort aria-label=Order></select>"
                     "<button type=button name=array hidden></button></form>\n");
    html_table_begin(out, headings, list->count, false);
    html_markup(out, "<thead><tr>");
    for (const struct page_column *column = list->columns; column < list->columns + list->count;
         column++) {
        html_markup(out, "<th%s data-type=%s title=\"", column->is_number ? " class=number" : "",
                    column->has_orders ? "figure" : "words");
        html_text(out, column->help);
        html_markup(out, "\">");
        html_text(out, column->heading);
        html_markup(out, "</th>");
    }
    html_markup(out, "</tr></thead>\n");
}

void page_list_add(const struct page_list *list, const struct page_row *row)
{
    struct output *out = list->out;

    html_markup(out, "<tr");
    if (row->array) {
        html_markup(out, " data-array=\"");
        html_text(out, row->array);
        html_markup(out, "\"");
    }
    html_markup(out, row->stands_for_array ? " class=array>" : ">");
    for (size_t i = 0; i < list->count; i++)
        html_cell(out, &row->cells[i], list->columns[i].is_number);
    html_markup(out, "</tr>\n");
}

void page_list_end(const struct page_list *list)
{
    html_table_end(list->out);
    html_markup(list->out, "</section>\n");
}
