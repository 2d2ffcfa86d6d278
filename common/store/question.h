// SPDX-License-Identifier: GPL-2.0-or-later
// A query that is being answered.
#pragma once

#include "common/store/sql.h"

struct question {
    struct store *store;
    const Query *query;
    struct viewer viewer;
    const char *jobs, *nodes; // the tables to read: the store's own, or those of current.c
};
