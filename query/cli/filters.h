// SPDX-License-Identifier: GPL-2.0-or-later
// The options that choose jobs, spelled as sacct spells them.
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// The options' letters, and one for each that has none.
enum { FILTER_NAME = 'J', FILTER_WORK_DIR = 'D' };

// Adds what the option says, or refuses it. Returns false if it is not one of these.
bool filter_add(Filter *filter, struct arena *arena, int option, const char *value);
