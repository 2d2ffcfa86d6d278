// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/util/failure.h"

// Whether the collector of that name is to run on this host: 1, 0, or -1 if that cannot be told.
int is_this_host(const char *host, struct failure *failure);
