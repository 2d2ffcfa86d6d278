// SPDX-License-Identifier: GPL-2.0-or-later
// The folder that an ended job's files were moved to.
#pragma once

#include "common/config/settings.h"
#include "common/wire/values.h"

// The last report of each of its ledgers, and a closing if its epilog ran. There may be neither.
// NULL when memory runs out.
Request *closed_job_read(struct arena *arena, const struct settings *settings, const char *folder);

void closed_job_remove(const char *folder);
