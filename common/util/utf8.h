// SPDX-License-Identifier: GPL-2.0-or-later
// Names and paths are any bytes, but JSON and readers of the store need UTF-8.
#pragma once

#include "common/util/arena.h"

// The length of the character at `text`, or 0 if the bytes there are not UTF-8.
size_t utf8_decode(const char *text, uint32_t *character);

// Spells stray bytes as \xE9. Returns NULL for NULL or empty text, and when memory runs out.
const char *utf8_repair(struct arena *arena, const char *text);
