// SPDX-License-Identifier: GPL-2.0-or-later
// What to tell the owner of a run. It is worked out each time it is shown, and never stored.
#pragma once

#include "common/analysis/advice/changes.h"

#define NOTES_MAX 3

struct note {
    enum rule rule;
    const char *text;
};

struct advice {
    struct note notes[NOTES_MAX]; // worst first
    size_t note_count;
    struct changes changes;
    struct text script_lines[THREAD_VARIABLE_COUNT]; // to put before the program
    size_t script_line_count;
    bool has_suspect;     // a note names a likely mistake, so the changes are offered with an "if"
    bool defers_to_array; // a WASTE note is left out, as an array is sized as a whole

    // These cover every rule that fired, also those whose notes did not fit.
    uint32_t fired;
    unsigned resizes, forbids;
};

// Checks each rule against a summary. The notes' texts are in the arena. If memory runs out, a note
// is left out.
struct advice advise(struct arena *arena, const struct summary *summary,
                     const struct rule_limits limits[RULE_COUNT]);
