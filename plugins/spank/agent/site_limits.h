// SPDX-License-Identifier: GPL-2.0-or-later
// What slurm.conf offers a job. Advice must not blame a default, or ask for what cannot be had.
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// NULL if the file cannot be read. The partition may be NULL.
SiteLimits *site_limits_read(struct arena *arena, const char *conf_path, const char *node,
                             const char *partition);
