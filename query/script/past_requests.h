// SPDX-License-Identifier: GPL-2.0-or-later
// What a script's runs asked for, to tell how the script has changed since.
#pragma once

#include "query/script/batch_script.h"

struct past_requests {
    double most[OPT_COUNT]; // that a run gave for each option, or NAN
    uint64_t from_outside;  // an OPT_BIT for what came from the command line or the environment
    double last_submit_time;
    bool has_failure;
};

struct past_requests past_requests_none(void);

void past_requests_add(struct past_requests *past, const struct summary *run);

bool change_lowers(const struct past_requests *past, const struct change *change);

// The line that asks for more than any run had, and than is advised, or NULL. The runs say nothing
// against it: it may be there for a larger input, or because they had too little.
// `script` may be NULL.
const struct directive *raised_since(const struct past_requests *past,
                                     const struct batch_script *script,
                                     const struct change *change);

bool edited_since(const struct past_requests *past, const struct batch_script *script);
