// SPDX-License-Identifier: GPL-2.0-or-later
// The sbatch options that take a request from one size to another.
#pragma once

#include "common/analysis/advice/size.h"
#include "common/analysis/summary/format.h"

#define CHANGES_MAX 16

struct change {
    struct text old, new; // one is empty if an option is to be added or removed
    enum slurm_option option;
    bool may_replace; // `old` is empty because it is not known
    bool is_implied;  // `old` is empty, and `new` is what the job gets by default
};

#define CAUTIONS_MAX 4

// What a run would no longer hold. None is negative.
struct freed {
    double cpus, gpus, bytes;
};

struct changes {
    struct change list[CHANGES_MAX];
    size_t count;
    bool are_in_script;                 // as far as is known, each is an #SBATCH line
    struct text cautions[CAUTIONS_MAX]; // sentences on what to check
    size_t caution_count;
    struct freed freed;
};

// The changes use the options that the job used, such as --mem-per-cpu. There are none if the
// request is unknown. With `all`, the options for cores, GPUs, memory and time are listed even if
// they stay as they are.
struct changes changes_between(const struct job_request *request, const struct size *held,
                               const struct size *wanted, bool all);

// Those that give one typed request the cores, memory and GPUs of another.
struct changes changes_to(const struct job_request *request, const struct job_request *other);

// Adds the request's other options for cores, memory and GPUs, as changes that change nothing.
void changes_add_kept(struct changes *changes, const struct job_request *request);

// Whether it is more than a repetition of what the request has, or gets anyway.
bool change_is_real(const struct change *change);

void changes_caution(struct changes *changes, struct text sentence);
