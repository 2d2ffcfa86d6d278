// SPDX-License-Identifier: GPL-2.0-or-later
// The value of a condition, in the units in which its column is shown.
#pragma once

#include "query/source/columns.h"

// The condition has its comparison already. `name` is the column's as it was typed: under its name
// in the JSON, a bare number has the JSON's unit. A mistake is a usage error, and exits.
void condition_set_value(struct arena *arena, Condition *condition, const struct column *column,
                         const char *name, const char *value);
