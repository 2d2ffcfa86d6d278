// SPDX-License-Identifier: GPL-2.0-or-later
// Works out what the command line left unsaid.
#pragma once

#include "query/source/options.h"

// Chooses the view, the users and the period where the options do not. `has_filter` says that some
// option chose jobs, and `all_users` that -a was given.
void options_apply_defaults(struct options *options, bool has_filter, bool all_users);
