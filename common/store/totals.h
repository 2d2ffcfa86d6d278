// SPDX-License-Identifier: GPL-2.0-or-later
// The SQL of totals.
#pragma once

#include "common/store/periods.h"

// Appends a whole statement, whose columns are the query's fields. It fills the temporary tables
// that this reads, and fails on an unknown key or field.
void totals_append(const struct question *question, const struct periods *periods,
                   sqlite3_str *sql);
