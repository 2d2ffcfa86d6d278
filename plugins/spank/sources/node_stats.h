// SPDX-License-Identifier: GPL-2.0-or-later
// What the kernel tells of the node as a whole. `root` is "" except in tests.
#pragma once

#include "plugins/spank/ledger/ledger.h"
#include "plugins/spank/sources/kept_files.h"

// Sets the node's load and free memory.
void node_read_state(const char *root, struct kept_files *kept, struct values *values);

// How long each of these CPUs, in ascending order, has been busy since boot, and how long it has
// been anything at all, both by the kernel's ticks.
bool node_read_cores(const char *root, const struct ledger_core *cores, uint32_t count,
                     uint64_t *busy_ms, uint64_t *all_ms);

// 0 if the kernel does not tell.
uint64_t node_cpu_kilohertz(const char *root, uint32_t cpu);

uint32_t node_threads_per_core(const char *root);
