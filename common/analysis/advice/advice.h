// SPDX-License-Identifier: GPL-2.0-or-later
// What to tell the owner of a run. It is worked out when it is shown, and never stored.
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
    bool has_suspect;     // the changes hold only if that note turns out to be harmless
    bool leaves_to_array; // it could ask for less, but the array's other tasks may not

    // Of all the rules that spoke, whether or not their notes were among the worst.
    uint32_t fired;
    unsigned resizes, forbids;
};

struct advice advise(struct arena *arena, const struct summary *summary,
                     const struct rule_limits limits[RULE_COUNT]);
