// SPDX-License-Identifier: GPL-2.0-or-later
// A step's connection to the agent. It is made again when the agent has been replaced.
#pragma once

#include "plugins/spank/step.h"

// The most that a hook waits: for the sampler, and through it for the agent.
#define HOOK_WAIT_MS (5 * SECOND_MS)

// What is left of that to enter a reading, once the agent has not answered.
#define AGENT_WAIT_MS (HOOK_WAIT_MS - SECOND_MS)

struct connection {
    struct step *step;
    int fd, ledger_fd; // or -1
    int doorbell;      // once that is readable, a hook is waiting; or -1
    bool is_called;    // the agent wants a reading now
    struct agent_answer answer;
};

// Both return false unless `answer` has been filled in by the deadline. After a join that is done,
// the files in it are the caller's.
bool connection_join(struct connection *connection, int64_t deadline);
bool connection_ask(struct connection *connection, struct step_request request, int64_t deadline);

// For a connection that has become readable unasked. That is a call, or the agent has gone; a
// reading then finds the next, which could not call otherwise.
void connection_take_call(struct connection *connection);

void connection_close(struct connection *connection);
