// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's name and comment say about the work that it does.
#pragma once

#include "common/util/base.h"

#define PLAIN_KIND "Name"
#define RULE_KIND "Snakemake rule"
#define PROCESS_KIND "Nextflow process"

// Jobs that do the same work. The name is not terminated at `length`.
struct job_family {
    const char *kind; // one of those three
    const char *name;
    size_t length;
};

// Either argument may be NULL. The result points into them.
struct job_family job_family_of(const char *name, const char *comment);

// Whether it is a name that jobs of any kind get by default, such as "wrap" or "bash".
bool job_family_is_vague(struct job_family family);
