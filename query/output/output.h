// SPDX-License-Identifier: GPL-2.0-or-later
// What people read. A view says what it shows (a heading, a note, a table, a chart), and the
// output decides how that looks, as text or as HTML. Views can write no markup: the HTML output
// escapes all that it is given. Pass users' text through printable first, for the terminal's sake.
#pragma once

#include "common/analysis/text/gauges.h"
#include "common/analysis/text/text.h"

struct output {
    struct text_writer writer; // for the functions of common/analysis/text
    const struct output_ops *ops;
    bool is_page; // its reader has no command line, and starts at the top
};

// Both print to standard output.
struct output *output_open_text(struct arena *arena);

struct page_setup {
    const char *title;
    bool title_is_heading; // false if the view has headings of its own
    const char *job_link;  // job ids in tables link to this URL followed by the id; may be NULL
};
// If the view shows nothing, nothing is printed: not even an empty page.
struct output *output_open_html(struct arena *arena, struct page_setup setup);

void output_close(struct output *out);

void output_write(struct output *out, enum text_kind kind, const char *format, ...) PRINTF_LIKE(3);
void output_gap(struct output *out);

// "LABEL: URL". A page makes it a link if it is a web address.
void output_link(struct output *out, const char *label, const char *url);

// The next three are for pages, and text leaves them out.

// A link with those words to the page of a job, if the page has a job_link.
void output_job_link(struct output *out, const char *words, const char *job);

// Options or lines of a script, with a button that copies them.
void output_copyable(struct output *out, const char *lines);

// Marks the page as one whose figures will change, for a server that can show it anew.
void output_mark_live(struct output *out);

// Returns the hint, such as " (--nodes)", or nothing in a page.
const char *output_hint(const struct output *out, const char *hint);

// The heading of a run. A page also shows its state, in the colour of the outcome.
enum outcome { OUTCOME_RUNNING, OUTCOME_SUCCEEDED, OUTCOME_FAILED };
void output_headline(struct output *out, const char *text, const char *state, enum outcome outcome);

void output_gauges(struct output *out, const struct gauge *gauges, size_t count);

#define FACTS_MAX 10

struct facts {
    const char *labels[FACTS_MAX], *values[FACTS_MAX];
    size_t count;
};
// Two lists of labelled values, side by side.
void output_facts(struct output *out, const struct facts *left, const struct facts *right);

// Sections group the parts of a page, and leave no trace in text. Only a fold has a title.
enum section {
    SECTION_RUN,
    SECTION_GROUP,
    SECTION_LINKS,
    SECTION_CAVEATS,
    SECTION_ADVICE,
    SECTION_OPEN_FOLD,
    SECTION_FOLD
};
void output_begin(struct output *out, enum section section, const char *title);
void output_end(struct output *out, enum section section);

#define PLOT_COLUMNS_MAX 200

// One series, drawn with characters. A page leaves it out, and has charts instead.
struct plot {
    const char *title;
    const double *values; // one for each column; NAN where there is no reading
    int columns;          // from output_plot_columns
    double limit;         // NAN for none
    double from, to;      // seconds from the job's start
    double mark;          // when something failed, likewise; NAN for none
    const char *mark_label;
    struct text (*format)(double value);
};
void output_plot(struct output *out, const struct plot *plot);

// How many columns the terminal's width leaves for a plot's values.
int output_plot_columns(void);

// Charts that zoom together, under a menu that chooses the node. Text leaves them out.
struct chart_menu {
    double from, to; // seconds from the job's start
    struct chart_menu_entry {
        const char *node; // empty for all nodes together
        const char *label;
        const char *json; // the charts, as the types in charts.js describe them
    } * entries;
    size_t count;
    size_t first; // the entry with which the page opens
};
void output_charts(struct output *out, const struct chart_menu *menu);

struct trend_bar {
    const char *label;
    double used, unused, unmeasured; // NAN for unknown
    double excused;                  // idle, but not counted as unused
};

// Stacked bars in order of time, up to some 400. They need no script, so that a page can be sent on
// by mail. The title should name the unit. Text leaves them out.
struct trend {
    const char *title;
    const struct trend_bar *bars;
    size_t count;
};
void output_trend(struct output *out, const struct trend *trend);
