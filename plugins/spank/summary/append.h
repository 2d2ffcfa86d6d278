// SPDX-License-Identifier: GPL-2.0-or-later
// Puts a summary at the end of a job's output.
#pragma once

#include "common/util/failure.h"

// One write, on a line of its own, to a regular file that is open for appending. If the disk or the
// user's quota has no room for all of it, none stays. A hung file system blocks it.
int append_text(int fd, const char *text, struct failure *failure);
