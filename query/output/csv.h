// SPDX-License-Identifier: GPL-2.0-or-later
// CSV on standard output, a cell at a time.
#pragma once

#include "common/analysis/summary/fields.h"

// Writes a cell that neither a spreadsheet takes for a formula nor a terminal for an escape
// sequence. NULL is an empty cell.
void csv_text(const char *text);

// Writes a cell with the value that JSON has. An unknown value is an empty cell.
void csv_field(const struct field *field);

void csv_end_row(void);
