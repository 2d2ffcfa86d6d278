// SPDX-License-Identifier: GPL-2.0-or-later
// CSV on standard output, a cell at a time.
#pragma once

#include "common/analysis/summary/fields.h"

// Text stays text in a spreadsheet and in a terminal. NULL is an empty cell.
void csv_text(const char *text);

// As in the JSON. What is unknown is an empty cell.
void csv_field(const struct field *field);

void csv_end_row(void);
