// SPDX-License-Identifier: GPL-2.0-or-later
// The agent's side of one step's connection. Each has a thread.
#pragma once

#include "plugins/spank/agent/callable.h"
#include "plugins/spank/agent/scanner.h"

struct session {
    int fd;
    pid_t stepd;
    struct step_info step;
    struct job_files job;
    struct settings settings;
    struct callable callable;

    struct ledger_file file;
    struct cgroup_tree tree;
    struct failure problem; // what the cgroups lack, or empty
    struct cgroup job_cgroup, step_cgroup;
    struct scanner scanner;

    int launch_socket; // or -1
    bool has_launch, has_noted_missing;
    bool has_hastened_delivery; // by joining
};

// session.c: serves any connection until it closes or the agent stops, and then closes it.
void session_serve(int fd);

// join.c. The session has its step and settings, and these fill in the rest. After any result but
// JOIN_DONE there is nothing to leave. The answer's ledger and freezer are the caller's to close.
enum join_result session_join(struct session *session, struct agent_answer *answer);
enum join_result session_rejoin(struct session *session, int ledger_fd);
void session_leave(struct session *session);

// Once the sampler's first reading is in the ledger: notes what this node cannot measure.
void session_note_missing(struct session *session);

// ending.c. Both wait SENDER_WAIT_MS at most for the collector. What is not delivered stays in the
// ledger, for the outbox.
void session_deliver(struct session *session);

// Also learns of the other nodes, and has the summary appended to the job's output.
void session_finish(struct session *session);
