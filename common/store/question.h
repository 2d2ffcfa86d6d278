// SPDX-License-Identifier: GPL-2.0-or-later
// A query that is being answered.
#pragma once

#include "common/store/sql.h"

struct question {
    struct store *store;
    const Query *query;
    struct viewer viewer;
    const char *jobs, *nodes; // what to read: the store's tables, or those of fresh.c or current.c
};
