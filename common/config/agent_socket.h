// SPDX-License-Identifier: GPL-2.0-or-later
// Where a node's agent is, and how to reach it. Only SlurmdUser and root can, but for USER_SOCKET.
#pragma once

#include "common/util/failure.h"

// In memory, so that no disk can hold a step up.
#define RUN_DIR "/run/jobeff"
#define AGENT_SOCKET RUN_DIR "/agent.socket"
#define AGENT_LOCK RUN_DIR "/agent.lock"

// A stream socket on which a user asks about a job of their own that runs on the node. Users can
// neither list RUN_DIR nor open anything else in it.
#define USER_SOCKET RUN_DIR "/user.socket"

struct user_question {
    int64_t asked_ms; // monotonic time of the first try; any reading since then will do
    uint32_t job_id, unused;
};

// An encoded Run of that size follows, with the node's reports. It has none if the node knows no
// such job of that user. An agent that is too busy hangs up instead.
struct user_answer {
    uint32_t size;
    uint32_t is_delivered; // the collector has those reports
};

// The folders in RUN_DIR that hold an ended job's files, until the agent has sent or spooled them.
#define CLOSED_PREFIX "closed."

// Bytes of AGENT_LOCK. Every agent shares the first, also while it restarts or awaits its turn.
enum agent_lock_byte { BYTE_PRESENT, BYTE_SERVING };

// The first word of each message. Releases mix during an upgrade: only append.
// plugins/spank/agent/protocol.h has the rest of a step's messages.
enum agent_request {
    AGENT_PING = 1,
    AGENT_FLUSH,  // send all that waits, now
    AGENT_JOIN,   // a step begins
    AGENT_REJOIN, // it has lost its connection
    AGENT_SCAN,   // read its tasks and processes
    AGENT_DELIVER,
    AGENT_FINISH, // the batch step ends: deliver, and write the summary
    AGENT_CLOSED, // an epilog has left a folder; not answered
};

// Whether anyone but the holder of that open AGENT_LOCK has BYTE_PRESENT.
bool agent_is_present(int lock_fd);
bool agent_is_running(void);

// Waits while one agent takes over from another. Returns a socket, or -1 with errno set.
int agent_connect(int64_t deadline);

// For AGENT_PING and AGENT_FLUSH, whose answer is the text of a failure, or an empty one.
int agent_call(enum agent_request request, int64_t deadline, struct failure *failure);
