// SPDX-License-Identifier: GPL-2.0-or-later
// Which programs run scripts, and where their command line names the script.
#pragma once

#include "common/util/base.h"

// `name` is the base name of a program's file.
bool is_interpreter(const char *name);

// Returns the base name of the script, module or jar, within `words`. Those are `size` bytes of a
// command line as /proc has it. Arguments can hold secrets, so in doubt it returns NULL.
const char *interpreter_script(const char *name, const char *words, size_t size);
