// SPDX-License-Identifier: GPL-2.0-or-later
// The runs of one script, from which --fix and the hint size the next.
#pragma once

#include "query/source/source.h"

// Calls `take` for the ended runs that were submitted as that file, the newest first. `limit` is 0
// for all. Returns how many there were.
size_t script_each_run(const struct source *source, const char *path, uint32_t limit, run_fn *take,
                       void *context);

// The same for the runs of a job name. With a vague one, only those that started in the current
// folder or the script's.
size_t name_each_run(const struct source *source, const char *name, const char *path, run_fn *take,
                     void *context);

// Whether the run was submitted as that file.
bool run_is_of_script(struct arena *arena, const struct summary *summary, const char *path);

// As sbatch would make it absolute.
char *script_full_path(struct arena *arena, const char *path);
