// SPDX-License-Identifier: GPL-2.0-or-later
// Running jobs' reports that are safe on disk, but not in the store's tables yet.
//
// To rewrite a job's rows costs some dozens of scattered pages. An entry here is appended, and is
// compressed against the ledger's report before, which leaves little but what is new. Each entry
// leads to the one before it, and only the latest of each ledger is known in memory.
//
// Any thread may call journal_revision and journal_read. The rest is for the store's writer.
#pragma once

#include "common/util/arena.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

struct journal;

struct ledger_id {
    uint32_t job_id, uid;
    uint64_t ledger;
};

static inline struct ledger_id ledger_id_of(const Report *report)
{
    return (struct ledger_id){report->job_id, report->uid, report->id};
}

// An empty journal of the store at that path, or NULL when memory runs out. journal_free leaves the
// files as they are.
struct journal *journal_make(const char *store_path);
void journal_free(struct journal *journal);

// Forgets all, and learns from the files what they hold. After -1, which is for a lack of memory or
// descriptors, nothing may be added.
int journal_load(struct journal *journal);

// If someone has disturbed the file that is being written, this gives it up and returns -1.
int journal_check_file(struct journal *journal, struct failure *failure);

// What is added is safe only once journal_sync has succeeded.
int journal_add(struct journal *journal, const Report *report, int64_t now_ms,
                struct failure *failure);
int journal_sync(struct journal *journal, struct failure *failure);

// That of the ledger's latest entry, or 0.
uint64_t journal_revision(struct journal *journal, struct ledger_id id);

// Gives the ledger's latest report, or NULL if there is none after that revision or it is damaged.
// With `joins_series` its series go back to that revision, and otherwise it has only its own.
// Returns 1 if some of that is lost, and -1 for a lack of memory or descriptors.
typedef int journal_read_fn(struct journal *journal, struct arena *arena, struct ledger_id id,
                            uint64_t stored_revision, bool joins_series, Report **report);
journal_read_fn journal_read;

#define JOURNAL_UNREADABLE                                                                         \
    "there is not enough memory, or too many files are open, to read its journal"

// The latest entry of the ledger that has waited longest, or after that of `before`. NULL at the
// end.
const JournalEntry *journal_next(const struct journal *journal, const JournalEntry *before);

// The tables have all of that ledger now. It stays readable for queries that began earlier.
void journal_note_stored(struct journal *journal, struct ledger_id id, int64_t now_ms);

// Forgets the ledgers that were stored that long ago, or seem to be as far ahead. It deletes the
// files if none is left.
void journal_forget(struct journal *journal, int64_t now_ms, int64_t linger_ms);
