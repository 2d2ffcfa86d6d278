// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdio.h>

// As tmpfile, but in $TMPDIR if that is set: /tmp is often small, or in memory.
FILE *temporary_file(void);
