// SPDX-License-Identifier: GPL-2.0-or-later
// SPDX-License-Identifier: GPL-2.0-or-later
// The runs of one script, from which --fix and the hint size the next. Each function calls `take`
// for them, the newest first, and returns how many there were.
#pragma once

#include "query/source/source.h"

// Those that have ended, and were submitted as that file. With a `limit`, which is for speed, those
// that reached it by a link are not looked for.
size_t script_each_run(const struct source *source, const char *path, uint32_t limit, run_fn *take,
                       void *context);

// Those of a job name whose script is not known: the running ones, or those that have ended. With a
// vague name, only those that started in the current folder or the script's.
size_t name_each_run(const struct source *source, const char *name, const char *path, bool live,
                     run_fn *take, void *context);

// Whether the run was submitted as that file.
bool run_is_of_script(struct arena *arena, const struct summary *summary, const char *path);

// As sbatch would make it absolute.
char *script_full_path(struct arena *arena, const char *path);
