// SPDX-License-Identifier: GPL-2.0-or-later
// What text.c and html.c each provide. Only this folder includes it.
#pragma once

#include "query/output/output.h"
#include "query/output/table.h"

// Each does what its namesake in output.h says.
struct output_ops {
    void (*link)(struct output *out, const char *label, const char *url);
    void (*headline)(struct output *out, const char *text, const char *state, enum outcome outcome);
    void (*gauges)(struct output *out, const struct gauge *gauges, size_t count);
    void (*facts)(struct output *out, const struct facts *left, const struct facts *right);
    // Prints the lines that the table holds now. A long table comes in several such parts.
    void (*table_part)(const struct table *table);

    // These are NULL in an output that has nothing to do for them.
    void (*table_end)(struct output *out);
    void (*job_link)(struct output *out, const char *words, const char *job);
    void (*copyable)(struct output *out, const char *lines);
    void (*mark_live)(struct output *out);
    void (*begin)(struct output *out, enum section section, const char *title);
    void (*end)(struct output *out, enum section section);
    void (*plot)(const struct plot *plot);
    void (*charts)(struct output *out, const struct chart_menu *menu);
    void (*trend)(struct output *out, const struct trend *trend);
    void (*close)(struct output *out);
};

void text_plot(const struct plot *plot);
