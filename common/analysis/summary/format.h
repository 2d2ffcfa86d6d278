// SPDX-License-Identifier: GPL-2.0-or-later
// Figures as people read them. An unknown figure is a dash.
#pragma once

#include "common/analysis/summary/summary.h"
#include "common/util/node_list.h"

#define NAME_CHARACTERS 40

// Returned by value, so that several can be arguments of one printf.
struct text {
    char chars[96];
};

struct text format_text(const char *format, ...) PRINTF_LIKE(1);

// Makes format_duration give a day or more as "58269 hours", for readers who may not know Slurm's
// way.
extern bool format_days_as_hours;

struct text format_slurm_time(double seconds);            // 1-02:03:04
struct text format_duration(double seconds);              // the same, or 26.1 hours
struct text format_size(double bytes);                    // 9.3 GiB
struct text format_size_of(double part, double whole);    // 9.3 of 32 GiB
struct text format_number(double number);                 // 0.25, 3.9, 16
struct text format_count(double count, const char *noun); // 1 core, 3.9 cores
struct text format_cores(double cores);                   // 1 core, 3.9 cores, 16 cores
struct text format_percent(double fraction);              // 24%
struct text format_bar(double fraction);                  // [#####...............], or nothing
struct text format_job_id(const struct summary *summary); // 123, 123_4, 123+1

// Makes a user's text harmless in a terminal: what is not printable is spelled as \x1B or \u202E,
// and so is all but ASCII unless `utf8`. Text beyond `most` characters ends in "...".
const char *format_printable(struct arena *arena, const char *text, bool utf8, size_t most);

// The same for a name within a sentence: ASCII, and NAME_CHARACTERS at most.
const char *format_name(struct arena *arena, const char *name);

// "jobeff-query", with -M if the job needs that.
struct text format_query_command(const struct summary *summary);
