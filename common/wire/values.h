// SPDX-License-Identifier: GPL-2.0-or-later
// Metrics' values as a message.
#pragma once

#include "common/metrics/metrics.h"
#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// Encoding returns NULL when memory runs out. Decoding takes NULL as no values.
Values *values_encode(struct arena *arena, const struct values *values);
struct values values_decode(const Values *message);
