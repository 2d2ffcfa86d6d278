// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the commands of a script that spell out a number of its old request.
#pragma once

#include "common/analysis/text/text.h"
#include "query/script/batch_script.h"

// Writes a warning for each, up to a few.
void warn_of_repeats(struct text_writer *out, const struct batch_script *script,
                     const struct rewrite *rewrite);
