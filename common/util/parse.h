// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers and durations as people type them.
#pragma once

#include "common/util/base.h"

// Reads the digits at *cursor and moves past them. Returns -1 if there are none, or too many.
int scan_uint32(const char **cursor, uint32_t *number);

// The same for a number such as 1.5. Not strtod, which follows the locale of whoever loaded a
// plugin.
int scan_decimal(const char **cursor, double *number);

// The whole text must be the number.
int parse_uint32(const char *text, uint32_t *number);

// "10s", "1.5 min", "2h", "30d", "1y". A bare number counts in `bare_unit_ms`; if that is 0, the
// unit is required.
int parse_duration(const char *text, int64_t bare_unit_ms, int64_t *ms);

// As sbatch --time takes it: minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S.
int parse_slurm_time(const char *text, int64_t *seconds);

// Whether the word is in a list such as "yes true on", in any case.
bool is_one_of(const char *word, const char *list);
