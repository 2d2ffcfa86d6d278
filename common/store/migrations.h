// SPDX-License-Identifier: GPL-2.0-or-later
// The table of changes to a store that go beyond new columns and tables of details.
#pragma once

#include "common/store/sql.h"

// The format of the first release. No older store is read.
#define FORMAT_OLDEST 2

// A checksum of the sources that derive rows from messages. The build makes it.
extern const int64_t derivation;

// One run's turn in a migration.
struct conversion {
    int64_t run, job_id, uid;
    int64_t first_run; // the newest that the migration covers
    int64_t next_node; // 0 at first; kept between calls for the same run
    int64_t now_ms, budget_ms;
};

// A new store is made in its final shape by tables.c, and needs none of these. Any of the functions
// may be NULL.
struct migration {
    const char *name; // its key in the table `upgrades`
    int format;       // raise it if older releases could no longer use the store
    bool repeats;     // it begins again whenever `derivation` has changed

    // Runs when the writer opens the store, before missing columns are added, and perhaps before
    // earlier migrations have converted their runs. Deliveries wait, so it must be quick.
    void (*begin)(struct store *store);

    // Runs in the background for each run that the store had at the beginning, newest first.
    // Returns false to be called again in another transaction, if the run takes longer than the
    // budget. After a FAULT_OF_MESSAGE the call is undone, and the run is skipped.
    bool (*convert)(struct store *store, struct conversion *conversion);

    // For a reader of a store on which it has not begun. It may make temporary views and tables.
    void (*stand_in)(struct store *store);
};

#define REBUILD_NAME "rebuild"

// In the order in which they run. It ends with a row that has no name.
extern const struct migration migrations[];
