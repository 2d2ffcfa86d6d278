// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm allows one JobCompType. This passes each call on to the plugin that a site used before.
#pragma once

#include "common/util/failure.h"

// Loads the plugin that also_jobcomp names, if it names one.
int chain_load(struct failure *failure);
void chain_unload(void);

// The other plugin's hook of that name, or NULL.
typedef void (*chain_hook_fn)(void);
chain_hook_fn chain_hook(const char *name);

// Calls the other plugin's hook that has the name and the type of `own`, if there is one.
#define CHAIN(own, otherwise, ...)                                                                 \
    (chain_hook(#own) ? ((__typeof__(&(own)))chain_hook(#own))(__VA_ARGS__) : (otherwise))
