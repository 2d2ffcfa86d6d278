// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff's own programs need to know of slurm.conf: who runs Slurm, how it authenticates, and
// where its files are.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/config/slurm_conf.h"
#include "common/util/failure.h"

#define CLUSTER_NAME_BYTES 64

// This host's place among the SlurmctldHost lines.
enum site_role { ROLE_OTHER, ROLE_PRIMARY, ROLE_BACKUP };

struct site {
    char cluster[CLUSTER_NAME_BYTES]; // in lower case, as Slurm has it; empty without slurm.conf
    char primary[256];                // the address of the first controller, or its name
    enum site_role role;
    uid_t slurm_uid, slurmd_uid;
    bool has_auth_slurm;           // and so no MUNGE
    char munge_socket[PATH_MAX];   // empty for MUNGE's default
    char controller_log[PATH_MAX]; // empty for syslog
};

// Without the file, SlurmUser is taken to be "slurm". Looks users up, so it may block.
int site_load(struct site *site, const char *conf_path, struct failure *failure);

// From now on, these functions do not read the same file again. It is for a brief program with one
// thread: a large site's slurm.conf takes longer to read than a job's report to write.
void site_read_once(void);

// These look no one up.
void site_cluster(const char *conf_path, char cluster[CLUSTER_NAME_BYTES]);
void site_plugstack(const char *conf_path, char path[PATH_MAX]);
void site_plugin_dirs(const char *conf_path, char folders[PATH_MAX]); // with colons between

// Whether slurmctld has the jobcomp plugin, so that readings are wanted.
bool site_keeps_history(const char *conf_path);

// slurmd's log file, or "" for syslog. Without a node's name, the host's stands in.
void site_node_log(const char *conf_path, const char *node, char path[PATH_MAX]);
