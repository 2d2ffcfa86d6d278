// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/migrations.h"

#include "common/store/columns.h"
#include "common/store/long_runs.h"
#include "common/store/outcomes.h"
#include "common/store/rebuild.h"
#include "common/store/starts.h"
#include "common/store/tables.h"

static void add_derivation_to_records(struct store *store)
{
    columns_add(store, "records", &record_derivation);
}

// The first release knows nothing of `upgrades`. If a site goes back to it and then returns, an
// unmarked newest record is what shows that rows were derived by other code meanwhile.
static void mark_newest_record(struct store *store)
{
    SQL_RUN(store,
            "UPDATE records SET derivation = ?1 WHERE rowid = (SELECT max(rowid) FROM records)",
            "i", derivation);
}

// Add rows before the rebuild's, and never rename or remove one.
const struct migration migrations[] = {
    {"records.derivation", 2, .begin = add_derivation_to_records},
    {"outcomes", 2, .begin = outcomes_create, .stand_in = outcomes_stand_in},
    {"long_runs", 2, .begin = long_runs_create},
    {"starts", 2, .begin = starts_create},
    {REBUILD_NAME, 2, .begin = mark_newest_record, .convert = rebuild_run, .repeats = true},
    {0},
};
