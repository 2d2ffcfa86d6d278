// SPDX-License-Identifier: GPL-2.0-or-later
// In sbatch, salloc and srun: a line of advice on standard error, if that is a terminal.
// jobeff-query works it out, and is not waited for beyond a deadline.
#pragma once

// Once submission_note has run.
void hint_before_submission(void);

// At the start and the end of an interactive session. Without the first, the second does nothing.
void hint_begin_session(void);
void hint_end_session(void);
