// SPDX-License-Identifier: GPL-2.0-or-later
// --check: tests each link from a job to its report that this host has a part in.
#pragma once

#include <stdio.h>

#include "common/config/plugstack.h"
#include "common/wire/spool.h"
#include "query/source/source.h"

enum conf_key {
    PROCTRACK_TYPE,
    GATHER_TYPE,
    JOB_COMP_TYPE,
    TASK_PLUGIN,
    PROLOG_FLAGS,
    PLUGIN_DIR,
    CONF_KEYS
};

struct checkup {
    struct arena *arena;
    const struct settings *settings;
    const char *settings_path, *slurm_conf;
    const char *plugin_settings_path; // if this is a node whose plugstack line names another file
    const char *conf[CONF_KEYS];      // NULL if not set
    bool has_conf, has_own_settings;  // the second, if --config names them
    struct plugstack_line plugstack;
    struct site site;
    pid_t slurmd, slurmctld; // 0 if it does not run here
    bool holds_store;        // this is the primary controller, and history is wanted
    bool collector_answers;  // that of this cluster
    size_t failures;
};

void check_passed(const char *format, ...) PRINTF_LIKE(1);
void check_skipped(const char *format, ...) PRINTF_LIKE(1);

// A failure, and then its remedy: a line for the shell, or else words.
void check_failed(struct checkup *checkup, const char *format, ...) PRINTF_LIKE(2);
void remedy_run(const char *format, ...) PRINTF_LIKE(1);
void remedy_do(const char *format, ...) PRINTF_LIKE(1);

// The first returns whether the others can go on.
bool check_slurm_conf(struct checkup *checkup);
void check_release(struct checkup *checkup);
void check_cgroups(struct checkup *checkup);
void check_ssh(struct checkup *checkup);
void check_plugins(struct checkup *checkup);
void check_link(struct checkup *checkup, const char *settings_path);
void check_named(struct checkup *checkup, const char *path, const struct settings *settings);
void check_other_jobcomp(struct checkup *checkup, const char *path, const char *type);
void check_agent(struct checkup *checkup);
void check_store(struct checkup *checkup);
void check_spool(struct checkup *checkup, const char *whose, struct spool spool);

bool conf_is(const struct checkup *checkup, enum conf_key key, const char *value);

// Whether slurm.conf is only a copy of the controller's, as on a configless cluster.
bool conf_is_fetched(const struct checkup *checkup);

// The remedy of setting a key of slurm.conf, whether or not it is there.
void remedy_set(const struct checkup *checkup, enum conf_key key, const char *value,
                const char *daemons);
