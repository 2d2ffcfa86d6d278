// SPDX-License-Identifier: GPL-2.0-or-later
// The options that choose jobs, spelled as sacct spells them.
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// Other filters are identified by their short option. These two have none.
enum { FILTER_NAME = 'J', FILTER_WORK_DIR = 'D' };

// Adds the option's value to the filter, or exits with a usage error. Returns false if the option
// is not a filter.
bool filter_add(Filter *filter, struct arena *arena, int option, const char *value);

// The store has all text as valid UTF-8, so a filter must be repaired in the same way.
char *stored_form(struct arena *arena, const char *text);

// The whole name of a state that may be shortened, as to OOM. It exits if there is no such state.
char *state_name(struct arena *arena, const char *typed);

// The list with room for one more item. It doubles when its length is a power of two.
void *with_room(struct arena *arena, void *list, size_t count, size_t size);
