// SPDX-License-Identifier: GPL-2.0-or-later
// A summary as text. The job's output and jobeff-query both start with it.
#pragma once

#include <stdio.h>

#include "common/analysis/summary/summary.h"

#define TEXT_COLUMNS 80

struct text_style {
    bool utf8;           // else plain ASCII
    bool job_is_ending;  // written by the job itself, ahead of every epilog
    const char *unheard; // why the other nodes could not be asked, or NULL
};

// How the run ended, its efficiencies, and what they leave out.
void text_summary(FILE *out, const struct summary *summary, const struct text_style *style);

// The last of those by itself.
void text_caveats(FILE *out, const struct summary *summary, const struct text_style *style);

void text_omission(FILE *out, const struct omission *omission);

// Writes a paragraph, folded at TEXT_COLUMNS. Later lines are indented by `indent`.
void text_paragraph(FILE *out, int indent, const char *format, ...) PRINTF_LIKE(3);

// From now on, each paragraph of this process is one line.
void text_stop_folding(void);
