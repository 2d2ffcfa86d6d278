// SPDX-License-Identifier: GPL-2.0-or-later
// A running job's figures of this moment, for its owner.
#pragma once

#include "common/config/agent_socket.h"
#include "common/util/buffer.h"

// Whether that user has such a job on the node.
bool fresh_job_exists(uint32_t job_id, uint32_t uid);

// Has the job's steps take a reading, delivers it, and appends a struct user_answer with its Run.
// It waits some seconds for the steps and for the collector. Returns -1 when memory runs out.
int fresh_job_answer(uint32_t job_id, uint32_t uid, struct buffer *answer);
