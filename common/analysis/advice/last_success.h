// SPDX-License-Identifier: GPL-2.0-or-later
// Compares a run that failed with the last of its name that did not. This is how a second run
// corrects advice that the first could not know to be wrong.
#pragma once

#include "common/analysis/advice/changes.h"

// The changes that lead back to that run's request. Unless both are known as they were typed, only
// its memory is.
struct changes changes_going_back(const struct summary *summary, const struct size *held);
