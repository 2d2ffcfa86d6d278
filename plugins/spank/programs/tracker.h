// SPDX-License-Identifier: GPL-2.0-or-later
// Follows the processes of a node's steps through the kernel's events, and files each sample under
// its step, program, library and rank. It makes no system call, and has no lock of its own.
#pragma once

#include <sys/queue.h>

#include "plugins/spank/programs/events.h"
#include "plugins/spank/programs/lookup.h"

// Start with a zeroed one.
struct tracked_step {
    LIST_ENTRY(tracked_step) link;
    LIST_HEAD(, tracked_process) processes;
    size_t process_count, room_for_mappings;
    uint64_t round;
    struct program_counts counts; // not yet in the ledger
    // When a script or a rank last took a sample and ended within a tick or so.
    int64_t brief_process_ms;
};

// Start with a zeroed one.
struct tracker {
    LIST_HEAD(, tracked_step) steps;
    void *by_pid;
    uint64_t serial;
};

void tracker_add_step(struct tracker *tracker, struct tracked_step *step);

// Forgets its processes. Their samples stay in its counts.
void tracker_remove_step(struct tracker *tracker, struct tracked_step *step);

void tracker_take(void *tracker, const struct event *event);

// Tells it which processes are in the step's cgroup, in order of pid. From then on it follows them
// and their children. Take all events up to now first.
void tracker_set_members(struct tracker *tracker, struct tracked_step *step, const pid_t *pids,
                         size_t count);

// Fills in questions for that many of the step's processes at most, and returns their number.
size_t tracker_ask(struct tracked_step *step, struct lookup *lookups, size_t most);
void tracker_answer(struct tracker *tracker, const struct lookup *lookup);

// Puts the samples of the step's living processes into its counts.
void tracker_count_living(struct tracked_step *step);
