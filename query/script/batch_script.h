// SPDX-License-Identifier: GPL-2.0-or-later
// A batch script's #SBATCH lines, read as sbatch reads them, and changed in place.
#pragma once

#include <stdio.h>

#include "common/analysis/advice/changes.h"
#include "common/util/buffer.h"
#include "common/util/failure.h"

// One of the options of slurm_options.h. The numbers are offsets in the script.
struct directive {
    enum slurm_option option;
    size_t start, end;             // of the option with its value
    size_t value_start, value_end; // without quotes around it
    size_t line_start;
    bool is_alone; // on its line
    bool is_gone;
    const char *value;
    const char *replacement; // for start..end, or NULL
};

struct batch_script {
    struct arena *arena;
    const char *text; // it may hold NULs, and has one more at its end
    size_t size;
    const char *job_name; // from --job-name, or NULL
    bool is_heterogeneous;
    bool has_foreign_lines; // #PBS or #BSUB, which override #SBATCH lines
    size_t ignored_line;    // the number of the first #SBATCH line after a command, or 0
    double edit_time;
    size_t header_end; // after the last #SBATCH line, or the first line
    struct directive *directives;
    size_t count;
    const char *added; // lines
};

// Whether it is a regular file that starts with "#!".
bool batch_script_is_one(const char *path);

int batch_script_read(struct arena *arena, const char *path, struct batch_script *script,
                      struct failure *failure);

// The one that counts, or NULL.
struct directive *batch_script_find(const struct batch_script *script, enum slurm_option option);

// The same, or for memory any of its options, which exclude each other.
struct directive *batch_script_counterpart(const struct batch_script *script,
                                           enum slurm_option option);

// How an option stood in the script and how it stands now. Either may be empty.
struct rewrite {
    const char *old, *new;
    const char *old_value, *new_value;
    enum slurm_option option;
};

// Makes the script ask for what the change does. Returns false if it did so already.
bool batch_script_apply(struct batch_script *script, const struct change *change,
                        struct rewrite *rewrite);

void batch_script_write(const struct batch_script *script, FILE *out);
