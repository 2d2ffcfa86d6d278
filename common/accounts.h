// SPDX-License-Identifier: GPL-2.0-or-later
// Look-ups of users and groups. They may wait on a directory server, and are safe in any thread.
#pragma once

#include <sys/types.h>

#include "common/arena.h"

// NULL if unknown.
char *user_name(struct arena *arena, uid_t uid);
char *group_name(struct arena *arena, gid_t gid);

// Takes a name or a number. Returns -1 if unknown.
int user_id(const char *name, uid_t *uid);

bool user_in_group(uid_t uid, const char *group);
