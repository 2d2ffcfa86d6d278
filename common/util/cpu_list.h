// SPDX-License-Identifier: GPL-2.0-or-later
// Lists of CPUs as the kernel and Slurm write them: "0-3,8".
#pragma once

#include <sched.h>

#include "common/util/base.h"

// Stops at anything else, such as the newline of a kernel file. Returns how many it read.
uint32_t cpu_list_parse(const char *text, cpu_set_t *cpus);

// A list that does not fit ends in "...".
void cpu_list_format(const cpu_set_t *cpus, char *text, size_t size);
