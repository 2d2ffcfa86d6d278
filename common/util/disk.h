// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff never fills a disk. It keeps a reserve of 5%, but from 32 MiB to 2 GiB: series stop there,
// and summaries at half of that.
#pragma once

#include "common/util/base.h"

enum room { ROOM_FOR_NOTHING, ROOM_FOR_SUMMARIES, ROOM_FOR_ALL };

// `reusable_bytes` are free within a file. A disk that does not tell its size has room.
enum room disk_room(const char *path, uint64_t reusable_bytes);

// The name of the network or cluster file system that the path is on, or NULL.
const char *disk_shared_kind(const char *path);
