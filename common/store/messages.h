// SPDX-License-Identifier: GPL-2.0-or-later
// Loads the stored records and reports, from which summaries are worked out.
#pragma once

#include "common/store/sql.h"
#include "common/util/buffer.h"

struct message_row {
    const void *message;
    int64_t rowid, run;
    bool is_detailed; // of a report: the tables of details are up to date with it
};

// Some of one job's messages. Zeroed to begin with.
struct messages {
    struct arena arena;
    struct buffer records, reports; // of pointers
    struct buffer rows;             // of struct message_row, in the order of loading
    bool leaves_undecodable;        // makes a writer do as a reader does
    // Otherwise a report from the journal has no series at all. With it, it has its details' whole
    // series, and the part of the node's that `samples` lacks.
    bool wants_series;
    Report *at_hand; // or NULL: the journal's latest of its ledger, which then need not be read
    size_t undecodable;
};

// Adds a run's records, and then its reports by node. Run 0 holds those that are not assigned yet.
// A writer moves a message that cannot be decoded to the table `rejected`; a reader leaves it out.
void messages_load(struct store *store, struct messages *messages, int64_t job_id, int64_t uid,
                   int64_t run);

// The result points into `messages`, until more are loaded.
Run messages_as_run(const struct messages *messages);

void messages_free(struct messages *messages);
