// SPDX-License-Identifier: GPL-2.0-or-later
// Takes a node's reports to the collector, or to the spool.
#pragma once

#include "common/util/timed_call.h"
#include "plugins/spank/step.h"

// The most that an ending step or an epilog waits for the collector.
#define SENDER_WAIT_MS (2 * SECOND_MS)

bool sender_has_collector(const struct step *step);

// Also while the settings name no collector by mistake: the readings are then spooled.
bool sender_keeps_readings(const struct step *step);

// Returns by the deadline. Once a call has run into it, calls on this node fail at once for a
// while, so that an outage does not slow every step.
Reply *sender_ask(const struct step *step, const Request *request, int64_t deadline,
                  struct arena *arena, struct failure *failure);

// Sends what the node has spooled, and returns by the deadline.
void sender_flush(const struct step *step, int64_t deadline);

// Logs a failure.
int sender_spool(const Request *request);

// Does what sender_ask and sender_flush do, while the caller goes on. NULL if it cannot start.
struct timed_call *sender_dispatch(const struct step *step, const Request *request);

// If it is, `reply` is NULL after a failure, and otherwise lasts until the errand is released.
bool sender_is_back(struct timed_call *dispatched, const Reply **reply);
