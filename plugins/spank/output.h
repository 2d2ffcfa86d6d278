// SPDX-License-Identifier: GPL-2.0-or-later
// Where a batch job's summary goes, and putting it there.
#pragma once

#include "common/config/settings.h"

// Descriptors of one file, or -1. The reader only tells whether the last line has been ended.
struct output {
    int writer, reader;
};

// Returns STDOUT_FILENO, STDERR_FILENO or -1. The summary joins a job's log, never its data.
int output_stream_for(enum summary_place place, const char *stdout_path, const char *stderr_path,
                      bool same_file);

// Looks at this process's own stdout and stderr, and tells the name of the first.
struct output output_choose(enum summary_place place, char stdout_path[PATH_MAX]);

// One write, to a regular file with room for it. A hung file system blocks it.
int output_append(struct output output, const char *text, struct failure *failure);
