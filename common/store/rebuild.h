// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps the derived rows true to the records and reports.
#pragma once

#include "common/store/sql.h"

// Sorts a job's messages from about since_ms on into runs, and rewrites those runs' rows. A run
// keeps its id. One that is left without messages is deleted.
void rebuild_job(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms,
                 int64_t now_ms);
