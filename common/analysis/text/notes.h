// SPDX-License-Identifier: GPL-2.0-or-later
// Advice as text.
#pragma once

#include <stdio.h>

#include "common/analysis/advice/advice.h"

// Writes nothing if there is none. Otherwise it starts with a blank line.
void text_advice(FILE *out, const struct summary *summary, const struct advice *advice,
                 bool has_history);

// Old beside new, for the options that change.
void text_changes(FILE *out, const struct changes *changes);
