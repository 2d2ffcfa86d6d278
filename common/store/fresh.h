// SPDX-License-Identifier: GPL-2.0-or-later
// Running jobs' rows of `jobs` and `nodes` as of their latest reports, which may still be in the
// journal. They are kept in memory, and stand in for the stored rows in lists and totals.
//
// Any thread may call fresh_begin and fresh_end. The rest is for the store's writer.
#pragma once

#include <sys/queue.h>

#include "common/store/question.h"
#include "common/util/buffer.h"

struct run_id {
    int64_t run, job_id, uid, start_ms;
};

struct fresh_run {
    struct run_id id;
    bool is_due;     // it has had a report since its rows were worked out
    bool must_write; // the tables have had one, so their rows are due as well
    size_t node_count;
    int64_t derived_ms;
    int64_t written_ms; // when the stored rows became as fresh as these, or 0 if they are not
    struct fresh_row *rows;
    TAILQ_ENTRY(fresh_run) link;
};

// NULL when memory runs out.
struct fresh *fresh_make(void);
void fresh_free(struct fresh *fresh);

// Makes the run due. NULL when memory runs out.
struct fresh_run *fresh_note(struct fresh *fresh, struct run_id id);

// A run of so many nodes is not worked out at every report.
#define PAUSE_NODES 4

// Whether a run that is due may be worked out now. One of many nodes is put off for some seconds,
// or its cost would grow with the square of its nodes.
bool fresh_has_turn(const struct fresh_run *run, int64_t now_ms);

// Takes a run's figures, if it has been noted. `is_written` says that the tables have them too.
void fresh_put(struct store *store, int64_t run, const struct summary *summary, bool is_written,
               int64_t now_ms);

// Whether or not that has worked, there is no more to be done for it.
void fresh_note_written(struct fresh *fresh, int64_t run, int64_t now_ms);

// For a run that is deleted, and whose id another may get.
void fresh_drop(struct store *store, int64_t run);

// Goes through the runs, in no order. NULL begins, and ends.
struct fresh_run *fresh_next(const struct fresh *fresh, const struct fresh_run *before);

// Forgets the runs that were written that long ago, or seem to be as far ahead.
void fresh_forget(struct fresh *fresh, int64_t now_ms, int64_t linger_ms);
void fresh_forget_all(struct fresh *fresh);

// Lists warn while some runs have reports in the journal, and no rows here yet.
void fresh_set_lacking(struct fresh *fresh, bool is_lacking);

// What one query has copied.
struct fresh_reader {
    struct fresh *fresh;
    char *sources[2]; // the SQL for `jobs` and `nodes`
    struct buffer copies[2];
    bool is_lacking;
};

// Points the question to the tables with these rows in them. Call fresh_end even after a fault.
void fresh_begin(struct fresh_reader *reader, struct question *question);
void fresh_end(struct fresh_reader *reader);
