// SPDX-License-Identifier: GPL-2.0-or-later
// The commands for admins. Each returns the exit status.
#pragma once

#include "query/base/die.h"
#include "query/source/source.h"

// --check: tests this host's installation, and prints a line for each finding.
int view_check(const struct source *source);

// --flush: sends what this host has spooled.
int view_flush(const struct source *source);
