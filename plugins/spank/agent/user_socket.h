// SPDX-License-Identifier: GPL-2.0-or-later
// Serves USER_SOCKET, on threads of its own. Nothing that a user does there holds up a step, and
// each user has only a few of its places.
#pragma once

#include "common/util/failure.h"

int user_socket_start(struct failure *failure);
