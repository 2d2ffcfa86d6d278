// SPDX-License-Identifier: GPL-2.0-or-later
// A job's files in a node's RUN_DIR. While it runs they are NODE.JOB.LAYOUT.ledger, and empty marks
// named NODE.JOB.MARK. When it ends they move into a folder of their own, for the agent to send.
#pragma once

#include <limits.h>

#include "common/config/agent_socket.h"
#include "plugins/spank/ledger/ledger.h"

#define LEDGER_ENDING ".ledger"
#define MARK_DECLINED "declined" // the site's settings left the job alone
#define MARK_MISSED "missed"     // a step of it found no agent, and was not sampled

#define DRAFT_PREFIX "closing." // a folder that is still being filled
#define EPILOG_FILE "epilog"

struct job_files {
    const char *dir, *node;
    uint32_t job_id;
};

// What only the epilog knows. Releases mix during an upgrade: only append.
struct epilog_note {
    uint64_t id;
    int64_t monotonic_ms;
    uint32_t job_id, uid;
    char node[NODE_NAME_BYTES], partition[256], gpus[256];
};

struct path {
    char text[NODE_NAME_BYTES + 128];
};

struct path job_file_path(const struct job_files *job, const char *ending);
void job_files_mark(const struct job_files *job, const char *mark);
bool job_files_have_mark(const struct job_files *job, const char *mark);

// Moves them all, of whatever layout, so that another run of the job starts anew. `note` is NULL
// for a run whose epilog never came. Returns -1 with errno set. After EACCES, a call with the same
// note goes on where that one stopped.
int job_files_close(const struct job_files *job, const struct epilog_note *note);
