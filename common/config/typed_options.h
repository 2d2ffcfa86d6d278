// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the list of options that slurm_options.h describes. It is a user's text.
#pragma once

#include <stdint.h>

#include "common/config/slurm_options.h"

#define OPT_BIT(option) (UINT64_C(1) << (option))

struct typed_options {
    uint64_t given, on_command_line, from_environment; // an OPT_BIT for each
    const char *values[OPT_COUNT];                     // empty if there is none
    char text[TYPED_MAX_BYTES];
};

// Returns false if the text is NULL, or no such list. The values then all are empty. They hold
// nothing that a shell or a terminal would act on. Options of a later release are skipped.
bool typed_options_read(const char *text, struct typed_options *typed);

// The number that starts the option's value, or 0.
uint32_t typed_number(const struct typed_options *typed, enum slurm_option option);

// What the options that were given keep advice from changing: a set of enum fixed.
unsigned typed_fixes(const struct typed_options *typed);
