// SPDX-License-Identifier: GPL-2.0-or-later
// Who runs Slurm here, and where its MUNGE and its log are.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/config/slurm_conf.h"
#include "common/util/failure.h"

struct site {
    uid_t slurm_uid, slurmd_uid;
    char munge_socket[PATH_MAX];   // empty for MUNGE's default
    char controller_log[PATH_MAX]; // empty for syslog
};

// Whether slurmctld has the jobcomp plugin, so that readings are wanted.
bool site_keeps_history(const char *conf_path);

// slurmd's log file, or "" for syslog. Without a node's name, the host's stands in.
void site_node_log(const char *conf_path, const char *node, char path[PATH_MAX]);

// Without the file, SlurmUser is taken to be "slurm". Looks users up, so it may block.
int site_load(struct site *site, const char *conf_path, struct failure *failure);
