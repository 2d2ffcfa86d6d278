// SPDX-License-Identifier: GPL-2.0-or-later
// The SQLite store. The collector is its only writer. A handle belongs to one thread.
#pragma once

#include "common/util/arena.h"
#include "common/util/disk.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

enum store_mode {
    STORE_READ,
    STORE_READ_COPY, // makes no file beside it; takes no locks unless some program has it open
    STORE_WRITE,     // adds the columns that it lacks, and begins the migrations that are due
};

// Returns NULL, and leaves the file untouched, if it is not a store of a known format. A writer
// creates a store that is missing, but not on a network file system. store_close accepts NULL.
struct store *store_open(const char *path, enum store_mode mode, struct failure *failure);
void store_close(struct store *store);

// Returns -1 if the path is on a network file system.
int store_check_place(const char *path, struct failure *failure);

// Puts this process's temporary files, which large sorts need, on that store's disk and so under
// its reserve. Call it before any thread uses a store.
void store_sort_beside(const char *path);

// If some call has found damage, this leaves a file beside the store that stops all writing to it.
void store_mark_if_damaged(const struct store *store);

// Whether the file has been renamed or deleted since it was opened.
bool store_has_moved(const struct store *store);

// The size of the write-ahead log, which grows for as long as some reader holds a snapshot.
uint64_t store_log_bytes(const struct store *store);

// Copies the log into the store and empties it. Returns -1 if readers do not finish within a
// second.
int store_fold_log(struct store *store, struct failure *failure);

struct delivery {
    const Request *request;
    int64_t clock_error_ms; // what to add to the sender's clock
};

// Commits all or nothing. What the store already has changes nothing. Returns 1 if it committed,
// with a warning in `failure`: it moved a message to `rejected`, dropped series for lack of
// space, or found a gap in the journal.
int store_add(struct store *store, const struct delivery *deliveries, size_t count, int64_t now_ms,
              struct failure *failure);

// Marks silent runs UNKNOWN, and deletes what is older than the spans to keep (0: for ever). It
// does a bounded amount of work, and returns 1 if there is more.
int store_tidy(struct store *store, int64_t now_ms, int64_t keep_series_ms, int64_t keep_jobs_ms,
               struct failure *failure);

// A migration, or the rebuild of the derived rows after a change of release.
struct upgrade {
    const char *name;
    double share_done;
    int64_t skipped; // runs that had to be left as they were
};

enum upgrade_status {
    UPGRADE_NONE, // and none will be due until the store is opened again
    UPGRADE_GOES_ON,
    UPGRADE_ENDED, // another may follow
    UPGRADE_WAITS, // `failure` says for what
    UPGRADE_FAILED,
};

// A budget that deliveries hardly notice.
#define UPGRADE_TURN_MS 50

// Works on the first upgrade that has runs left, in one transaction of about budget_ms. However
// small that is, it gets through one node of one run.
enum upgrade_status store_upgrade(struct store *store, int64_t now_ms, int64_t budget_ms,
                                  struct upgrade *upgrade, struct failure *failure);

// What the running jobs call for.
struct pace {
    int64_t delivery_ms; // between a node's reports on a job, for 2,000 a second at most
    int64_t commit_gap_ms, journal_gap_ms;
};

struct pace store_pace(struct store *store);

// Free pages within the file count too.
enum room store_room(struct store *store);

struct health {
    enum room room;
    int64_t rejected;
    const char *silent_nodes; // such as "n[1-3]", which sent nothing on their latest job; or NULL
    struct upgrade upgrade;   // under way; its name is NULL if there is none
};

// `partitions` is a list with spaces between. Unless it is empty, only their jobs count for
// silent_nodes, which is in the arena.
int store_health(struct store *store, struct arena *arena, const char *partitions, int64_t now_ms,
                 struct health *health, struct failure *failure);

struct viewer {
    uint32_t uid;
    bool sees_all;
    char **accounts; // whose jobs they see as well as their own
    size_t account_count;
};

#define ROW_FIELDS_MAX 64 // the bits of Row.is_text

#define PERIODS_MAX 4000
#define ALL_ROWS "(all)" // the keys of a grand total

// Takes one piece of an answer. The pieces' encodings, joined end to end, are the whole Reply.
// Empty ones come during a long search, so that the sink can end it by returning -1.
typedef int reply_sink_fn(void *context, const Reply *piece, struct failure *failure);

// Answers from one snapshot, with only the runs that the viewer may see. Pieces may have been sent
// before it returns -1.
int store_answer(struct store *store, const Query *query, struct viewer viewer, reply_sink_fn *sink,
                 void *context, struct failure *failure);
