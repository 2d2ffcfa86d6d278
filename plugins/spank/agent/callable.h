// SPDX-License-Identifier: GPL-2.0-or-later
// The steps that the agent can call on for a reading.
#pragma once

#include "common/util/base.h"

// Set the first three.
struct callable {
    int fd; // the step's connection
    uint32_t job_id, uid;
    bool is_called;
    _Atomic int freezer_watch; // inotify's number for it, or 0
    struct callable *next;
};

// It must stay in place, and its connection open, until it is removed.
void callable_add(struct callable *step);
void callable_remove(struct callable *step);

// The step is taking a reading, and can be called again.
void callable_note_reading(struct callable *step);

// Asks each step of that user's job for a reading, and does not wait.
void callable_call_job(uint32_t job_id, uint32_t uid);

// The same for the step that has that freezer_watch.
void callable_call_watcher(int freezer_watch);
bool callable_has_watcher(int freezer_watch);
