// SPDX-License-Identifier: GPL-2.0-or-later
// Look-ups of users and groups. They may wait on a directory server, and are safe in any thread.
#pragma once

#include <sys/types.h>

#include "common/util/arena.h"

// NULL if unknown.
char *user_name(struct arena *arena, uid_t uid);
char *group_name(struct arena *arena, gid_t gid);

// Both take a name or a number, and return -1 if it is unknown.
int user_id(const char *name, uid_t *uid);
int group_id(const char *name, gid_t *gid);

bool user_in_group(uid_t uid, const char *group);

// Ends with NULL. NULL if the user is unknown.
char **user_group_names(struct arena *arena, uid_t uid);
