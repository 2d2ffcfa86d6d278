// SPDX-License-Identifier: GPL-2.0-or-later
// Reads slurm.conf, and the files that it includes. jobeff does so itself, because libslurm would
// ask slurmctld, load plugins, and exit on an error.
#pragma once

#include <limits.h>

#include "common/util/base.h"

// Where slurmd keeps what it has fetched, on a "configless" cluster.
#define FETCHED_SLURM_CONF "/run/slurm/conf/slurm.conf"

struct conf_pair {
    const char *key, *value;
    bool starts_line; // on a line that starts with NodeName or PartitionName, the rest is theirs
};

typedef void conf_visit_fn(void *context, const struct conf_pair *pair);

// $SLURM_CONF, or else the first of the usual places that exists.
const char *slurm_conf_path(void);

// Makes that the path from now on. Call it before any thread starts.
void slurm_conf_choose(const char *path);

// A relative name starts from the other file's folder.
void conf_path_beside(const char *other, const char *name, char path[PATH_MAX]);

// Returns -1 if the main file cannot be opened.
int slurm_conf_read(const char *path, conf_visit_fn *visit, void *context);

bool conf_key_is(const struct conf_pair *pair, const char *key);
