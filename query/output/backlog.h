// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps a reader that pauses, such as a pager, from holding the collector up.
#pragma once

void backlog_begin(void);

// Returns -1 with errno set if some of the output could not be written.
int backlog_finish(void);
