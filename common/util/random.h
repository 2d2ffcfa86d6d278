// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdint.h>

// A positive number that no other call is likely to give, here or on any node. It never blocks.
uint64_t random_id(void);
