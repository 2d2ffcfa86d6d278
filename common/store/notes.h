// SPDX-License-Identifier: GPL-2.0-or-later
// The rules of advice that apply to a run, for lists and conditions. Advice is never stored, so
// they are worked out from its messages, with the asker's settings.
#pragma once

#include "common/config/rule_limits.h"
#include "common/store/namesakes.h"
#include "common/store/question.h"

struct notes {
    struct store *store;
    struct namesakes *namesakes;
    struct rule_limits limits[RULE_COUNT];
    int64_t run; // the last that was asked for, as a query may ask several times
    uint32_t fired;
};

// Defines notes(RUN, JOB_ID, UID): their names with commas between them, the worst first, or NULL.
// Both structs must outlast the query.
void notes_define(struct notes *notes, const struct question *question,
                  struct namesakes *namesakes);
