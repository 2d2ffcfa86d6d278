// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff's line in plugstack.conf, for the programs that Slurm does not hand it to.
#pragma once

#include "common/config/settings.h"

#define SPANK_FILE "spank_jobeff.so"

// An absent part is empty.
struct plugstack_line {
    char file[PATH_MAX];              // the main one, which may include the line from another
    char plugin[KIB];                 // as the line names it
    char config[KIB], collector[KIB]; // its arguments
    char unknown[KIB];                // the first argument that jobeff does not take
    char private_file[PATH_MAX];      // the file with the line, if only some can read it
    size_t count;                     // of such lines; the rest is of the first
};

void plugstack_read(const char *conf_path, struct plugstack_line *line);

// The line's collector=HOST counts above the settings. `complain` may be NULL.
void plugstack_add_collector(struct settings *settings, complain_fn *complain);
