// SPDX-License-Identifier: GPL-2.0-or-later
// Which of a batch job's streams gets its summary.
#pragma once

#include "common/config/job_settings.h"

// Returns STDOUT_FILENO, STDERR_FILENO or -1. The summary joins a job's log, never its data.
int summary_stream_for(enum summary_place place, const char *stdout_path, const char *stderr_path,
                       bool same_file);
