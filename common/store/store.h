// SPDX-License-Identifier: GPL-2.0-or-later
// The SQLite store. The collector is its only writer. A handle belongs to one thread.
#pragma once

#include "common/util/arena.h"
#include "common/util/disk.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

enum store_mode { STORE_READ, STORE_WRITE };

// Refuses, and leaves untouched, a file that is not a store of this format. Refuses to write on a
// network file system.
struct store *store_open(const char *path, enum store_mode mode, struct failure *failure);
void store_close(struct store *store);

int store_check_place(const char *path, struct failure *failure);

// Puts this process's temporary files, which large sorts need, on that store's disk and so under
// its reserve. Call it before any thread uses a store.
void store_sort_beside(const char *path);

// If some call has found damage, this leaves a file beside the store that stops all writing to it.
void store_mark_if_damaged(const struct store *store);

bool store_has_moved(const struct store *store);

// Readers keep the write-ahead log from being folded into the store.
uint64_t store_log_bytes(const struct store *store);

// Waits a moment for the readers.
int store_fold_log(struct store *store, struct failure *failure);

struct delivery {
    const Request *request;
    int64_t clock_error_ms; // what to add to the sender's clock
};

// Commits all or nothing. What the store already has changes nothing. Returns 1 if it committed,
// but has something to tell: that it set a message aside, or gave up series.
int store_add(struct store *store, const struct delivery *deliveries, size_t count, int64_t now_ms,
              struct failure *failure);

// Marks silent runs UNKNOWN, and deletes what is older than the spans to keep (0: for ever). It
// does a bounded amount of work, and returns 1 if there is more.
int store_tidy(struct store *store, int64_t now_ms, int64_t keep_series_ms, int64_t keep_jobs_ms,
               struct failure *failure);

// How often each node of a running job should deliver, for all of them to make 500 a second at
// most.
int64_t store_delivery_ms(struct store *store);

// Free pages within the file count too.
enum room store_room(struct store *store);

struct health {
    enum room room;
    int64_t rejected;
    const char *silent_nodes; // such as "n[1-3]", which sent nothing on their latest job; or NULL
};

// Only the jobs of those partitions count, if any are named.
int store_health(struct store *store, struct arena *arena, const char *partitions, int64_t now_ms,
                 struct health *health, struct failure *failure);

struct viewer {
    uint32_t uid;
    bool sees_all;
    char **accounts; // whose jobs they see as well as their own
    size_t account_count;
};

#define ROW_FIELDS_MAX 64 // a Row has as many bits

// Takes one piece of an answer. The pieces' encodings, joined end to end, are the whole Reply.
// Empty ones come during a long search, so that it can be given up.
typedef int reply_sink_fn(void *context, const Reply *piece, struct failure *failure);

int store_answer(struct store *store, const Query *query, struct viewer viewer, reply_sink_fn *sink,
                 void *context, struct failure *failure);
