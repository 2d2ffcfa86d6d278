// SPDX-License-Identifier: GPL-2.0-or-later
// Where answers come from: the collector, or a store's file. Both run the same query code.
#pragma once

#include "common/arena.h"
#include "common/model/messages.pb-c.h"
#include "common/settings.h"

// `db` is NULL to ask the collector.
const Reply *source_ask(const struct settings *settings, const char *db, Query *query,
                        struct arena *arena, struct failure *failure);
