// SPDX-License-Identifier: GPL-2.0-or-later
// Writes and deletes the rows that are derived from summaries.
#pragma once

#include "common/store/sql.h"

// Rows that are already as they should be are not written.

// Writes a run's rows in `jobs`, `nodes`, `outcomes` and `long_runs`. Returns the run's id, which
// is new if `run` is 0.
int64_t rows_put_run(struct store *store, int64_t run, const struct summary *summary);

// These write a run's rows with that statement of statements_put, for a table that is shaped as
// `jobs` or `nodes` is.
void rows_put_job(struct store *store, const char *put, int64_t run, const struct summary *summary);
void rows_put_nodes(struct store *store, const char *put, int64_t run,
                    const struct summary *summary);

// Replaces the steps, processes and so on of a node that has reports. The rows refer to `report`,
// which is one of those.
void rows_put_details(struct store *store, int64_t run, int64_t report,
                      const struct node_summary *node);

void rows_delete_details(struct store *store, int64_t run, const char *node);

// Deletes a run's samples, and the series of its cores, processes and GPUs.
void rows_delete_series(struct store *store, int64_t run);

// Deletes all that a run has, except for its records and reports.
void rows_delete_run(struct store *store, int64_t run);
