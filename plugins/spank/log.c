// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/log.h"

#include <slurm/spank.h>

void log_error(const char *message)
{
    slurm_error("jobeff: %s", message);
}

void log_quietly(const char *message)
{
    slurm_info("jobeff: %s", message);
}
