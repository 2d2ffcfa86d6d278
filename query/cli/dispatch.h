// SPDX-License-Identifier: GPL-2.0-or-later
// Runs the view or the admin's command that the options ask for.
#pragma once

#include "query/source/source.h"

// Returns the exit status.
int dispatch(const struct source *source);
