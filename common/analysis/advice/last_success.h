// SPDX-License-Identifier: GPL-2.0-or-later
// Compares a run that failed with the last of its name that did not. This is how a second run
// corrects advice that the first could not know to be wrong.
#pragma once

#include "common/analysis/advice/size.h"

// Gives *size the memory and the CPUs of that run, as far as its options can.
void size_go_back(const struct summary *summary, const struct size *held, struct size *size);
