// SPDX-License-Identifier: GPL-2.0-or-later
// Paths as text, without a look at the file system.
#pragma once

// Takes ".", ".." and doubled slashes out of an absolute path, in place.
void path_tidy(char *path);
