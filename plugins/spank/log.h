// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Not for slurmstepd, where an error goes into the user's output.
void log_error(const char *message);

// Goes to slurmd's log and nowhere else.
void log_quietly(const char *message);
