// SPDX-License-Identifier: GPL-2.0-or-later
// A node on which no step ran says so from its epilog, which comes after the block. This lets the
// block know of such nodes too, so that it agrees with the report.
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// Takes a run as the collector answered it. If its script cannot have started work on other nodes,
// this adds a closing for each that has sent nothing.
void close_idle_nodes(struct arena *arena, Run *run);
