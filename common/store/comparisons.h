// SPDX-License-Identifier: GPL-2.0-or-later
// Compares the runs on each node with those of the same job on other nodes.
#pragma once

#include "common/store/question.h"

// Its columns are node, compared_runs, slow_runs, run_time_ratio, and signs, which has ", NAME" for
// each sign of sickness that is beyond chance.
#define COMPARISONS "temp.comparisons"

// Makes that table from the question's runs, on whichever nodes they ran.
void comparisons_fill(const struct question *question);
