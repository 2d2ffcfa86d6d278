// SPDX-License-Identifier: GPL-2.0-or-later
// A job's habits as a message.
#pragma once

#include "common/config/habits.h"
#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// NULL when memory runs out.
Habits *habits_encode(struct arena *arena, const struct habits *habits);

// Accepts NULL.
struct habits habits_decode(const Habits *message);
