// SPDX-License-Identifier: GPL-2.0-or-later
// The few facts that jobeff takes from slurm.conf. It reads the file itself, because libslurm
// would ask slurmctld, load plugins, and exit on an error.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/failure.h"

struct site {
    uid_t slurm_uid, slurmd_uid;
    char munge_socket[PATH_MAX];   // empty for MUNGE's default
    char controller_log[PATH_MAX]; // empty for syslog
};

// $SLURM_CONF, or else the first of the usual places that exists.
const char *site_conf_path(void);

// Without the file, SlurmUser is taken to be "slurm". Looks users up, so it may block.
int site_load(struct site *site, const char *conf_path, struct failure *failure);
