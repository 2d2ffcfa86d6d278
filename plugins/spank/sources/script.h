// SPDX-License-Identifier: GPL-2.0-or-later
// Looks through a batch script for the words of common/config/habits.h.
#pragma once

#include <stdint.h>
#include <sys/types.h>

// Both return a TRAIT_BIT for each trait that it shows. The text is changed. The file is read only
// if it is a regular one of that owner's.
uint32_t script_text_traits(char *text);
uint32_t script_traits(const char *path, uid_t owner);
