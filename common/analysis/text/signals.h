// SPDX-License-Identifier: GPL-2.0-or-later
// Signals and exit codes in plain words.
#pragma once

#include "common/analysis/summary/format.h"

// Whether the signal comes from a fault of the program's own.
bool signal_is_crash(int signal);

// Such as "signal 11: a segmentation fault" or "exit code 3".
struct text format_status(double exit_code, double signal);
