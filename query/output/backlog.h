// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps a reader that pauses, such as a pager, from holding the collector up.
#pragma once

// Replaces stdout with a stream that waits a few seconds in all for its reader, and from then on
// writes to a temporary file.
void backlog_begin(void);

// Writes out what is in that file. Returns -1 with errno set if some of the output could not be
// written.
int backlog_finish(void);
