// SPDX-License-Identifier: GPL-2.0-or-later
// --watch.
#pragma once

#include "query/source/source.h"

// Shows the chosen view again and again, until the job has ended or the user quits. Returns the
// exit status.
int watch(const struct source *source);
