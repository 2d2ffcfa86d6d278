// SPDX-License-Identifier: GPL-2.0-or-later
// The log of the collector and of the agent. Each writes where its Slurm daemon does.
#pragma once

#include "common/util/base.h"

// Lines go to syslog if there is no such file.
void log_to(const char *path);

// Each format is logged for a few causes a minute, once for each.
void log_message(const char *format, ...) PRINTF_LIKE(1);

// For what must not be left out, and cannot come in floods.
void log_line(const char *text);
