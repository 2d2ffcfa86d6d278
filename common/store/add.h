// SPDX-License-Identifier: GPL-2.0-or-later
// Writes records, reports and samples, within the caller's transaction.
#pragma once

#include "common/store/sql.h"
#include "common/util/buffer.h"

struct additions {
    struct store *store;
    int64_t now_ms;
    bool has_room_for_series;
    uint32_t job_with_gap; // one of which the journal has lost a part, or 0
    struct buffer touched; // the jobs whose rows add_finish has yet to rewrite
};

// A message that the store already has, or has a later revision of, changes nothing. One that is
// not valid is a FAULT_OF_MESSAGE.
void add_record(struct additions *additions, const Record *record);
void add_report(struct additions *additions, const Report *report, int64_t clock_error_ms);

// Adds what the journal has of a ledger, which those two also do as needed. Returns that as one
// report, or NULL if there is nothing to add.
const Report *add_journaled(struct additions *additions, struct arena *arena, struct ledger_id id);

// Has add_finish rewrite a job's rows from about then on.
void add_rows(struct additions *additions, int64_t job_id, int64_t uid, int64_t since_ms);

// Rewrites the derived rows of the jobs that got messages. Call it even after a fault: it frees.
void add_finish(struct additions *additions);
