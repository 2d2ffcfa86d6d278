// SPDX-License-Identifier: GPL-2.0-or-later
// The two settings that a job may choose for itself. sbatch checks them without the rest.
#pragma once

#include "common/util/base.h"

#define INTERVAL_FORM "whole seconds from 1s to 10m, such as 10s or 2m"
#define PLACE_FORM "auto, stdout, stderr or off"

enum summary_place { SUMMARY_AUTO, SUMMARY_STDOUT, SUMMARY_STDERR, SUMMARY_OFF };

// Into an int64_t of milliseconds, and an enum summary_place. Both return false, and change
// nothing, unless the text has that form.
bool parse_interval(const char *text, void *field, size_t size);
bool parse_place(const char *text, void *field, size_t size);
