// SPDX-License-Identifier: GPL-2.0-or-later
// Looks at a store from outside, as a site's own programs would.
#pragma once

#include "tests/unit/support.h"

// For tests that are built with SOURCE_DIR.
#define SAMPLES SOURCE_DIR "/tests/formats/"

// Runs the statements on the file "db". Returns their rows, as "a,b;c,d;".
const char *select_text(const char *sql);

// Makes the folders on the way.
void copy_file(const char *from, const char *to);
